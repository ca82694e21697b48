//! `runtime_define(..)` and `configs = [..]`: the macros that get their values at load time, and
//! the choices of values to bake.

use clbake_interface::{DefineValue, Number};
use clbake_lean::Collect;
use proc_macro2::{Ident, Span};
use syn::{Error, Lit, LitBool, Result, Token, bracketed, ext::IdentExt, parse::ParseStream};

use super::{Tuning, dedup, list, literal, parenthesized_list};

/// Each choice of run-time defines is a build of its own for every target.
const MAX_CHOICES: usize = 1024;

/// A value for each run-time define, in the order of their declarations.
pub type Choice = Vec<DefineValue>;

#[derive(Default)]
pub struct RuntimeDefines {
    pub declared: Vec<Declaration>,
    /// The choices that `configs` lists. If there are any, no others are baked.
    pub configs: Vec<Choice>,
    /// With `tune`, `configs` holds only the default.
    pub tuning: Option<Tuning>,
}

pub struct Declaration {
    pub ident: Ident,
    /// The macro's name.
    pub name: String,
    /// A Rust type, `flag` or `text`.
    pub ty: Ident,
    /// The values to bake.
    pub(super) listed: Vec<DefineValue>,
    /// The value that stands in when none is listed.
    placeholder: DefineValue,
}

/// One item of `configs`, as it is written. The types of its values may be declared after it.
pub struct Config {
    pub(super) span: Span,
    values: Vec<(Ident, Lit)>,
}

impl RuntimeDefines {
    /// The values that the source is read with.
    pub fn sample(&self) -> Choice {
        let first = |define: &Declaration| define.values_to_bake()[0].clone();
        let config = self.configs.first().cloned();
        config.unwrap_or_else(|| self.declared.iter().map_vec(first))
    }

    /// The choices to bake. A define that lists no value has its placeholder.
    pub fn choices(&self) -> Vec<Choice> {
        match self.configs[..] {
            [] => product(self.declared.iter().map(Declaration::values_to_bake)),
            _ => self.configs.clone(),
        }
    }

    /// `choice` with the name of each define.
    pub fn named(&self, choice: &Choice) -> Vec<(&str, DefineValue)> {
        let names = self.declared.iter().map(|define| &*define.name);
        names.zip(choice.iter().cloned()).collect_vec()
    }

    /// The defines that cannot be baked.
    pub fn unlisted(&self) -> impl Iterator<Item = &Declaration> {
        let is_unlisted =
            |define: &&Declaration| define.listed.is_empty() && self.configs.is_empty();
        self.declared.iter().filter(is_unlisted)
    }

    /// Every value that the define at `index` is known to take.
    pub fn known_values(&self, index: usize) -> Vec<DefineValue> {
        let define = &self.declared[index];
        let mut known = Vec::new();
        let in_configs = self.configs.iter().map(|config| &config[index]);
        for value in in_configs.chain(&define.listed) {
            if !known.contains(value) {
                known.push(value.clone());
            }
        }
        match define.placeholder {
            _ if !known.is_empty() => known,
            DefineValue::Flag(_) => [false, true].map(DefineValue::Flag).into(),
            DefineValue::Number(Number::Bool(_)) => vec![true.into(), false.into()],
            _ => known,
        }
    }

    /// `(NAME: TYPE, NAME: TYPE in [VALUE, ..])`.
    pub(super) fn parse_declarations(&mut self, input: ParseStream) -> Result<()> {
        self.declared = parenthesized_list(input, Declaration::parse)?;
        dedup(&mut self.declared, |define| &define.ident)
    }

    /// Settles the choices, once all options are read. `span` is that of the option that lists them.
    pub(super) fn settle(&mut self, configs: &[Config], span: Span) -> Result<()> {
        let too_many = || {
            let message = format!(
                "these lists make more than {MAX_CHOICES} combinations to bake; \
                 name the ones that you need in `configs`, or pass some of the values as kernel arguments"
            );
            Error::new(span, message)
        };
        for config in configs {
            let values = self.values_in(config)?;
            if count(values.iter().map(Vec::len)).saturating_add(self.configs.len()) > MAX_CHOICES {
                return Err(too_many());
            }
            for choice in product(values.iter().map(Vec::as_slice)) {
                if !self.configs.contains(&choice) {
                    self.configs.push(choice);
                }
            }
        }
        if !configs.is_empty() {
            return Ok(());
        }

        let lengths = self
            .declared
            .iter()
            .map(|define| define.values_to_bake().len());
        let listed = count(lengths);
        if listed > MAX_CHOICES {
            return Err(too_many());
        }
        // A flag lists both of its values by itself, unless there are too many flags to bake.
        let is_open_flag =
            |define: &&mut Declaration| define.ty == "flag" && define.listed.is_empty();
        let flags = self.declared.iter_mut().filter(is_open_flag).collect_vec();
        if count(flags.iter().map(|_| 2)).saturating_mul(listed) <= MAX_CHOICES {
            for flag in flags {
                flag.listed = [false, true].map(DefineValue::Flag).into();
            }
        }
        Ok(())
    }

    /// The value that `config` writes for each define, if it names that define.
    pub(super) fn given_in(&self, config: &Config) -> Result<Vec<Option<DefineValue>>> {
        for (ident, _) in &config.values {
            if !self
                .declared
                .iter()
                .any(|define| ident.unraw() == define.name)
            {
                let message = format!("`{ident}` is not declared in `runtime_define`");
                return Err(Error::new(ident.span(), message));
            }
        }
        let value = |define: &Declaration| {
            let mut given = config.values.iter();
            let given = given.find(|(ident, _)| ident.unraw() == define.name);
            given
                .map(|(_, value)| literal::typed_value(value, &define.ty, &define.name))
                .transpose()
        };
        self.declared.iter().map(value).collect_ok()
    }

    /// The values that `config` allows each define.
    pub(super) fn values_in(&self, config: &Config) -> Result<Vec<Vec<DefineValue>>> {
        let values = |(define, given): (&Declaration, _)| match given {
            Some(value) => Ok(vec![value]),
            None if define.ty == "flag" || !define.listed.is_empty() => {
                Ok(define.values_to_bake().to_vec())
            }
            None => {
                let message = format!("this configuration needs a value for `{}`", define.name);
                Err(Error::new(config.span, message))
            }
        };
        self.declared
            .iter()
            .zip(self.given_in(config)?)
            .map(values)
            .collect_ok()
    }
}

impl Declaration {
    fn parse(input: ParseStream) -> Result<Self> {
        let ident: Ident = input.parse()?;
        input.parse::<Token![:]>()?;
        let (name, ty) = (ident.unraw().to_string(), input.parse()?);
        let placeholder = literal::placeholder(&ty)?;
        let mut listed = Vec::new();
        if input.parse::<Option<Token![in]>>()?.is_some() {
            let content;
            let brackets = bracketed!(content in input);
            for value in list(&content, |input| {
                literal::typed_value(&input.parse()?, &ty, &name)
            })? {
                if !listed.contains(&value) {
                    listed.push(value);
                }
            }
            if listed.is_empty() {
                let message = "list a value, or leave `in []` out";
                return Err(Error::new(brackets.span.join(), message));
            }
        }
        Ok(Self {
            ident,
            name,
            ty,
            listed,
            placeholder,
        })
    }

    fn values_to_bake(&self) -> &[DefineValue] {
        match &self.listed[..] {
            [] => std::slice::from_ref(&self.placeholder),
            listed => listed,
        }
    }

    /// Whether `#if` can tell its values apart.
    pub fn works_in_conditions(&self) -> bool {
        !["f32", "f64", "text"].iter().any(|ty| self.ty == ty)
    }

    /// The widths that vectors have, as values of this define. None unless it is an integer.
    pub fn vector_widths(&self) -> Vec<DefineValue> {
        let widths = ["1", "2", "3", "4", "8", "16"].into_iter();
        let widths = widths.filter(|_| self.works_in_conditions());
        let widths = widths.filter_map(|width| literal::parse_as(&self.ty, width));
        widths.map_vec(DefineValue::Number)
    }
}

impl Config {
    /// `= [(NAME = VALUE, FLAG), ..]`.
    pub(super) fn parse_all(input: ParseStream) -> Result<Vec<Self>> {
        input.parse::<Token![=]>()?;
        let content;
        let brackets = bracketed!(content in input);
        match list(&content, Self::parse)? {
            configs if configs.is_empty() => {
                let message = "list a configuration, or leave `configs` out";
                Err(Error::new(brackets.span.join(), message))
            }
            configs => Ok(configs),
        }
    }

    /// `(NAME = VALUE, FLAG)`.
    pub(super) fn parse(input: ParseStream) -> Result<Self> {
        let span = input.span();
        let mut values = parenthesized_list(input, |input| {
            let ident: Ident = input.parse()?;
            let value = match input.parse::<Option<Token![=]>>()? {
                Some(_) => input.parse()?,
                None => Lit::Bool(LitBool::new(true, ident.span())),
            };
            Ok((ident, value))
        })?;
        dedup(&mut values, |(ident, _)| ident)?;
        Ok(Self { span, values })
    }
}

fn count(lengths: impl Iterator<Item = usize>) -> usize {
    lengths.fold(1, usize::saturating_mul)
}

/// Every way to take one value from each list.
pub fn product<'a>(lists: impl Iterator<Item = &'a [DefineValue]>) -> Vec<Choice> {
    let mut choices = vec![Choice::new()];
    for values in lists {
        for shorter in std::mem::take(&mut choices) {
            for value in values {
                let mut choice = shorter.clone();
                choice.push(value.clone());
                choices.push(choice);
            }
        }
    }
    choices
}
