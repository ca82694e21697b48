//! The macro's arguments.

use clbake_frontend::{Check, Define, Number, Request, RuntimeDefine};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use syn::{
    Attribute, Error, LitBool, LitStr, Result, Token, Visibility, bracketed,
    ext::IdentExt,
    parenthesized,
    parse::{Parse, ParseStream},
    token::{Bracket, Paren},
};

use crate::{literal, names};

const OPTIONS: &str =
    "include, define, variants, runtime_define, std, options, check and binary_only";

/// Each choice of run-time defines is a build of its own for every target.
const MAX_CHOICES: usize = 1024;

pub struct Invocation {
    /// The path of the runtime crate, under whatever name the user depends on it.
    pub clbake: TokenTree,
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub module: Ident,
    pub files: Vec<LitStr>,
    /// What all variants share.
    pub request: Request,
    pub variants: Vec<Variant>,
    pub runtime_defines: Vec<Setting>,
    pub binary_only: BinaryOnly,
    /// A mistake in the options. The ones before it were taken, and the module is still emitted.
    pub error: Option<Error>,
}

pub struct Variant {
    pub name: Ident,
    pub defines: Vec<Define>,
}

/// A run-time define.
pub struct Setting {
    pub name: Ident,
    pub ty: Ident,
    /// The values to bake; empty without `in [..]`.
    pub listed: Vec<Number>,
    /// The value that the source is read with.
    pub sample: Number,
}

pub enum BinaryOnly {
    Known(bool),
    Cfg(TokenStream),
}

impl Invocation {
    /// Where to point at for a problem inside the OpenCL C.
    pub fn span(&self) -> Span {
        self.files[0].span()
    }

    pub fn module_name(&self) -> String {
        self.module.unraw().to_string()
    }

    /// Every combination of the listed values. A define with no list has its sample value.
    pub fn choices(&self) -> Vec<Vec<(&str, Number)>> {
        let mut choices = vec![Vec::new()];
        for (setting, define) in self
            .runtime_defines
            .iter()
            .zip(&self.request.runtime_defines)
        {
            let values = match &*setting.listed {
                [] => &[setting.sample],
                listed => listed,
            };
            choices = choices
                .iter()
                .flat_map(|choice| {
                    values
                        .iter()
                        .map(|value| [&choice[..], &[(&*define.name, *value)]].concat())
                })
                .collect();
        }
        choices
    }

    /// The run-time defines that cannot be baked.
    pub fn unlisted(&self) -> impl Iterator<Item = &Setting> {
        self.runtime_defines
            .iter()
            .filter(|setting| setting.listed.is_empty())
    }
}

impl Parse for Invocation {
    fn parse(input: ParseStream) -> Result<Self> {
        let cfg_value: Option<LitBool> = input.parse()?;
        let clbake = input.parse()?;
        input.parse::<Token![;]>()?;

        let attributes = Attribute::parse_outer(input)?;
        let visibility = input.parse()?;
        let (module, files) = parse_head(input)?;
        let mut invocation = Self {
            clbake,
            attributes,
            visibility,
            module,
            request: Request {
                files: files.iter().map(LitStr::value).collect(),
                ..Request::default()
            },
            files,
            variants: Vec::new(),
            runtime_defines: Vec::new(),
            binary_only: BinaryOnly::Known(false),
            error: None,
        };

        // Parsed apart, so that tokens left over after a mistake are not a second mistake.
        let options: TokenStream = input.parse()?;
        let parser = |input: ParseStream| invocation.parse_options(input);
        invocation.error = syn::parse::Parser::parse2(parser, options).err();
        if let Some(value) = cfg_value {
            invocation.binary_only = BinaryOnly::Known(value.value);
        }
        Ok(invocation)
    }
}

/// `"file.cl"` or `mod name = FILES`.
fn parse_head(input: ParseStream) -> Result<(Ident, Vec<LitStr>)> {
    if input.peek(LitStr) {
        let file: LitStr = input.parse()?;
        return Ok((names::module_for(&file.value(), file.span()), vec![file]));
    }
    if input.parse::<Option<Token![mod]>>()?.is_none() {
        return Err(input.error(
            "expected a path in quotes, as in `cl_program!(\"kernels/vec_add.cl\")`, \
             or `mod name = [\"a.cl\", \"b.cl\"]`",
        ));
    }
    let module = input.parse()?;
    input.parse::<Token![=]>()?;
    let span = input.span();
    match parse_paths(input)? {
        files if files.is_empty() => Err(Error::new(span, "list at least one file")),
        files => Ok((module, files)),
    }
}

impl Invocation {
    fn parse_options(&mut self, input: ParseStream) -> Result<()> {
        let mut seen: Vec<Ident> = Vec::new();
        while !input.is_empty() {
            input.parse::<Token![,]>()?;
            if input.is_empty() {
                break;
            }
            let option = Ident::parse_any(input)?;
            if seen.contains(&option) {
                let message = format!("`{option}` is given twice; merge the two");
                return Err(Error::new(option.span(), message));
            }
            self.parse_option(&option, input)?;
            seen.push(option);
        }
        self.check_runtime_defines()
    }

    fn parse_option(&mut self, option: &Ident, input: ParseStream) -> Result<()> {
        match option.to_string().as_str() {
            "include" => {
                input.parse::<Token![=]>()?;
                self.request
                    .include
                    .extend(parse_paths(input)?.iter().map(LitStr::value));
            }
            "define" => self.request.defines.extend(parse_defines(input)?),
            "variants" => {
                self.variants = parenthesized_list(input, parse_variant)?;
                if self.variants.is_empty() {
                    return Err(Error::new(option.span(), "list at least one variant"));
                }
                dedup(&mut self.variants, |variant| &variant.name)?;
            }
            "runtime_define" => {
                let mut settings = parenthesized_list(input, parse_setting)?;
                check_choices(&settings, option.span())?;
                let repeated = dedup(&mut settings, |setting| &setting.name);
                self.request.runtime_defines = settings
                    .iter()
                    .map(|Setting { name, sample, .. }| RuntimeDefine {
                        name: name.unraw().to_string(),
                        sample: (*sample).into(),
                    })
                    .collect();
                self.runtime_defines = settings;
                repeated?;
            }
            "std" => self.request.std = parse_text(input, str::parse)?,
            "options" => parse_text(input, |text| self.request.add_options(text))?,
            "check" => {
                self.request.check = parse_text(input, |text| match text {
                    "bodies" => Ok(Check::Bodies),
                    "interface" => Ok(Check::Interface),
                    _ => Err("expected \"bodies\" or \"interface\"".to_owned()),
                })?;
            }
            "binary_only" => self.binary_only = parse_binary_only(input)?,
            _ => {
                let message = format!("unknown option `{option}`; the options are {OPTIONS}");
                return Err(Error::new(option.span(), message));
            }
        }
        Ok(())
    }

    fn check_runtime_defines(&self) -> Result<()> {
        let in_variants = self.variants.iter().flat_map(|variant| &variant.defines);
        for define in self.request.defines.iter().chain(in_variants) {
            let same = |setting: &&Setting| setting.name.unraw() == define.bare_name();
            if let Some(Setting { name, .. }) = self.runtime_defines.iter().find(same) {
                let message = format!("`{name}` is both a define and a run-time define; keep one");
                return Err(Error::new(name.span(), message));
            }
        }
        Ok(())
    }
}

fn check_choices(settings: &[Setting], span: Span) -> Result<()> {
    let counts = settings.iter().map(|setting| setting.listed.len().max(1));
    if counts.fold(1, usize::saturating_mul) <= MAX_CHOICES {
        return Ok(());
    }
    let message = format!(
        "these lists make more than {MAX_CHOICES} combinations to bake; \
         pass some of the values as kernel arguments"
    );
    Err(Error::new(span, message))
}

/// Drops the items that repeat a name, and reports the first of them.
fn dedup<T>(items: &mut Vec<T>, name: impl Fn(&T) -> &Ident) -> Result<()> {
    let mut seen = Vec::new();
    let mut result = Ok(());
    items.retain(|item| {
        let name = name(item).unraw();
        let is_new = !seen.contains(&name);
        if !is_new && result.is_ok() {
            result = Err(Error::new(name.span(), format!("`{name}` is listed twice")));
        }
        seen.push(name);
        is_new
    });
    result
}

/// `"path"` or `["path", ..]`.
fn parse_paths(input: ParseStream) -> Result<Vec<LitStr>> {
    if input.peek(Bracket) {
        let content;
        bracketed!(content in input);
        list(&content, |input| input.parse())
    } else {
        Ok(vec![input.parse()?])
    }
}

/// `= "text"`, with the reader's complaint pointing at the text.
fn parse_text<T>(
    input: ParseStream,
    read: impl FnOnce(&str) -> std::result::Result<T, String>,
) -> Result<T> {
    input.parse::<Token![=]>()?;
    let text: LitStr = input.parse()?;
    read(&text.value()).map_err(|message| Error::new(text.span(), message))
}

/// `(NAME, NAME = VALUE, "NAME(a, b)" = VALUE)`.
fn parse_defines(input: ParseStream) -> Result<Vec<Define>> {
    let mut seen = Vec::new();
    parenthesized_list(input, |input| {
        let span = input.span();
        let name = match input.parse::<Option<LitStr>>()? {
            Some(name) => name.value(),
            None => Ident::parse_any(input)?.unraw().to_string(),
        };
        let value = match input.parse::<Option<Token![=]>>()? {
            Some(_) => literal::define_value(input)?,
            None => "1".to_owned(),
        };
        let define = Define::new(&name, &value).map_err(|message| Error::new(span, message))?;
        let name = define.bare_name().to_owned();
        if seen.contains(&name) {
            return Err(Error::new(span, format!("`{name}` is defined twice")));
        }
        seen.push(name);
        Ok(define)
    })
}

/// `name` or `name(DEFINES)`.
fn parse_variant(input: ParseStream) -> Result<Variant> {
    let name = input.parse()?;
    let defines = if input.peek(Paren) {
        parse_defines(input)?
    } else {
        Vec::new()
    };
    Ok(Variant { name, defines })
}

/// `NAME: TYPE` or `NAME: TYPE in [VALUE, ..]`.
fn parse_setting(input: ParseStream) -> Result<Setting> {
    let name = input.parse()?;
    input.parse::<Token![:]>()?;
    let ty: Ident = input.parse()?;
    let mut sample = literal::sample(&ty)?;
    let mut listed = Vec::new();
    if input.parse::<Option<Token![in]>>()?.is_some() {
        let content;
        let brackets = bracketed!(content in input);
        for value in list(&content, |input| literal::number(input, &ty))? {
            if !listed.contains(&value) {
                listed.push(value);
            }
        }
        let empty = || Error::new(brackets.span.join(), "list a value, or leave `in []` out");
        sample = *listed.first().ok_or_else(empty)?;
    }
    Ok(Setting {
        name,
        ty,
        listed,
        sample,
    })
}

/// `= true`, `= false` or `= cfg(PREDICATE)`.
fn parse_binary_only(input: ParseStream) -> Result<BinaryOnly> {
    input.parse::<Token![=]>()?;
    if let Some(value) = input.parse::<Option<LitBool>>()? {
        return Ok(BinaryOnly::Known(value.value));
    }
    let error =
        input.error("expected `true`, `false` or a condition like `cfg(feature = \"ship\")`");
    if input
        .parse::<Option<Ident>>()?
        .is_none_or(|word| word != "cfg")
        || !input.peek(Paren)
    {
        return Err(error);
    }
    let predicate;
    parenthesized!(predicate in input);
    Ok(BinaryOnly::Cfg(predicate.parse()?))
}

fn parenthesized_list<T>(
    input: ParseStream,
    item: impl FnMut(ParseStream) -> Result<T>,
) -> Result<Vec<T>> {
    let content;
    parenthesized!(content in input);
    list(&content, item)
}

/// Items with commas between them, to the end of `input`.
fn list<T>(input: ParseStream, mut item: impl FnMut(ParseStream) -> Result<T>) -> Result<Vec<T>> {
    let mut items = Vec::new();
    while !input.is_empty() {
        items.push(item(input)?);
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(items)
}
