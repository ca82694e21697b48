//! Chooses among overloads, as clang does: the one that fits no argument worse than any other does,
//! and some argument better.

use std::rc::Rc;

use clbake_frontend::{
    Access, AddressSpace, Scalar,
    symbol::{Sym, SymbolTable},
};
use clbake_lean::Collect;

use super::{Operand, Typer, call::counted, conversion::Fit};
use crate::{
    builtins::{self, Accepts, Checking, Overload, Pointee},
    finding::{Doubt, Finding},
    tokens::Span,
    types::{Class, Ty, TypeKind, is_integer},
};

/// How many choices are remembered for one function.
const MOST_REMEMBERED: usize = 64;

/// The standard functions that the program calls.
#[derive(Default)]
pub(super) struct Builtins {
    /// Indices into `functions`, plus one.
    index: SymbolTable,
    functions: Vec<Builtin>,
}

struct Builtin {
    checking: Rc<Checking>,
    /// The overload that was chosen for each list of argument types.
    choices: Vec<(Vec<Ty>, usize)>,
}

impl Builtins {
    pub fn is_known_function(&self, name: Sym) -> bool {
        self.index.get(name) != 0
    }

    fn get(&mut self, name: Sym) -> &mut Builtin {
        &mut self.functions[self.index.get(name) as usize - 1]
    }
}

pub(super) enum Choice {
    Best(usize),
    Ambiguous,
    None,
}

impl Typer<'_, '_> {
    /// How the calls of the standard function `name` are checked.
    pub(super) fn checking(&mut self, name: Sym) -> Rc<Checking> {
        if !self.builtins.is_known_function(name) {
            let checking = Rc::new(builtins::checking(
                self.cx.unit.symbols.text(name),
                &mut self.program.types,
            ));
            self.builtins.functions.push(Builtin {
                checking,
                choices: Vec::new(),
            });
            self.builtins
                .index
                .set(name, self.builtins.functions.len() as u32);
        }
        self.builtins.get(name).checking.clone()
    }

    /// The overload of the standard function `name` that takes `arguments`. `None` if we cannot
    /// tell, or after a report.
    pub(super) fn choose_built_in<'o>(
        &mut self,
        name: Sym,
        callee: Span,
        overloads: &'o [Overload],
        arguments: &[Operand],
    ) -> Option<&'o Overload> {
        let is_same = |types: &[Ty]| {
            let mut pairs = types.iter().zip(arguments);
            types.len() == arguments.len()
                && pairs.all(|(ty, argument)| {
                    ty.is(argument.ty) && ty.qualifiers == argument.ty.qualifiers
                })
        };
        if let Some(choice) = self
            .builtins
            .get(name)
            .choices
            .iter()
            .find(|choice| is_same(&choice.0))
        {
            return Some(&overloads[choice.1]);
        }
        let takes_atomics = matches!(
            overloads[0].parameters.first(),
            Some(Accepts::Pointer(Pointee {
                is_atomic: true,
                ..
            }))
        );
        let is_atomic = |ty| matches!(self.program.types.kind(ty), TypeKind::Pointer(pointee) if matches!(self.program.types.kind(pointee), TypeKind::Atomic(..)));
        if arguments.iter().any(|argument| {
            self.is_vague(argument.ty) && !(takes_atomics && is_atomic(argument.ty))
        }) {
            // With one overload, an unknown argument leaves no doubt about the result.
            return overloads.first().filter(|only| {
                overloads.len() == 1
                    && only.parameters.len() == arguments.len()
                    && only
                        .parameters
                        .iter()
                        .all(|accepts| matches!(accepts, Accepts::Value(_)))
            });
        }
        let choice = self.choose(overloads, arguments, &|_| true);
        if let Choice::Best(index) = choice {
            let choices = &mut self.builtins.get(name).choices;
            if choices.len() < MOST_REMEMBERED {
                choices.push((arguments.iter().map_vec(|argument| argument.ty), index));
            }
            return Some(&overloads[index]);
        }
        self.report(&|this| {
            let finding = match choice {
                Choice::Ambiguous => this.ambiguous(name, callee, arguments),
                _ => this.no_overload(name, callee, overloads, arguments),
            };
            finding.doubt(this.doubt_of_call(name, overloads, arguments))
        });
        None
    }

    /// The best for `arguments` of the `overloads` that `exists` accepts.
    pub(super) fn choose(
        &self,
        overloads: &[Overload],
        arguments: &[Operand],
        exists: &dyn Fn(&Overload) -> bool,
    ) -> Choice {
        let mut viable: Vec<(usize, Vec<Fit>)> = Vec::new();
        for (index, overload) in overloads.iter().enumerate() {
            if let Some(fits) = self.fits(overload, arguments).filter(|_| exists(overload)) {
                viable.push((index, fits));
            }
        }
        let Some(best) = viable.iter().reduce(|best, other| {
            if is_better(&other.1, &best.1) {
                other
            } else {
                best
            }
        }) else {
            return Choice::None;
        };
        if viable
            .iter()
            .all(|other| other.0 == best.0 || is_better(&best.1, &other.1))
        {
            Choice::Best(best.0)
        } else {
            Choice::Ambiguous
        }
    }

    pub(super) fn is_exact_match(&self, overload: &Overload, arguments: &[Operand]) -> bool {
        self.fits(overload, arguments)
            .is_some_and(|fits| fits.iter().all(|&fit| fit <= Fit::Qualification))
    }

    /// How well each argument fits `overload`; `None` if one does not.
    fn fits(&self, overload: &Overload, arguments: &[Operand]) -> Option<Vec<Fit>> {
        if !takes(overload, arguments.len()) {
            return None;
        }
        let mut fits = Vec::new();
        for (&argument, &accepts) in arguments.iter().zip(&overload.parameters) {
            fits.push(Some(self.argument_fit(argument, accepts)).filter(|fit| fit.is_allowed())?);
        }
        Some(fits)
    }

    fn argument_fit(&self, argument: Operand, accepts: Accepts) -> Fit {
        let types = &self.program.types;
        match (accepts, types.kind(argument.ty)) {
            (Accepts::Value(ty), _) => self.fit(argument, ty),
            (Accepts::Pointer(_), _) if argument.is_null() => Fit::Conversion,
            (Accepts::Pointer(wanted), TypeKind::Pointer(pointee)) => {
                let is_in_reach = match (self.space(pointee), wanted.space) {
                    // Which functions take a generic pointer differs between drivers.
                    (None, _) => true,
                    (Some(AddressSpace::Constant), None) => wanted.is_const,
                    (space, wanted) => wanted.is_none() || space == wanted,
                };
                let is_same = match types.kind(pointee) {
                    TypeKind::Atomic(scalar, _) => {
                        wanted.is_atomic && Ty::scalar(scalar).is(wanted.ty)
                    }
                    _ => {
                        !wanted.is_atomic
                            && types
                                .host_scalar(pointee)
                                .map_or(pointee, Ty::scalar)
                                .is(wanted.ty)
                    }
                };
                match (is_in_reach, is_same) {
                    (false, _) => Fit::OtherAddressSpace,
                    (true, true) => Fit::Exact,
                    (true, false) => Fit::Lax,
                }
            }
            (Accepts::Image(kind, access), TypeKind::Image(own_kind)) => {
                let own_access = argument.ty.qualifiers.access.unwrap_or(Access::ReadOnly);
                let allows = own_access == Access::ReadWrite
                    || access.is_none_or(|access| access == own_access);
                if allows && kind.is_none_or(|kind| kind == own_kind) {
                    Fit::Exact
                } else {
                    Fit::Never
                }
            }
            _ => Fit::Never,
        }
    }

    /// Why some device may take a call of a standard function that the typical one refuses.
    fn doubt_of_call(
        &self,
        name: Sym,
        overloads: &[Overload],
        arguments: &[Operand],
    ) -> Option<Doubt> {
        let text = self.cx.text(name);
        let is_extensible = ["image", "atom", "sub_group", "work_group", "dot"]
            .iter()
            .any(|part| text.contains(part));
        if is_extensible && self.cx.output.foreign_extension {
            return Some(Doubt::Extension);
        }
        let element = |ty| match self.program.types.class(ty) {
            Class::Number(scalar) | Class::Vector(scalar, _) => Some(scalar),
            _ => None,
        };
        // Some drivers have these for `half` and `double` too, and the atomics for 64 bits.
        let has = |scalars: &[Scalar]| {
            arguments.first().is_some_and(|first| {
                let ty = match self.program.types.class(first.ty) {
                    Class::Pointer(pointee) => pointee,
                    _ => first.ty,
                };
                element(ty).is_some_and(|scalar| scalars.contains(&scalar))
            })
        };
        let is_fast = ["native_", "half_", "fast_"]
            .iter()
            .any(|start| text.starts_with(start));
        if (is_fast && has(&[Scalar::Half, Scalar::Double]))
            || (text.starts_with("atomic_") && has(&[Scalar::Long, Scalar::Ulong]))
        {
            return Some(Doubt::Extension);
        }
        for (has_short_addresses, has_doubles, has_halves) in [
            (true, true, true),
            (false, false, true),
            (false, false, false),
            (true, false, false),
        ] {
            let narrowed = |argument: &Operand| match self.narrower(argument.ty) {
                Some((_, Doubt::NoDoubles)) if has_doubles => *argument,
                Some((_, Doubt::ShortAddresses)) if !has_short_addresses => *argument,
                Some((scalar, _)) => Operand {
                    ty: Ty::scalar(scalar),
                    ..*argument
                },
                None => *argument,
            };
            let arguments = arguments.iter().map_vec(narrowed);
            let exists = |ty| match element(ty) {
                Some(Scalar::Double) => has_doubles,
                Some(Scalar::Half) => has_halves,
                _ => true,
            };
            let has_overload = |overload: &Overload| {
                exists(overload.result)
                    && overload
                        .parameters
                        .iter()
                        .all(|accepts| !matches!(*accepts, Accepts::Value(ty) if !exists(ty)))
            };
            if arguments.iter().all(|argument| exists(argument.ty))
                && matches!(
                    self.choose(overloads, &arguments, &has_overload),
                    Choice::Best(_)
                )
            {
                return Some(if has_doubles {
                    Doubt::ShortAddresses
                } else {
                    Doubt::NoDoubles
                });
            }
        }
        None
    }

    fn show_arguments(&self, arguments: &[Operand]) -> String {
        let types = arguments
            .iter()
            .take(16)
            .map_vec(|argument| self.show(argument.ty));
        format!("({})", types.join(", "))
    }

    fn ambiguous(&self, name: Sym, callee: Span, arguments: &[Operand]) -> Finding {
        let message = format!(
            "several overloads of {} fit {} equally well",
            self.quote(name),
            self.show_arguments(arguments)
        );
        let is_integer = |argument: &Operand| matches!(self.program.types.class(argument.ty), Class::Number(scalar) if is_integer(scalar));
        let help = match arguments {
            _ if arguments
                .iter()
                .any(|argument| argument.ty.is(Ty::UNSUFFIXED_DOUBLE)) =>
            {
                "a literal without a suffix is a `double`; write `1.0f` for `1.0`"
            }
            [only] if is_integer(only) => "convert the argument, as in `(float)(...)`",
            _ if self.cx.text(name) == "abs" => "for floats, use `fabs`",
            _ => "cast the arguments to the types that you mean",
        };
        Finding::new(callee, message).help(help)
    }

    pub(super) fn no_overload(
        &self,
        name: Sym,
        callee: Span,
        overloads: &[Overload],
        arguments: &[Operand],
    ) -> Finding {
        let name = self.quote(name);
        let allowed = |overload: &&Overload| {
            let pairs = arguments.iter().zip(&overload.parameters);
            let fits = pairs.map(|(&argument, &accepts)| self.argument_fit(argument, accepts));
            fits.fold((0, 0), |(refused, sum), fit| {
                (refused + usize::from(!fit.is_allowed()), sum + fit as usize)
            })
        };
        let Some(nearest) = overloads
            .iter()
            .filter(|overload| takes(overload, arguments.len()))
            .min_by_key(allowed)
        else {
            let counts = overloads.iter().map(|overload| overload.parameters.len());
            let (least, most) = (counts.clone().min().unwrap_or(0), counts.max().unwrap_or(0));
            let range = if least == most {
                String::new()
            } else {
                format!("{least} to ")
            };
            return Finding::new(
                callee,
                format!(
                    "{name} takes {range}{}, and this call gives it {}",
                    counted(most, "argument"),
                    arguments.len()
                ),
            );
        };
        if let (Some(&Accepts::Image(_, Some(access))), Some(image)) =
            (nearest.parameters.first(), arguments.first())
            && matches!(self.program.types.kind(image.ty), TypeKind::Image(_))
            && !self
                .argument_fit(*image, Accepts::Image(None, Some(access)))
                .is_allowed()
        {
            let (verb, qualifier) = if access == Access::ReadOnly {
                ("read", "read_only")
            } else {
                ("write", "write_only")
            };
            return Finding::new(
                callee,
                format!("{name} cannot {verb} a {}", self.show(image.ty)),
            )
            .declared(image.declaration)
            .help(format!(
                "declare it `{qualifier}`, or `read_write` from OpenCL C 2.0 on"
            ));
        }
        let parameters = nearest
            .parameters
            .iter()
            .take(16)
            .map_vec(|&accepts| self.show_parameter(accepts));
        Finding::new(
            callee,
            format!(
                "no overload of {name} takes {}",
                self.show_arguments(arguments)
            ),
        )
        .note(format!("the nearest takes ({})", parameters.join(", ")))
    }

    fn show_parameter(&self, accepts: Accepts) -> String {
        match accepts {
            Accepts::Value(ty) => self.show(ty),
            Accepts::Pointer(Pointee {
                ty,
                space,
                is_atomic,
                ..
            }) => {
                let space = space.map_or(String::new(), |space| format!("{} ", space.name()));
                format!(
                    "`{space}{}{}*`",
                    if is_atomic { "atomic_" } else { "" },
                    self.show(ty).trim_matches('`')
                )
            }
            Accepts::Image(kind, _) => {
                kind.map_or("an image".to_owned(), |kind| format!("`{}`", kind.name()))
            }
        }
    }
}

fn takes(overload: &Overload, arguments: usize) -> bool {
    arguments == overload.parameters.len()
        || (overload.is_variadic && arguments > overload.parameters.len())
}

/// Whether the arguments fit one overload as `ours` says better than another as `theirs` says.
fn is_better(ours: &[Fit], theirs: &[Fit]) -> bool {
    let pairs = || ours.iter().zip(theirs);
    // A pointer to the wrong type outweighs the rest: `atomic_add(unsigned_counter, 1)` is valid.
    let is_lax = |fit: &Fit| *fit == Fit::Lax;
    if pairs().any(|(ours, theirs)| is_lax(ours) != is_lax(theirs)) {
        return pairs().all(|(ours, theirs)| !is_lax(ours) || is_lax(theirs));
    }
    ours != theirs && pairs().all(|(ours, theirs)| ours <= theirs)
}
