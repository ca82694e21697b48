//! `tune(default(..), only = "..")`: makes a space to search out of the run-time defines.

use clbake_interface::DefineValue;
use clbake_lean::{Collect, PushAll};
use clbake_tuning::{Axis, Point, Space};
use proc_macro2::Span;
use syn::{Error, LitStr, Result, Token, parenthesized, parse::ParseStream, token::Paren};

use super::{
    parse_named_options,
    runtime_defines::{Choice, Config, RuntimeDefines},
};

/// The option as it is written.
pub(super) struct TuneOption {
    span: Span,
    default: Option<Config>,
    only: Option<LitStr>,
}

/// The space of a program that can be tuned.
pub struct Tuning {
    pub space: Space,
    /// The values of each define, in the order of the space's indices.
    pub values: Vec<Vec<DefineValue>>,
    /// For each configuration and define, the indices that it allows.
    pub configs: Vec<Vec<Vec<usize>>>,
    pub only: Option<String>,
    pub default: Point,
}

impl TuneOption {
    /// What follows the word `tune`, which stands at `span`.
    pub fn parse(input: ParseStream, span: Span) -> Result<Self> {
        let (mut default, mut only) = (None, None);
        if !input.peek(Paren) {
            let message = "expected `tune(default(NAME = VALUE, ..), only = \"CONDITION\")`; both parts may be left out";
            return Err(Error::new(span, message));
        }
        let content;
        parenthesized!(content in input);
        parse_named_options(&content, |option, input| {
            if option == "default" {
                default = Some(Config::parse(input)?);
            } else if option == "only" {
                input.parse::<Token![=]>()?;
                only = Some(input.parse()?);
            } else {
                let message =
                    format!("`tune` has no option `{option}`; its options are default and only");
                return Err(Error::new(option.span(), message));
            }
            Ok(())
        })?;
        Ok(Self {
            span,
            default,
            only,
        })
    }

    /// Gives `defines` their space. The default becomes the one choice that is always baked.
    pub fn settle(self, defines: &mut RuntimeDefines, configs: &[Config]) -> Result<()> {
        if defines.declared.is_empty() {
            return Err(Error::new(
                self.span,
                "`tune` needs `runtime_define(..)` with values to choose from",
            ));
        }
        let configs = configs.iter().map(|config| defines.values_in(config));
        let configs = configs.collect_ok()?;
        let given = match &self.default {
            Some(default) => defines.given_in(default)?,
            None => vec![None; defines.declared.len()],
        };
        let values =
            (0..given.len()).map(|axis| axis_values(defines, axis, &configs, given[axis].as_ref()));
        let values = values.collect_ok()?;

        let indices = |(allowed, all): (&Vec<DefineValue>, &Vec<DefineValue>)| {
            allowed
                .iter()
                .filter_map(|value| all.iter().position(|other| other == value))
                .collect_vec()
        };
        let configs = configs
            .iter()
            .map_vec(|config| config.iter().zip(&values).map_vec(indices));
        let axes = defines
            .declared
            .iter()
            .zip(&values)
            .map(|(define, values)| Axis {
                name: define.name.clone(),
                values: values.iter().map_vec(spelling),
            });
        let only = self.only.as_ref().map(LitStr::value);
        let space =
            Space::new(axes.collect_vec(), configs.clone(), only.as_deref()).map_err(|why| {
                let span = self.only.as_ref().map_or(self.span, LitStr::span);
                Error::new(span, format!("cannot read this condition: {why}"))
            })?;

        let tuning = Tuning {
            default: self.default_point(&space, &given)?,
            space,
            values,
            configs,
            only,
        };
        for (define, values) in defines.declared.iter_mut().zip(&tuning.values) {
            define.listed.clone_from(values);
        }
        defines.configs = vec![tuning.choice(&tuning.default)];
        defines.tuning = Some(tuning);
        Ok(())
    }

    /// The first point of the space that has the `given` values.
    fn default_point(&self, space: &Space, given: &[Option<DefineValue>]) -> Result<Point> {
        let refuse = |message: String| {
            Error::new(
                self.default
                    .as_ref()
                    .map_or(self.span, |config| config.span),
                message,
            )
        };
        let index = |(axis, value): (&Axis, &Option<DefineValue>)| {
            let spelled = value.as_ref().map(spelling);
            let unlisted = || {
                refuse(format!(
                    "the default of `{}` is not one of its listed values",
                    axis.name
                ))
            };
            let position = |spelled| {
                axis.values
                    .iter()
                    .position(|other| *other == spelled)
                    .ok_or_else(unlisted)
            };
            spelled.map(position).transpose()
        };
        let fixed = space.axes().iter().zip(given).map(index).collect_ok()?;
        space.first_with(&fixed).ok_or_else(|| {
            refuse(match self.default {
                Some(_) => "`only` or `configs` rules this default out".to_owned(),
                None => "found no choice that `only` allows; name one in `default(..)`".to_owned(),
            })
        })
    }
}

impl Tuning {
    pub fn choice(&self, point: &[usize]) -> Choice {
        let value = |(values, &index): (&Vec<DefineValue>, &usize)| values[index].clone();
        self.values.iter().zip(point).map_vec(value)
    }
}

/// The values that a define can take: the listed ones and those of `configs`, else both of a flag or
/// a `bool`, else only the default's.
fn axis_values(
    defines: &RuntimeDefines,
    axis: usize,
    configs: &[Vec<Vec<DefineValue>>],
    default: Option<&DefineValue>,
) -> Result<Vec<DefineValue>> {
    let define = &defines.declared[axis];
    let mut values = define.listed.clone();
    for value in configs.iter().flat_map(|config| &config[axis]) {
        if !values.contains(value) {
            values.push(value.clone());
        }
    }
    if values.is_empty() {
        values = defines.known_values(axis);
    }
    if values.is_empty() {
        values.push_all(default.cloned());
    }
    if values.is_empty() {
        let (name, ty) = (&define.name, &define.ty);
        let message =
            format!("`tune` needs the values of `{name}`: list them, as in `{name}: {ty} in [..]`");
        return Err(Error::new(define.ident.span(), message));
    }
    Ok(values)
}

/// A value as the space and the winners' file have it, which is as Rust prints it.
fn spelling(value: &DefineValue) -> String {
    match value {
        DefineValue::Flag(is_set) => is_set.to_string(),
        DefineValue::Number(number) => number.plain(),
        DefineValue::Text(text) => text.clone(),
    }
}
