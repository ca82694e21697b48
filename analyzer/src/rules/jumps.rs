//! `break`, `continue` and labels stand where they have a meaning (C99 6.8).

use std::collections::HashMap;

use clbake_frontend::value::Value;

use super::Rules;
use crate::{
    finding::Finding,
    tokens::Span,
    typed::{Body, Statement, StatementId, StatementKind},
};

/// The labels of one switch or one function so far, by what makes two of them the same.
type Labels = HashMap<i128, Span>;

/// The key of `default`, which no `case` can have.
const DEFAULT: i128 = i128::MAX;

impl Rules<'_, '_> {
    pub(super) fn check_jumps(&mut self, body: &Body) {
        // For each loop and each switch around the current statement, the statement after it.
        let (mut loops, mut switches) = (Vec::new(), Vec::new());
        let mut labels = Labels::new();
        for (index, statement) in (0..).zip(&body.statements) {
            while loops
                .pop_if(|next: &mut StatementId| next.0 <= index)
                .is_some()
            {}
            while switches
                .pop_if(|(next, ..): &mut (StatementId, _, Labels)| next.0 <= index)
                .is_some()
            {}
            let keyword = Span::of_token(statement.span.start);
            let finding = match (&statement.kind, switches.last_mut()) {
                (StatementKind::While(_) | StatementKind::Do(_) | StatementKind::For(_), _) => {
                    loops.push(statement.next);
                    None
                }
                (StatementKind::Switch(selector), _) => {
                    let scalar = self
                        .program
                        .types
                        .host_scalar(self.program.expressions[*selector].ty);
                    switches.push((statement.next, scalar, Labels::new()));
                    None
                }
                (StatementKind::Break, None) if loops.is_empty() => Some(Finding::new(
                    keyword,
                    "`break` is not inside a loop or a `switch`",
                )),
                (StatementKind::Continue, _) if loops.is_empty() => {
                    Some(Finding::new(keyword, "`continue` is not inside a loop"))
                }
                (StatementKind::Case(_) | StatementKind::Default, None) => {
                    Some(Finding::new(keyword, "this label is not inside a `switch`"))
                }
                (StatementKind::Case(case), Some((_, scalar, cases))) => {
                    let value = case
                        .value
                        .zip(*scalar)
                        .and_then(|(value, scalar)| value.convert(scalar))
                        .and_then(Value::integer);
                    let span = self.program.expressions[case.first].span;
                    value.and_then(|value| {
                        repeated(cases, value, span, &|| {
                            format!("this `switch` has two cases for {value}")
                        })
                    })
                }
                (StatementKind::Default, Some((.., cases))) => {
                    repeated(cases, DEFAULT, keyword, &|| {
                        "this `switch` has `default` twice".to_owned()
                    })
                }
                // GNU's `__label__` makes labels of one name in different blocks.
                (StatementKind::Unknown, _) => {
                    labels.clear();
                    None
                }
                (StatementKind::Label(name), _) => {
                    repeated(&mut labels, name.sym.0.into(), keyword, &|| {
                        format!(
                            "the label {} is defined twice",
                            self.cx.unit.quote(name.sym)
                        )
                    })
                }
                _ => None,
            };
            if let Some(finding) = finding.or_else(|| lone_declaration(body, index, statement)) {
                // A conditional anywhere in the function may open or close what is missing here.
                let dep = self
                    .findings
                    .dep_of(&self.cx, body.get(StatementId(0)).span);
                self.report(finding, dep);
            }
        }
    }
}

/// Adds a label, and says what is wrong if there is one like it.
fn repeated(
    labels: &mut Labels,
    key: i128,
    span: Span,
    message: &dyn Fn() -> String,
) -> Option<Finding> {
    let earlier = labels.insert(key, span)?;
    Some(Finding::new(span, message()).related(earlier, "the other is here"))
}

/// The mistake of a declaration that stands alone after `if` or in a loop.
fn lone_declaration(body: &Body, index: u32, statement: &Statement) -> Option<Finding> {
    use StatementKind::{Declaration, Do, For, If, While};
    if !matches!(statement.kind, If(_) | While(_) | Do(_) | For(_)) {
        return None;
    }
    let mut inside = body
        .inside(StatementId(index))
        .into_iter()
        .map(|id| body.get(id));
    let declaration = inside.find(|inner| matches!(inner.kind, Declaration(_)))?;
    Some(
        Finding::new(declaration.span, "a declaration cannot stand here alone")
            .help("put braces around it"),
    )
}
