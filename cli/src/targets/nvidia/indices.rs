//! Computes `int` indices into global memory in 64 bits, so that loops step pointers along.
//!
//! Signed arithmetic does not overflow, so `(long)(a * b + c)` is `(long)a * b + c`. LLVM forgets
//! that when it reorders a sum, and then multiplies and extends each index in every iteration. So
//! this runs before the optimiser, where each variable is still in memory: one that is assigned once
//! gets a 64-bit twin.

use std::collections::{BTreeMap, BTreeSet};

use crate::targets::ir::{Function, words};

/// How many operations and variables deep an index is followed.
const MAX_DEPTH: u32 = 64;

pub(super) fn widen(function: &mut Function) {
    // A helper may be called from a loop. Code that runs once is faster in 32 bits.
    let runs_once = function.is_kernel() || function.is_kernel_body();
    let body = std::mem::take(&mut function.body);
    let mut widener = Widener::new(&body);
    let loops = widener.loops();
    let mut lines = body.clone();
    for (index, line) in lines.iter_mut().enumerate() {
        let is_in_loop = || {
            loops
                .iter()
                .any(|&(start, end)| start < index && index < end)
        };
        if let Some(narrow) = widener
            .narrow_index(index)
            .filter(|_| !runs_once || is_in_loop())
        {
            line.truncate(line.rfind(' ').unwrap_or_default());
            *line += &format!(" {}", widener.wide(narrow, 0));
        }
    }
    for (index, line) in lines.into_iter().enumerate() {
        function
            .body
            .extend(widener.added.remove(&index).unwrap_or_default());
        function.body.push(line);
    }
}

struct Widener<'a> {
    lines: Vec<Vec<&'a str>>,
    /// The line that defines each value.
    definitions: BTreeMap<&'a str, usize>,
    /// The line that assigns each `int` variable that is otherwise only read.
    assignments: BTreeMap<&'a str, usize>,
    /// The values and variables that have a twin.
    widened: BTreeSet<&'a str>,
    /// New lines, by the line that they go before.
    added: BTreeMap<usize, Vec<String>>,
}

impl<'a> Widener<'a> {
    fn new(body: &'a [String]) -> Self {
        let lines = Vec::from_iter(body.iter().map(|line| words(line)));
        let (mut definitions, mut assignments) = (BTreeMap::new(), BTreeMap::new());
        let (mut variables, mut otherwise_used) = (BTreeSet::new(), BTreeSet::new());
        for (index, line) in lines.iter().enumerate() {
            if let [name, "=", ..] = line[..] {
                definitions.insert(name, index);
            }
            match line[..] {
                [name, "=", "alloca", "i32", "align", _] => _ = variables.insert(name),
                [_, "=", "load", "i32", "ptr", ..] => {}
                ["store", "i32", _, "ptr", variable, ..] if !assignments.contains_key(variable) => {
                    assignments.insert(variable, index);
                }
                _ if body[index].contains("@llvm.lifetime.") => {}
                _ => otherwise_used.extend(line.iter().map(|word| word.trim_end_matches(')'))),
            }
        }
        assignments.retain(|name, _| variables.contains(name) && !otherwise_used.contains(name));
        Self {
            lines,
            definitions,
            assignments,
            widened: BTreeSet::new(),
            added: BTreeMap::new(),
        }
    }

    /// The first and the last line of each loop.
    fn loops(&self) -> Vec<(usize, usize)> {
        let (mut labels, mut loops) = (BTreeMap::new(), Vec::new());
        for (index, line) in self.lines.iter().enumerate() {
            match line[..] {
                ["br", ..] => {
                    let targets = line.iter().filter_map(|word| word.strip_prefix('%'));
                    loops.extend(targets.filter_map(|label| Some((*labels.get(label)?, index))));
                }
                [first, ..] => labels.extend(first.strip_suffix(':').map(|label| (label, index))),
                [] => {}
            }
        }
        loops
    }

    /// The `int` whose extension a line adds to a pointer into global memory.
    fn narrow_index(&self, index: usize) -> Option<&'a str> {
        let line = &self.lines[index];
        let [_, "=", "getelementptr", .., "i64", extended] = line[..] else {
            return None;
        };
        match self.lines[*self.definitions.get(extended)?][..] {
            [_, "=", "sext", "i32", narrow, "to", "i64"] if line.contains(&"addrspace(1)") => {
                Some(narrow)
            }
            _ => None,
        }
    }

    /// The twin of `value`, which is defined right after it.
    fn wide(&mut self, value: &'a str, depth: u32) -> String {
        let Some(name) = value.strip_prefix('%') else {
            return value.into();
        };
        let twin = format!("%wide.{name}");
        if !self.widened.insert(value) {
            return twin;
        }
        // A parameter has no definition.
        let definition = self.definitions.get(value).copied();
        let followed = definition.filter(|_| depth < MAX_DEPTH);
        let instruction = match *followed.map_or(&[][..], |index| &self.lines[index]) {
            [
                _,
                "=",
                operation @ ("add" | "sub" | "mul"),
                "nsw",
                "i32",
                a,
                b,
            ] => {
                let (a, b) = (self.wide(a, depth + 1), self.wide(b, depth + 1));
                format!("{operation} nsw i64 {a}, {b}")
            }
            [_, "=", "load", "i32", "ptr", variable, ..]
                if self.assignments.contains_key(variable) =>
            {
                format!("load i64, ptr {}", self.wide_variable(variable, depth + 1))
            }
            _ => format!("sext i32 {value} to i64"),
        };
        self.add_after(definition, format!("{twin} = {instruction}"));
        twin
    }

    fn wide_variable(&mut self, variable: &'a str, depth: u32) -> String {
        let twin = variable.replacen('%', "%wide.", 1);
        if self.widened.insert(variable) {
            self.add_after(None, format!("{twin} = alloca i64"));
            let assignment = self.assignments[variable];
            let value = self.wide(self.lines[assignment][2], depth);
            self.add_after(Some(assignment), format!("store i64 {value}, ptr {twin}"));
        }
        twin
    }

    /// Adds `instruction` after a line, or else at the start. Nothing may stand before a `phi`.
    fn add_after(&mut self, line: Option<usize>, instruction: String) {
        let next = line.map_or(0, |line| line + 1);
        let phis = self.lines[next..].iter();
        let phis = phis.take_while(|line| line.get(2) == Some(&"phi")).count();
        (self.added.entry(next + phis).or_default()).push(format!("  {instruction}"));
    }
}
