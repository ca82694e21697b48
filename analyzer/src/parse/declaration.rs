//! Declarations, initialisers and function definitions (C99 6.7 and 6.9).

use clbake_frontend::{Check, symbol::sym, token::Kind, unit::Problem};

use super::{Parsed, Parser, Place, declarator::Naming, scope::Meaning};
use crate::syntax::{
    BaseType, BindingId, Declaration, Declarator, Declared, Definition, Derivation, Initializer,
    InitializerItem, Parameters, Specifiers,
};

impl Parser<'_, '_> {
    pub(super) fn translation_unit(&mut self) {
        while !self.token.is_end() && !self.cx.unit.stopped {
            let (start, tags) = (self.at, self.syntax.tags.len());
            self.trust.is_lost &= !self.starts_kernel(start);
            if self.external_declaration().is_err() {
                self.scopes.return_to_file();
                self.recover(start);
                for tag in &mut self.syntax.tags[tags..] {
                    tag.is_unread = tag.has_body;
                }
                self.syntax.unread = self.syntax.unread.or(Some(self.since(start)));
                self.report_unread_kernel(start);
            }
            self.return_to_file();
        }
    }

    /// Warns if the declaration from `start` on, which was passed over in silence, is a kernel's.
    fn report_unread_kernel(&mut self, start: u32) {
        let skipped = &self.cx.tokens[self.since(start).indices()];
        let kernel = skipped.iter().find(|token| token.is(sym::KERNEL));
        if let Some(kernel) = kernel.filter(|_| self.cx.unit.errors == 0) {
            let message =
                "this kernel gets no handle, because its declaration is in a vendor's own syntax";
            self.cx.unit.report(Problem::warning(kernel.pos, message));
        }
    }

    fn external_declaration(&mut self) -> Parsed {
        let start = self.at;
        if self.eat(sym::SEMICOLON) || self.static_assertion()? {
            return Ok(());
        }
        if self.assembly()? {
            self.syntax.unread = self.syntax.unread.or(Some(self.since(start)));
            return Ok(());
        }
        if self.is_stringified_code() {
            let name = self.cx.text(self.token.sym);
            let message = format!(
                "this code is inside `{name}(...)`, a macro with which a C host turns it into a string"
            );
            let help =
                format!("remove `{name}(` and its `)`, and write a line break for each `\\n`");
            self.cx
                .unit
                .report(Problem::error(self.token.pos, message).help(help));
            self.bump();
            return self.skip_brackets();
        }
        let declaration = self.declaration()?;
        self.syntax.declarations.push(*declaration);
        Ok(())
    }

    /// Whether an unknown name comes next, with a function's body in the parentheses after it.
    fn is_stringified_code(&mut self) -> bool {
        if !self.is_unknown_name(0) || !self.peek(1).is(sym::L_PAREN) {
            return false;
        }
        let mut depth = 0;
        for token in &self.cx.tokens[self.at as usize + 1..] {
            match token.sym {
                sym::L_BRACE => return !self.cx.may_be_declared_elsewhere(self.token.sym),
                sym::L_PAREN => depth += 1,
                sym::R_PAREN if depth > 1 => depth -= 1,
                sym::R_PAREN | sym::EMPTY => break,
                _ => {}
            }
        }
        false
    }

    /// Consumes a `_Static_assert`, which is the driver's to judge, and says whether there was one.
    pub(super) fn static_assertion(&mut self) -> Parsed<bool> {
        let found = self.eat(sym::STATIC_ASSERT);
        if found {
            self.skip_brackets()?;
            self.expect(sym::SEMICOLON)?;
        }
        Ok(found)
    }

    /// A declaration with its `;` or, at file scope, a function definition.
    pub(super) fn declaration(&mut self) -> Parsed<Box<Declaration>> {
        let mut result = Box::new(Declaration {
            specifiers: self.specifiers()?,
            declared: Vec::new(),
        });
        if self.token.sym.is_specifier() {
            return Err(match result.specifiers.base {
                BaseType::Tagged(_) => self.missing(sym::SEMICOLON),
                _ => self.expected("a name"),
            });
        }
        let mut more = !self.token.is(sym::SEMICOLON);
        while more {
            let (declared, has_body) = self.declared(&result.specifiers)?;
            result.declared.push(declared);
            if has_body {
                return Ok(result);
            }
            more = self.eat(sym::COMMA);
            if more && self.cannot_be_declarator() && self.starts_line() {
                return Err(self.comma_for_semicolon());
            }
        }
        self.expect(sym::SEMICOLON)?;
        Ok(result)
    }

    /// Whether what comes next is rather the start of a statement or of another declaration.
    fn cannot_be_declarator(&self) -> bool {
        let after = self.peek(1);
        match self.token.kind {
            Kind::Keyword => !self.token.is(sym::ATTRIBUTE),
            Kind::Identifier => after.is_identifier() && !after.is(sym::PLAIN_ASM),
            _ => matches!(self.token.sym, sym::L_BRACE | sym::R_BRACE),
        }
    }

    /// One declarator with its initialiser or its body, and whether it has a body.
    fn declared(&mut self, specifiers: &Specifiers) -> Parsed<(Declared, bool)> {
        let declarator = self.declarator(Naming::Required, specifiers.storage.is_kernel)?;
        let binding = self.bind(specifiers, &declarator)?;
        let mut has_body = false;
        let definition = match declarator.derivations.first() {
            _ if specifiers.storage.is_typedef => Definition::None,
            Some(Derivation::Function(_)) if !self.token.is(sym::L_BRACE) => {
                let is_prototype = matches!(self.token.sym, sym::SEMICOLON | sym::COMMA);
                if !is_prototype && self.place == Place::File && !self.starts_type(0) {
                    return Err(self.expected("`{` or `;`"));
                }
                Definition::None
            }
            Some(Derivation::Function(_)) if self.place != Place::File => {
                return Err(self.unclosed(specifiers.span.start));
            }
            Some(Derivation::Function(parameters)) => {
                has_body = true;
                self.function_body(parameters)
            }
            _ if self.eat(sym::ASSIGN) => self.definition_of_variable()?,
            _ => Definition::None,
        };
        Ok((
            Declared {
                binding,
                declarator,
                definition,
            },
            has_body,
        ))
    }

    fn bind(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Parsed<BindingId> {
        let Some(name) = declarator.name else {
            return Err(self.expected("a name"));
        };
        if !specifiers.storage.is_typedef {
            return Ok(self.declare(name, &Meaning::Value));
        }
        let is_vector = declarator.derivations.is_empty()
            && self.names_vector(specifiers, &declarator.attributes);
        Ok(self.declare(name, &|binding| Meaning::Typedef { binding, is_vector }))
    }

    fn function_body(&mut self, parameters: &Parameters) -> Definition {
        let (open, scope) = (self.at, self.scopes.enter());
        for binding in parameters
            .list
            .iter()
            .filter_map(|parameter| parameter.binding)
        {
            self.scopes.add(
                self.syntax.bindings[binding].name.sym,
                Meaning::Value(binding),
            );
        }
        self.place = Place::Body;
        (self.trust.is_lost, self.trust.saw_unknown_name) = (false, false);
        let body = match self.cx.check() {
            Check::Bodies => self.body().map(Definition::Body),
            Check::Interface => self.skip_brackets().map(|()| Definition::Unread),
        };
        self.scopes.leave(scope);
        let jumps = std::mem::take(&mut self.jumps);
        match body {
            Ok(_) => self.check_labels(jumps),
            Err(_) => self.recover(open),
        }
        body.unwrap_or(Definition::Unread)
    }

    /// What follows the `=`. Where only the interface is checked, it matters only as a constant,
    /// so one that cannot be read is left to the driver.
    fn definition_of_variable(&mut self) -> Parsed<Definition> {
        if self.cx.check() == Check::Bodies {
            return self.initializer().map(Definition::Initializer);
        }
        let (start, depth, mark) = (self.at, self.depth, self.cx.unit.mark());
        if let Ok(initializer) = self.initializer()
            && matches!(self.token.sym, sym::COMMA | sym::SEMICOLON)
        {
            return Ok(Definition::Initializer(initializer));
        }
        self.cx.unit.roll_back(mark);
        self.seek(start);
        self.depth = depth;
        loop {
            match self.token.sym {
                sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE => self.skip_brackets()?,
                sym::COMMA | sym::SEMICOLON | sym::KERNEL | sym::EMPTY => {
                    return Ok(Definition::Unread);
                }
                _ => _ = self.bump(),
            }
        }
    }

    pub(super) fn initializer(&mut self) -> Parsed<Initializer> {
        let (start, mut items) = (self.at, Vec::new());
        self.initializer_items(&mut items)?;
        Ok(Initializer {
            span: self.since(start),
            items,
        })
    }

    fn initializer_items(&mut self, items: &mut Vec<InitializerItem>) -> Parsed {
        if !self.token.is(sym::L_BRACE) {
            items.push(InitializerItem::Value(self.assignment()?));
            return Ok(());
        }
        items.push(InitializerItem::Open(self.at));
        self.open(sym::L_BRACE)?;
        while !self.token.is(sym::R_BRACE) {
            self.designation(items)?;
            self.initializer_items(items)?;
            if !self.eat(sym::COMMA) && !self.token.is(sym::R_BRACE) {
                return Err(self.expected("`,` or `}`"));
            }
        }
        items.push(InitializerItem::Close);
        self.close(sym::R_BRACE)
    }

    /// Consumes `.x[1] =`, or GNU's `x:`, if one comes next.
    fn designation(&mut self, items: &mut Vec<InitializerItem>) -> Parsed {
        if self.token.is_identifier() && self.peek(1).is(sym::COLON) {
            items.push(InitializerItem::Member(self.take_name()));
            self.bump();
        } else if matches!(self.token.sym, sym::DOT | sym::L_BRACKET) {
            self.designators(items)?;
            self.eat(sym::ASSIGN);
        }
        Ok(())
    }

    pub(super) fn designators(&mut self, items: &mut Vec<InitializerItem>) -> Parsed {
        loop {
            if self.eat(sym::DOT) {
                items.push(InitializerItem::Member(self.identifier()?));
            } else if self.token.is(sym::L_BRACKET) {
                self.open(sym::L_BRACKET)?;
                items.push(match self.range()? {
                    (index, None) => InitializerItem::Index(index),
                    (_, Some(_)) => InitializerItem::Range,
                });
                self.close(sym::R_BRACKET)?;
            } else {
                return Ok(());
            }
        }
    }
}
