//! The macro's arguments.

mod literal;
mod path;
mod runtime_defines;
mod tune;
mod variant;

use clbake_frontend::{Check, Define, Request, RuntimeDefine};
use clbake_lean::{Collect, Order, PushAll};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use syn::{
    Attribute, Error, LitBool, LitStr, Result, Token, Visibility, bracketed,
    ext::IdentExt,
    parenthesized,
    parse::{Parse, ParseStream},
    token::{Bracket, Paren},
};

pub use self::{
    path::SourcePath,
    runtime_defines::{Choice, RuntimeDefines, product},
    tune::Tuning,
    variant::Variant,
};
use self::{runtime_defines::Config, tune::TuneOption};
use crate::{names, report::Report};

const OPTIONS: &str = "include, define, variants, generic, runtime_define, configs, tune, requires, \
                       std, options, check, guard, binary_only and reload";

pub struct Invocation {
    /// The path of the runtime crate, under whatever name the user depends on it.
    pub clbake: TokenTree,
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub module: Ident,
    pub files: Vec<SourcePath>,
    include: Vec<SourcePath>,
    /// What all variants share.
    pub request: Request,
    pub variants: Vec<Variant>,
    pub is_generic: bool,
    pub has_guards: bool,
    pub runtime_defines: RuntimeDefines,
    pub binary_only: Condition,
    pub reload: Option<Condition>,
    /// The problems in the options. Those before a mistake were taken, and the module is still
    /// emitted.
    pub report: Report,
}

/// An option that is on, off, or on under a `cfg`.
pub enum Condition {
    Known(bool),
    Cfg(TokenStream),
}

impl Invocation {
    /// Where to point at for a problem inside the OpenCL C.
    pub fn span(&self) -> Span {
        self.files[0].span
    }

    pub fn module_name(&self) -> String {
        self.module.unraw().to_string()
    }

    /// A file or an include folder as it is written, with no value of an environment variable.
    pub fn spelling(&self, path: &str) -> String {
        let found = self.paths().find(|written| written.value == path);
        found.map_or(path, |written| &written.spelling).to_owned()
    }

    /// The environment variables that the paths use.
    pub fn variables(&self) -> impl Iterator<Item = &String> {
        self.paths().flat_map(|path| &path.variables)
    }

    fn paths(&self) -> impl Iterator<Item = &SourcePath> {
        self.files.iter().chain(&self.include)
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
                files: files.iter().map_vec(|file| file.value.clone()),
                ..Request::default()
            },
            files,
            include: Vec::new(),
            variants: Vec::new(),
            is_generic: false,
            has_guards: false,
            runtime_defines: RuntimeDefines::default(),
            binary_only: Condition::Known(false),
            reload: None,
            report: Report::default(),
        };

        // Parsed apart, so that tokens left over after a mistake are not a second mistake.
        let options: TokenStream = input.parse()?;
        let parser = |input: ParseStream| invocation.parse_options(input);
        if let Err(error) = syn::parse::Parser::parse2(parser, options) {
            invocation.report.error(error.span(), error.to_string());
        }
        if let Some(value) = cfg_value {
            invocation.binary_only = Condition::Known(value.value);
        }
        Ok(invocation)
    }
}

/// `"file.cl"` or `mod name = FILES`.
fn parse_head(input: ParseStream) -> Result<(Ident, Vec<SourcePath>)> {
    if SourcePath::peek(input) {
        let file = SourcePath::parse(input)?;
        return Ok((names::module_for(&file.value, file.span), vec![file]));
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
    match SourcePath::parse_list(input)? {
        files if files.is_empty() => Err(Error::new(span, "list at least one file")),
        files => Ok((module, files)),
    }
}

impl Invocation {
    fn parse_options(&mut self, input: ParseStream) -> Result<()> {
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        let (mut configs, mut tune) = (Vec::new(), None);
        let given = parse_named_options(input, |option, input| {
            match option.to_string().as_str() {
                "configs" => configs = Config::parse_all(input)?,
                "tune" => tune = Some(TuneOption::parse(input, option.span())?),
                _ => self.parse_option(option, input)?,
            }
            Ok(())
        })?;
        let span_of = |name: &str| Some(given.iter().find(|option| *option == name)?.span());

        if let Some(span) =
            span_of("generic").filter(|_| self.is_generic && self.variants.is_empty())
        {
            return Err(Error::new(
                span,
                "`generic` needs `variants(..)` to be generic over",
            ));
        }
        let span = span_of("configs").or(span_of("runtime_define"));
        let span = span.unwrap_or(self.span());
        match tune {
            Some(tune) => tune.settle(&mut self.runtime_defines, &configs)?,
            None => self.runtime_defines.settle(&configs, span)?,
        }
        let samples = self.runtime_defines.named(&self.runtime_defines.sample());
        let samples = samples.into_iter().map(|(name, sample)| RuntimeDefine {
            name: name.to_owned(),
            sample,
        });
        self.request.runtime_defines = samples.collect_vec();
        self.check_runtime_defines()
    }

    fn parse_option(&mut self, option: &Ident, input: ParseStream) -> Result<()> {
        match option.to_string().as_str() {
            "include" => {
                input.parse::<Token![=]>()?;
                self.include = SourcePath::parse_list(input)?;
                let folders = self.include.iter().map(|folder| folder.value.clone());
                self.request.include.push_all(folders);
            }
            "define" => {
                let defines = parse_defines(input)?.into_iter();
                self.request
                    .defines
                    .push_all(defines.map(|(define, _)| define));
            }
            "variants" => {
                self.variants =
                    parenthesized_list(input, |input| Variant::parse(input, &mut self.report))?;
                if self.variants.is_empty() {
                    return Err(Error::new(option.span(), "list at least one variant"));
                }
                dedup(&mut self.variants, |variant| &variant.name)?;
            }
            "generic" => {
                input.parse::<Token![=]>()?;
                self.is_generic = input.parse::<LitBool>()?.value;
            }
            "guard" => {
                input.parse::<Token![=]>()?;
                self.has_guards = input.parse::<LitBool>()?.value;
            }
            "runtime_define" => self.runtime_defines.parse_declarations(input)?,
            "requires" => self.request.requires = parse_requires(input)?,
            "std" => self.request.std = parse_text(input, str::parse)?,
            "options" => parse_text(input, |text| self.request.add_options(text))?,
            "check" => {
                self.request.check = parse_text(input, |text| match text {
                    "bodies" => Ok(Check::Bodies),
                    "interface" => Ok(Check::Interface),
                    _ => Err("expected \"bodies\" or \"interface\"".to_owned()),
                })?;
            }
            "binary_only" => self.binary_only = parse_condition(input)?,
            "reload" => self.reload = Some(parse_condition(input)?),
            _ => {
                let message = format!("unknown option `{option}`; the options are {OPTIONS}");
                return Err(Error::new(option.span(), message));
            }
        }
        Ok(())
    }

    fn check_runtime_defines(&self) -> Result<()> {
        let in_variants = self
            .variants
            .iter()
            .flat_map(|variant| &variant.own.defines);
        for define in self.request.defines.iter().chain(in_variants) {
            let mut declared = self.runtime_defines.declared.iter();
            if let Some(same) = declared.find(|other| other.name == define.bare_name()) {
                let name = &same.ident;
                let message = format!("`{name}` is both a define and a run-time define; keep one");
                return Err(Error::new(name.span(), message));
            }
        }
        Ok(())
    }
}

/// Options with commas between them, each of which starts with its name. Returns the names.
fn parse_named_options(
    input: ParseStream,
    mut parse_option: impl FnMut(&Ident, ParseStream) -> Result<()>,
) -> Result<Vec<Ident>> {
    let mut given = Vec::new();
    list(input, |input| {
        let option = Ident::parse_any(input)?;
        if given.contains(&option) {
            let message = format!("`{option}` is given twice; merge the two");
            return Err(Error::new(option.span(), message));
        }
        parse_option(&option, input)?;
        given.push(option);
        Ok(())
    })?;
    Ok(given)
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

/// `= "name"` or `= ["name", ..]`. Their order does not count.
fn parse_requires(input: ParseStream) -> Result<Vec<String>> {
    input.parse::<Token![=]>()?;
    let mut names = if input.peek(Bracket) {
        let content;
        bracketed!(content in input);
        list(&content, parse_requirement)?
    } else {
        vec![parse_requirement(input)?]
    };
    names.order();
    names.dedup();
    Ok(names)
}

fn parse_requirement(input: ParseStream) -> Result<String> {
    let literal: LitStr = input.parse()?;
    let name = literal.value();
    let has_prefix = ["cl_", "cles_", "__opencl_c_"]
        .iter()
        .any(|prefix| name.starts_with(prefix));
    if has_prefix
        && name
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    {
        return Ok(name);
    }
    let message = "expected the name of one extension, such as \"cl_khr_fp64\", or of one feature, \
                   such as \"__opencl_c_images\"";
    Err(Error::new(literal.span(), message))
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
fn parse_defines(input: ParseStream) -> Result<Vec<(Define, Span)>> {
    let mut seen = Vec::new();
    parenthesized_list(input, |input| {
        let span = input.span();
        let name = match input.parse::<Option<LitStr>>()? {
            Some(name) => name.value(),
            None => Ident::parse_any(input)?.unraw().to_string(),
        };
        let value = match input.parse::<Option<Token![=]>>()? {
            Some(_) if name == "requires" && input.peek(Bracket) => {
                let message = "`requires` is an option: give it to the whole program, or to a \
                               variant in braces, as in `double(..) { requires = [..] }`";
                return Err(Error::new(span, message));
            }
            Some(_) => literal::define_value(input)?,
            None => "1".to_owned(),
        };
        let define = Define::new(&name, &value).map_err(|message| Error::new(span, message))?;
        let name = define.bare_name().to_owned();
        if seen.contains(&name) {
            return Err(Error::new(span, format!("`{name}` is defined twice")));
        }
        seen.push(name);
        Ok((define, span))
    })
}

/// `= true`, `= false` or `= cfg(PREDICATE)`.
fn parse_condition(input: ParseStream) -> Result<Condition> {
    input.parse::<Token![=]>()?;
    if let Some(value) = input.parse::<Option<LitBool>>()? {
        return Ok(Condition::Known(value.value));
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
    Ok(Condition::Cfg(predicate.parse()?))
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
