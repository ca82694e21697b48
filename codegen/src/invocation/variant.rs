//! `variants(name(DEFINES) { OPTIONS }, ..)`.

use clbake_frontend::{Define, Request, Std};
use clbake_lean::{Order, PushAll};
use proc_macro2::Ident;
use syn::{
    Error, Result, braced,
    parse::ParseStream,
    token::{Brace, Paren},
};

use super::{parse_defines, parse_named_options, parse_requires, parse_text};
use crate::report::Report;

/// What may stand in a variant's braces.
const OPTIONS: [&str; 3] = ["requires", "std", "options"];

pub struct Variant {
    pub name: Ident,
    /// Its defines, include folders, requirements and compiler options.
    pub own: Request,
    std: Option<Std>,
}

impl Variant {
    pub(super) fn parse(input: ParseStream, report: &mut Report) -> Result<Self> {
        let mut variant = Self {
            name: input.parse()?,
            own: Request::default(),
            std: None,
        };
        if input.peek(Paren) {
            for (define, span) in parse_defines(input)? {
                if let Some(text) = variant.misplaced_option(&define) {
                    report.warning(span, text);
                }
                variant.own.defines.push(define);
            }
        }
        if input.peek(Brace) {
            let content;
            braced!(content in input);
            parse_named_options(&content, |option, input| {
                variant.parse_option(option, input)
            })?;
        }
        Ok(variant)
    }

    fn parse_option(&mut self, option: &Ident, input: ParseStream) -> Result<()> {
        match option.to_string().as_str() {
            "requires" => self.own.requires = parse_requires(input)?,
            "std" => self.std = Some(parse_text(input, str::parse)?),
            "options" => parse_text(input, |text| {
                self.own.add_options(text)?;
                if text.contains("-cl-std") {
                    self.std = Some(self.own.std);
                }
                Ok(())
            })?,
            _ => {
                let message = format!(
                    "a variant has no option `{option}`; its options are requires, std and options, \
                     and its defines go in the parentheses"
                );
                return Err(Error::new(option.span(), message));
            }
        }
        Ok(())
    }

    fn misplaced_option(&self, define: &Define) -> Option<String> {
        let (variant, name) = (&self.name, define.name());
        OPTIONS.contains(&name).then(|| {
            format!(
                "this defines a macro named `{name}`\n\
                 help: a variant's options go in braces: `{variant}(..) {{ {name} = .. }}`"
            )
        })
    }

    /// `shared` with this variant's additions.
    pub fn request(&self, shared: &Request) -> Request {
        let (mut request, own) = (shared.clone(), self.own.clone());
        request.defines.push_all(own.defines);
        request.include.extend(own.include);
        request.options.extend(own.options);
        request.requires.extend(own.requires);
        request.requires.order();
        request.requires.dedup();
        request.std = self.std.unwrap_or(shared.std);
        request
    }
}
