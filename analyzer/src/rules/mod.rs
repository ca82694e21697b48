//! The checks that change no type, each a pass over the typed tree.

mod jumps;
mod spaces;

use clbake_frontend::token::Dep;

use crate::{
    context::Context,
    finding::{Finding, Findings},
    typed::{Definition, Item, Program},
};

pub(crate) fn check(cx: Context<'_, '_>, program: &Program, findings: &mut Findings) {
    let mut rules = Rules {
        cx,
        program,
        findings,
    };
    for &item in &program.items {
        match item {
            _ if !rules.findings.is_listening() => break,
            Item::Variable(id) => rules.check_file_variable(&program.variables[id]),
            Item::Function(id) => {
                let function = &program.functions[id];
                rules.check_signature(function);
                if let Definition::Body(body) = function.definition {
                    rules.check_jumps(&program.bodies[body]);
                    rules.check_block_variables(function, &program.bodies[body]);
                }
            }
        }
    }
}

struct Rules<'c, 'a> {
    cx: Context<'c, 'a>,
    program: &'c Program,
    findings: &'c mut Findings,
}

impl Rules<'_, '_> {
    fn report(&mut self, finding: Finding, dep: Dep) {
        self.findings.report(&mut self.cx, finding, dep);
    }
}
