//! Declarations, initialisers and function definitions (C99 6.7 and 6.9).

use super::{
    KernelDef, Parsed, Parser, Place,
    declarator::{Declarator, Naming},
    operand::Operand,
    scope::Meaning,
    specifiers::Specifiers,
};
use crate::{
    AddressSpace, Check,
    preprocess::SkippedDeclarations,
    symbol::sym,
    token::{Dep, Kind, Pos, Token},
    types::{Length, Shape, Ty},
    unit::Problem,
    value,
};

/// What a definition inherits from earlier declarations of its function.
#[derive(Clone, Copy)]
pub(super) struct Prototype {
    first: Pos,
    is_kernel: bool,
    work_group: Option<[u32; 3]>,
    dep: Dep,
}

impl Parser<'_, '_> {
    pub(super) fn translation_unit(&mut self) {
        while !self.token.is_end() && !self.unit.stopped {
            self.reset();
            self.lost &= !self.starts_kernel(self.at);
            if self.external_declaration().is_err() {
                self.scopes.return_to_file();
                self.recover(self.declaration_start);
                self.report_lost_kernel();
            }
        }
    }

    /// Warns if the declaration that was just passed over without an error is a kernel's.
    fn report_lost_kernel(&mut self) {
        let skipped = &self.tokens[self.declaration_start..self.at];
        if let Some(kernel) = skipped
            .iter()
            .find(|token| token.is(sym::KERNEL))
            .filter(|_| self.unit.errors == 0)
        {
            let message =
                "this kernel gets no handle, because its declaration is in a vendor's own syntax";
            self.unit.report(Problem::warning(kernel.pos, message));
        }
    }

    /// Reports the kernels that exist only for other values of a run-time define than its sample,
    /// or only with an extension that the typical device lacks.
    pub(super) fn report_untaken_kernel(&mut self) {
        let (keywords, defined) = (&self.keywords, &self.defined_kernels);
        let is_keyword = |word| keywords.get(word) == sym::KERNEL.0;
        let is_known = |name| defined.get(name) != 0;
        let skipped = self
            .output
            .untaken
            .kernels(&mut self.unit.symbols, &is_keyword, &is_known);
        let mut reported = Vec::new();
        for kernel in skipped {
            let cause = self.unit.cause_name(kernel.dep).to_owned();
            if reported.contains(&kernel.dep) {
                continue;
            }
            reported.push(kernel.dep);
            if kernel.dep.is_runtime() {
                if self
                    .program
                    .kernels
                    .iter()
                    .all(|kernel| !kernel.dep.is_runtime())
                {
                    let message = format!(
                        "whether this kernel exists depends on the run-time define `{cause}`"
                    );
                    self.unit.report(
                        Problem::error(kernel.pos, message)
                            .help(crate::export::RUNTIME_HELP)
                            .about_runtime_define(&cause),
                    );
                }
            } else if crate::preprocess::is_optional_extension(&cause) {
                let subject = kernel.name.map_or("this kernel".to_owned(), |name| {
                    format!("the kernel {}", self.unit.quote(name))
                });
                let message = format!(
                    "{subject} gets no handle, because only devices with `{cause}` have it"
                );
                let help = format!(
                    "to call it, add `requires = [\"{cause}\"]` to the program or to one of its variants"
                );
                self.unit
                    .report(Problem::warning(kernel.pos, message).help(help));
            }
        }
    }

    fn external_declaration(&mut self) -> Parsed {
        if self.eat(sym::SEMICOLON) || self.static_assertion()? || self.assembly()? {
            return Ok(());
        }
        if self.is_unknown_name(0)
            && self.peek(1).is(sym::L_PAREN)
            && self.wraps_a_kernel()
            && !self
                .output
                .untaken
                .may_declare(self.token.sym, &mut self.unit.symbols)
        {
            let name = self.unit.symbols.text(self.token.sym);
            let message = format!(
                "this code is inside `{name}(...)`, a macro with which a C host turns it into a string"
            );
            let help =
                format!("remove `{name}(` and its `)`, and write a line break for each `\\n`");
            self.unit
                .report(Problem::error(self.token.pos, message).help(help));
            self.bump();
            return self.skip_brackets();
        }
        self.declaration()
    }

    /// Whether the parentheses after the current token hold a function's body.
    fn wraps_a_kernel(&self) -> bool {
        let mut depth = 0;
        for token in &self.tokens[self.at + 1..] {
            match token.sym {
                sym::L_BRACE => return true,
                sym::L_PAREN => depth += 1,
                sym::R_PAREN if depth == 1 => break,
                sym::R_PAREN => depth -= 1,
                _ => {}
            }
        }
        false
    }

    pub(super) fn static_assertion(&mut self) -> Parsed<bool> {
        let found = self.eat(sym::STATIC_ASSERT);
        if found {
            let dep = self.dep;
            self.skip_brackets()?;
            self.expect(sym::SEMICOLON)?;
            self.dep = dep;
        }
        Ok(found)
    }

    /// A declaration with its `;` or, at file scope, a function definition.
    pub(super) fn declaration(&mut self) -> Parsed {
        let start = self.at;
        let specifiers = self.specifiers()?;
        if self.eat(sym::SEMICOLON) {
            return Ok(());
        }
        if self.token.sym.is_specifier() {
            return Err(self.missing(sym::SEMICOLON));
        }
        let shared = self.dep;
        loop {
            self.dep = shared;
            let declarator = self.declarator(&specifiers, Naming::Required)?;
            let Some(name) = declarator.name else {
                return Err(self.expected("a name"));
            };
            if specifiers.is_typedef {
                self.typedef(name, &declarator, start);
            } else if declarator.params.is_none() {
                self.variable(name, declarator.ty, start)?;
            } else if self.function(name, &specifiers, declarator, start)? {
                return Ok(());
            }
            if !self.eat(sym::COMMA) {
                return self.expect(sym::SEMICOLON);
            }
        }
    }

    fn typedef(&mut self, name: Token, declarator: &Declarator, start: usize) {
        let packing = declarator.attributes.packing;
        let mut ty = if packing.unknown {
            Ty::UNKNOWN
        } else {
            declarator.ty
        };
        ty.aligned = packing
            .aligned
            .map(|aligned| aligned.ilog2() as u8)
            .or(ty.aligned);
        let dep = self.dep.or(self.dep_of_alternatives(name, start));
        self.scopes.bind(name.sym, Meaning::Type(ty), dep);
        if self.place != Place::File {
            return;
        }
        if !dep.is_some() {
            self.program.aliases.push((name.sym, ty));
        }
        let types = &mut self.program.types;
        let (target, is_direct) = match types.shape(ty) {
            Shape::Pointer(pointee) => (pointee, false),
            _ => (ty, true),
        };
        let Some(&names) = types.names(target) else {
            return;
        };
        let is_better = match names.typedef {
            Some((_, earlier)) => is_direct && types.names(earlier).is_none(),
            None => is_direct || names.tag.is_none(),
        };
        if is_better && let Some(names) = types.names_mut(target) {
            names.typedef = Some((name.sym, ty));
        }
    }

    fn variable(&mut self, name: Token, mut ty: Ty, start: usize) -> Parsed {
        self.scopes
            .bind(name.sym, Meaning::Value(Operand::typed(ty)), self.dep);
        if !self.eat(sym::ASSIGN) {
            return Ok(());
        }
        if !self.evaluating {
            return self.initializer();
        }
        let mut value = None;
        if self.token.is(sym::L_BRACE) {
            self.evaluating = false;
            let count = self.braced_initializer()?;
            self.evaluating = true;
            if let Shape::Array(element, Length::Open) = self.program.types.shape(ty) {
                // Without inner braces, several values may make one element.
                let is_scalar = matches!(self.program.types.shape(element), Shape::Scalar(_));
                let count = count.filter(|count| is_scalar || count.all_braced);
                ty = self.program.types.add(Shape::Array(
                    element,
                    count.map_or(Length::Unknown, |count| Length::Known(count.values)),
                ));
            }
        } else {
            let operand = self.binary(value::ASSIGNMENT)?;
            match self.program.types.shape(ty) {
                Shape::Array(_, Length::Open) => ty = operand.ty,
                // Clang folds such a variable wherever C asks for a constant.
                _ if ty.is_const || ty.space == Some(AddressSpace::Constant) => {
                    value = self.cast(operand, ty).value
                }
                _ => {}
            }
        }
        let dep = self.dep.or(self.dep_of_alternatives(name, start));
        self.scopes
            .bind(name.sym, Meaning::Value(Operand { ty, value }), dep);
        Ok(())
    }

    fn initializer(&mut self) -> Parsed {
        if self.token.is(sym::L_BRACE) {
            self.braced_initializer()?;
        } else {
            self.binary(value::ASSIGNMENT)?;
        }
        Ok(())
    }

    /// Parses `{ ... }`, and counts its values unless some have designators.
    pub(super) fn braced_initializer(&mut self) -> Parsed<Option<Count>> {
        let (mut count, mut designated) = (
            Count {
                values: 0,
                all_braced: true,
            },
            false,
        );
        self.open(sym::L_BRACE)?;
        while self.token.sym.0 != sym::R_BRACE.0 {
            count.values += 1;
            count.all_braced &= self.token.sym.0 == sym::L_BRACE.0;
            if matches!(self.token.kind, Kind::Number) && self.peek(1).is(sym::COMMA) {
                // Tables of millions of numbers are common enough to have their own path, which leaves
                // their spelling to the driver.
                self.bump();
            } else {
                designated |= self.designation()? || self.token.kind == Kind::String;
                self.initializer()?;
            }
            if !self.eat(sym::COMMA) && !self.token.is(sym::R_BRACE) {
                return Err(self.expected("`,` or `}`"));
            }
        }
        self.close(sym::R_BRACE)?;
        Ok((!designated).then_some(count))
    }

    /// Consumes `.x[1] =` or GNU's `x:`, and says whether there was one.
    fn designation(&mut self) -> Parsed<bool> {
        let start = self.at;
        if self.token.is_identifier() && self.peek(1).is(sym::COLON) {
            self.seek(start + 2);
            return Ok(true);
        }
        loop {
            if self.eat(sym::DOT) {
                self.identifier()?;
            } else if self.token.is(sym::L_BRACKET) {
                self.open(sym::L_BRACKET)?;
                self.range()?;
                self.close(sym::R_BRACKET)?;
            } else {
                break;
            }
        }
        let found = self.at > start;
        if found {
            self.eat(sym::ASSIGN);
        }
        Ok(found)
    }

    /// Declares a function, and says whether a body followed.
    fn function(
        &mut self,
        name: Token,
        specifiers: &Specifiers,
        declarator: Declarator,
        start: usize,
    ) -> Parsed<bool> {
        self.scopes
            .bind(name.sym, Meaning::Value(Operand::UNKNOWN), Dep::NONE);
        let has_body = self.token.is(sym::L_BRACE);
        if self.place != Place::File {
            return if has_body {
                Err(self.unclosed(start))
            } else {
                Ok(false)
            };
        }
        let first = self.tokens[start].pos;
        let earlier = (self.last_prototype.get(name.sym) as usize)
            .checked_sub(1)
            .map(|index| self.prototypes[index]);
        let this = Prototype {
            first,
            is_kernel: specifiers.is_kernel || earlier.is_some_and(|earlier| earlier.is_kernel),
            work_group: declarator
                .attributes
                .work_group
                .or(earlier.and_then(|earlier| earlier.work_group)),
            dep: self
                .dep
                .or(earlier.map_or(Dep::NONE, |earlier| earlier.dep)),
        };
        if !has_body {
            self.prototypes.push(this);
            self.last_prototype
                .set(name.sym, self.prototypes.len() as u32);
            return Ok(false);
        }
        self.lost = false;
        let params = declarator.params.unwrap_or_default();
        let region = self.region(self.at - 1);
        let rival = match this
            .is_kernel
            .then(|| self.compare_with_skipped(name, start))
        {
            Some(SkippedDeclarations::Different) => region,
            // A device may lack a kernel, but a value of a run-time define may not.
            Some(SkippedDeclarations::None) if region.is_runtime() => region,
            _ => Dep::NONE,
        };
        let scope = self.scopes.enter();
        for param in &params {
            if let Some(name) = param.name {
                self.scopes
                    .bind(name, Meaning::Value(Operand::UNKNOWN), Dep::NONE);
            }
        }
        if this.is_kernel {
            self.add_kernel(KernelDef {
                name,
                first,
                prototype: earlier.map(|earlier| earlier.first),
                params,
                work_group: this.work_group.map(|sizes| sizes.map(u64::from)),
                dep: this.dep.or(rival),
            });
        }
        let open = self.at;
        (self.place, self.evaluating, self.unsure) = (Place::Body, false, false);
        let body = if self.check == Check::Bodies {
            self.block()
        } else {
            self.skip_brackets()
        };
        self.scopes.leave(scope);
        let gotos = std::mem::take(&mut self.gotos);
        match body {
            Ok(()) => self.check_labels(&gotos, open),
            Err(_) => self.recover(open),
        }
        Ok(true)
    }

    fn add_kernel(&mut self, mut kernel: KernelDef) {
        let name = self.unit.quote(kernel.name.sym);
        if let link @ 1.. = self.defined_kernels.get(kernel.name.sym) {
            let (file, line) = self
                .unit
                .sources
                .file_and_line(self.program.kernels[link as usize - 1].name.pos);
            let problem = Problem::error(
                kernel.name.pos,
                format!("the kernel {name} is defined twice"),
            );
            return self
                .unit
                .report(problem.note(format!("the first definition is at {file}:{line}")));
        }
        // An unknown name in it was reported, or is for the driver to know.
        if kernel
            .work_group
            .take_if(|sizes| sizes.contains(&0))
            .is_some()
            && self.unit.errors == 0
            && !self.unsure
        {
            let message = format!(
                "the `reqd_work_group_size` of {name} must be three positive integer constants"
            );
            self.unit.report(Problem::error(kernel.name.pos, message));
        }
        self.defined_kernels
            .set(kernel.name.sym, self.program.kernels.len() as u32 + 1);
        self.program.kernels.push(kernel);
    }
}

/// How many values a braced initialiser has.
#[derive(Clone, Copy)]
pub(super) struct Count {
    values: u64,
    all_braced: bool,
}
