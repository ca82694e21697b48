//! Prints statements. A stack holds those that are open, so no chain of them is too long.

use std::fmt::Write;

use super::{Printed, Printer, Unprintable};
use crate::typed::{Body, ExprId, ForHeader, Item, Statement, StatementId, StatementKind};

impl Printer<'_, '_> {
    pub(super) fn body(&mut self, body: &Body) -> Printed {
        let mut open: Vec<(u32, &Statement)> = Vec::new();
        for (index, statement) in (0..).zip(&body.statements) {
            if let Some(&(
                outer,
                Statement {
                    kind: StatementKind::If(_),
                    ..
                },
            )) = open.last()
                && index > outer + 1
            {
                self.text += " else";
            }
            self.statement_start(statement)?;
            open.push((index, statement));
            while let Some((own, ended)) =
                open.pop_if(|(_, open)| open.next == StatementId(index + 1))
            {
                self.statement_end(ended, own == index)?;
            }
        }
        Ok(())
    }

    fn statement_start(&mut self, statement: &Statement) -> Printed {
        match &statement.kind {
            StatementKind::Declaration(items) if !items.is_empty() => {
                return items.iter().try_for_each(|&item| self.item(item));
            }
            StatementKind::For(header) => return self.for_header(header, statement.span.start),
            _ => self.start_line(statement.span.start),
        }
        match &statement.kind {
            StatementKind::Empty | StatementKind::Declaration(_) | StatementKind::For(_) => {
                self.text.push(';')
            }
            StatementKind::Expression(value) => self.between("", *value, ";")?,
            StatementKind::Block => {
                self.text.push('{');
                self.depth += 1;
            }
            StatementKind::If(condition) => self.between("if (", *condition, ")")?,
            StatementKind::While(condition) => self.between("while (", *condition, ")")?,
            StatementKind::Do(_) => self.text += "do",
            StatementKind::Switch(selector) => self.between("switch (", *selector, ")")?,
            StatementKind::Case(case) => {
                self.between("case (", case.first, ")")?;
                if let Some(last) = case.last {
                    self.between(" ... (", last, ")")?;
                }
                self.text.push(':');
            }
            StatementKind::Default => self.text += "default:",
            StatementKind::Label(name) => _ = write!(self.text, "{}:", self.cx.text(name.sym)),
            StatementKind::Goto(name) => _ = write!(self.text, "goto {};", self.cx.text(name.sym)),
            StatementKind::Break => self.text += "break;",
            StatementKind::Continue => self.text += "continue;",
            StatementKind::Return(value) if self.kernel_return(*value)? => {}
            StatementKind::Return(None) => self.text += "return;",
            StatementKind::Return(Some(value)) => self.between("return ", *value, ";")?,
            StatementKind::Unknown => return Err(Unprintable(statement.span)),
        }
        Ok(())
    }

    fn statement_end(&mut self, statement: &Statement, is_empty: bool) -> Printed {
        match &statement.kind {
            StatementKind::Block => {
                self.depth -= 1;
                self.start_line(statement.span.end - 1);
                self.text.push('}');
            }
            StatementKind::Do(condition) => self.between(" while (", *condition, ");")?,
            StatementKind::For(header) if self.declared_before_loop(header).is_some() => {
                self.text += " }"
            }
            StatementKind::Case(_) | StatementKind::Default | StatementKind::Label(_)
                if is_empty =>
            {
                self.text.push(';')
            }
            _ => {}
        }
        Ok(())
    }

    /// The header of a loop whose `for` is the token `at`.
    fn for_header(&mut self, header: &ForHeader, at: u32) -> Printed {
        if let Some(items) = self.declared_before_loop(header) {
            self.new_line();
            self.text.push('{');
            for &item in items {
                let Item::Variable(id) = item else { continue };
                self.variable(id)?;
                _ = write!(self.text, ";{} ", self.after_declaration(id));
            }
        }
        self.start_line(at);
        self.text += "for (";
        match &header.start {
            StatementKind::Declaration(items) if self.declared_before_loop(header).is_none() => {
                if let [Item::Variable(id)] = items[..] {
                    self.variable(id)?;
                }
            }
            StatementKind::Expression(start) => self.expression(*start)?,
            _ => {}
        }
        for part in [header.condition, header.step] {
            match part {
                Some(part) => self.between("; ", part, "")?,
                None => self.text.push(';'),
            }
        }
        self.text.push(')');
        Ok(())
    }

    fn between(&mut self, before: &str, expression: ExprId, after: &str) -> Printed {
        self.text += before;
        self.expression(expression)?;
        self.text += after;
        Ok(())
    }

    /// A loop's variables if they go into a block around it: several may differ in type, and a
    /// guarded copy may have a statement to add.
    fn declared_before_loop<'h>(&self, header: &'h ForHeader) -> Option<&'h [Item]> {
        let StatementKind::Declaration(items) = &header.start else {
            return None;
        };
        match items[..] {
            [] => None,
            [Item::Variable(id)] if self.after_declaration(id).is_empty() => None,
            _ => Some(items),
        }
    }
}
