//! Paths: a string literal, or `concat!` and `env!` as Rust evaluates them.

use std::env;

use proc_macro2::Span;
use syn::{Error, Lit, LitStr, Path, Result, Token, bracketed, parse::ParseStream, token::Bracket};

use super::{list, parenthesized_list};

pub struct SourcePath {
    pub value: String,
    /// The path with `${NAME}` for each environment variable, so the same on every machine.
    pub spelling: String,
    /// The environment variables in it.
    pub variables: Vec<String>,
    pub span: Span,
}

impl SourcePath {
    /// Whether a path comes next.
    pub fn peek(input: ParseStream) -> bool {
        let ahead = input.fork();
        input.peek(LitStr) || (Path::parse_mod_style(&ahead).is_ok() && ahead.peek(Token![!]))
    }

    /// `PATH` or `[PATH, ..]`.
    pub fn parse_list(input: ParseStream) -> Result<Vec<Self>> {
        if input.peek(Bracket) {
            let content;
            bracketed!(content in input);
            list(&content, Self::parse)
        } else {
            Ok(vec![Self::parse(input)?])
        }
    }

    pub fn parse(input: ParseStream) -> Result<Self> {
        if input.peek(LitStr) || !Self::peek(input) {
            let literal: LitStr = input.parse()?;
            return Ok(Self::literal(literal.value(), literal.span()));
        }
        let span = input.span();
        let called = Path::parse_mod_style(input)?;
        input.parse::<Token![!]>()?;
        match called.segments.last() {
            Some(last) if last.ident == "concat" => {
                let mut whole = Self::literal(String::new(), span);
                for part in parenthesized_list(input, Self::parse_part)? {
                    whole.value += &part.value;
                    whole.spelling += &part.spelling;
                    whole.variables.extend(part.variables);
                }
                Ok(whole)
            }
            Some(last) if last.ident == "env" => {
                match &parenthesized_list(input, |input| input.parse::<LitStr>())?[..] {
                    [name] => Self::variable(name, None),
                    [name, message] => Self::variable(name, Some(message)),
                    _ => Err(Error::new(span, "`env!` takes the name of a variable")),
                }
            }
            _ => Err(Error::new(
                span,
                "a path may use only the macros `concat!` and `env!`",
            )),
        }
    }

    /// An operand of `concat!`.
    fn parse_part(input: ParseStream) -> Result<Self> {
        if Self::peek(input) {
            return Self::parse(input);
        }
        match input.parse()? {
            Lit::Int(number) => Ok(Self::literal(number.base10_digits().into(), number.span())),
            Lit::Char(letter) => Ok(Self::literal(letter.value().into(), letter.span())),
            other => Err(Error::new(
                other.span(),
                "expected a part of a path, in quotes",
            )),
        }
    }

    fn literal(value: String, span: Span) -> Self {
        Self {
            spelling: value.clone(),
            value,
            variables: Vec::new(),
            span,
        }
    }

    fn variable(literal: &LitStr, message: Option<&LitStr>) -> Result<Self> {
        let (name, span) = (literal.value(), literal.span());
        let value = env::var(&name).map_err(|error| {
            let message = match (message, error) {
                (Some(message), _) => message.value(),
                (None, env::VarError::NotUnicode(_)) => format!("`{name}` is not Unicode"),
                (None, _) if name == "OUT_DIR" => {
                    "`OUT_DIR` is not set; Cargo sets it if the package has a build script".into()
                }
                (None, _) => format!("the environment variable `{name}` is not set"),
            };
            Error::new(span, message)
        })?;
        Ok(Self {
            value,
            spelling: format!("${{{name}}}"),
            variables: vec![name],
            span,
        })
    }
}
