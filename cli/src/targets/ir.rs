//! LLVM IR as clang prints it, read just far enough to edit whole functions.
//!
//! Text is the one form that needs neither LLVM's libraries nor tools beside clang. What is edited
//! here goes back to clang, which verifies it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use anyhow::{Result, bail};

/// What can follow the name of a value.
const ENDS_VALUE: [char; 3] = [' ', ',', ')'];

/// One module.
#[derive(Clone)]
pub(super) struct Module {
    /// The lines before the first function: types and variables.
    pub head: Vec<String>,
    pub functions: Vec<Function>,
    /// The other lines: declarations, attributes and metadata.
    tail: Vec<String>,
}

/// A function with a body.
#[derive(Clone)]
pub(super) struct Function {
    pub name: String,
    /// The line that starts with `define`.
    pub header: String,
    pub body: Vec<String>,
}

impl Module {
    pub fn parse(text: &str) -> Self {
        let (mut head, mut functions, mut tail) = (Vec::new(), Vec::new(), Vec::new());
        let mut lines = text.lines().filter(|line| !line.starts_with(';'));
        while let Some(line) = lines.next() {
            if line.starts_with("define ") {
                let body = lines.by_ref().take_while(|line| *line != "}");
                functions.push(Function {
                    name: symbols(line).next().unwrap_or_default().to_owned(),
                    header: line.to_owned(),
                    body: body.map(str::to_owned).collect(),
                });
            } else if functions.is_empty() {
                head.push(line.to_owned());
            } else {
                tail.push(line.to_owned());
            }
        }
        Self {
            head,
            functions,
            tail,
        }
    }

    pub fn kernels(&self) -> impl Iterator<Item = &Function> {
        self.functions
            .iter()
            .filter(|function| function.is_kernel())
    }

    fn lines(&self) -> impl Iterator<Item = &str> {
        self.head.iter().chain(&self.tail).map(String::as_str)
    }

    /// The functions and variables that are declared and not defined, but for LLVM's own.
    pub fn undefined(&self) -> BTreeSet<String> {
        let is_declaration = |line: &&str| {
            line.starts_with("declare ")
                || line.starts_with('@') && line.split(' ').nth(2) == Some("external")
        };
        let names = self
            .lines()
            .filter(is_declaration)
            .filter_map(|line| symbols(line).next());
        names
            .filter(|name| !name.starts_with("llvm."))
            .map(str::to_owned)
            .collect()
    }

    /// Removes every function that needs one of `missing`, and gives the kernels among them, each
    /// with the source name of a symbol that it needs.
    ///
    /// # Errors
    /// No kernel is left. `reason` turns the symbol's name into a sentence.
    pub fn remove_users(
        &mut self,
        missing: &BTreeSet<String>,
        reason: impl Fn(&str) -> String,
    ) -> Result<Vec<(String, String)>> {
        let mut needs: BTreeMap<String, &str> = missing
            .iter()
            .map(|name| (name.clone(), name.as_str()))
            .collect();
        let mut refused = Vec::new();
        loop {
            let before = self.functions.len();
            self.functions.retain(|function| {
                let mut used = function.body.iter().flat_map(|line| symbols(line));
                let Some(&need) = used.find_map(|name| needs.get(name)) else {
                    return true;
                };
                needs.insert(function.name.clone(), need);
                if function.is_kernel() {
                    refused.push((function.name.clone(), reason(source_name(need))));
                }
                false
            });
            if self.functions.len() == before {
                break;
            }
        }
        refused.sort();
        if self.kernels().next().is_none() && !refused.is_empty() {
            let list = refused
                .iter()
                .map(|(kernel, why)| format!("\n  `{kernel}`: {why}"));
            bail!(
                "no kernel of the program can be baked this way:{}",
                list.collect::<String>()
            );
        }
        for lines in [&mut self.head, &mut self.tail] {
            let is_gone = |line: &str| {
                symbols(line)
                    .next()
                    .is_some_and(|name| needs.contains_key(name))
            };
            lines.retain(|line| line.starts_with('!') || !is_gone(line));
            // Other nodes refer to these by number, so they stay.
            for line in lines.iter_mut().filter(|line| is_gone(line)) {
                let number = line.split(' ').next().unwrap_or_default();
                *line = format!("{number} = !{{null}}");
            }
        }
        Ok(refused)
    }

    /// The operands of a function's metadata such as `reqd_work_group_size`, without their types.
    pub fn metadata(&self, function: &Function, kind: &str) -> Vec<&str> {
        let words = function.header.split(' ');
        let number = words
            .skip_while(|word| word.strip_prefix('!') != Some(kind))
            .nth(1);
        let operands = number.and_then(|number| {
            let mut nodes = self.lines().filter_map(|line| line.strip_prefix(number));
            nodes.find_map(|rest| rest.strip_prefix(" = !{")?.strip_suffix('}'))
        });
        match operands {
            None => Vec::new(),
            // A string holds no bare quote, but may hold a comma.
            Some(list) if list.starts_with("!\"") => list.split('"').skip(1).step_by(2).collect(),
            Some(list) => list
                .split(", ")
                .filter_map(|item| item.split(' ').nth(1))
                .collect(),
        }
    }

    /// Adds a node with these operands to the named metadata `list`.
    pub fn add_metadata(&mut self, list: &str, operands: &str) {
        let numbers = self
            .lines()
            .filter_map(|line| line.strip_prefix('!')?.split(' ').next()?.parse().ok());
        let number = numbers.max().map_or(0, |last: usize| last + 1);
        self.tail.push(format!("!{list} = !{{!{number}}}"));
        self.tail.push(format!("!{number} = !{{{operands}}}"));
    }

    /// Adds a declaration, unless the module has one of that name.
    pub fn declare(&mut self, declaration: String) {
        let name = symbols(&declaration).next();
        if !self.lines().any(|line| symbols(line).next() == name) {
            self.tail.push(declaration);
        }
    }

    /// Gives each function the attributes that `choose` makes of its present ones.
    pub fn replace_attributes(&mut self, choose: impl Fn(&Function, &str) -> String) {
        let groups: BTreeMap<_, _> = (self.tail.iter())
            .filter_map(|line| line.strip_prefix("attributes ")?.split_once(" = "))
            .collect();
        for function in &mut self.functions {
            let group = function
                .header
                .split(' ')
                .find_map(|word| groups.get_key_value(word));
            if let Some((number, present)) = group {
                let chosen = format!(" {} ", choose(function, present));
                function.header = function.header.replacen(&format!(" {number} "), &chosen, 1);
            }
        }
    }

    /// Makes all functions but the kernels private to the module. This also gives a body to a C99
    /// `inline` function, which drivers accept without an `extern` declaration.
    pub fn hide_helpers(&mut self) {
        const LINKAGE: [&str; 8] = [
            "define",
            "available_externally",
            "linkonce_odr",
            "weak",
            "internal",
            "private",
            "hidden",
            "dso_local",
        ];
        for function in self
            .functions
            .iter_mut()
            .filter(|function| !function.is_kernel())
        {
            let rest = function
                .header
                .split(' ')
                .skip_while(|word| LINKAGE.contains(word));
            function.header = format!("define internal {}", rest.collect::<Vec<_>>().join(" "));
        }
    }
}

impl Function {
    pub fn is_kernel(&self) -> bool {
        self.header.contains(" !kernel_arg_addr_space ") && !self.is_kernel_body()
    }

    /// Whether this is the helper in which recent releases of clang put a kernel's body. It has
    /// the kernel's metadata.
    pub fn is_kernel_body(&self) -> bool {
        self.name.starts_with("__clang_ocl_")
    }

    /// Whether all that is done with `pointer`, and with pointers made from it, is to load.
    pub fn only_reads(&self, pointer: &str) -> bool {
        let mut pointers = vec![pointer];
        for line in &self.body {
            let words: Vec<_> = line
                .split(ENDS_VALUE)
                .filter(|word| !word.is_empty())
                .collect();
            match words[..] {
                _ if !words.iter().any(|word| pointers.contains(word)) => {}
                [_, "=", "load", ..] => {}
                [derived, "=", "getelementptr" | "bitcast", ..] => pointers.push(derived),
                _ => return false,
            }
        }
        true
    }

    /// Replaces the uses of the value `old`.
    pub fn rename(&mut self, old: &str, new: &str) {
        for line in &mut self.body {
            let words = line.split_inclusive(ENDS_VALUE);
            *line = words
                .map(|word| match word.trim_end_matches(ENDS_VALUE) == old {
                    true => word.replacen(old, new, 1),
                    false => word.to_owned(),
                })
                .collect();
        }
    }
}

/// A call with a result, as the front end writes it.
pub(super) struct Call<'a> {
    pub result: &'a str,
    pub callee: &'a str,
    /// The type and the value of each.
    pub arguments: Vec<(&'a str, &'a str)>,
}

impl<'a> Call<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (result, rest) = line.trim_start().split_once(" = call ")?;
        let (callee, rest) = rest.split_once(" @")?.1.split_once('(')?;
        let mut depth = 0;
        let is_separator = |c: char| {
            depth += i32::from("(<[{".contains(c)) - i32::from(")>]}".contains(c));
            c == ',' && depth == 0
        };
        let read = |argument: &'a str| {
            let (ty, value) = argument.trim_start().split_once(" noundef ")?;
            // `-cl-finite-math-only` adds this attribute from clang 17 on.
            match value.strip_prefix("nofpclass(") {
                Some(rest) => Some((ty, rest.split_once(") ")?.1)),
                None => Some((ty, value)),
            }
        };
        let arguments = rest.rsplit_once(')')?.0.split(is_separator);
        Some(Self {
            result,
            callee,
            arguments: arguments.map(read).collect::<Option<_>>()?,
        })
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.head.join("\n"))?;
        for Function { header, body, .. } in &self.functions {
            writeln!(f, "{header}\n{}\n}}", body.join("\n"))?;
        }
        writeln!(f, "{}", self.tail.join("\n"))
    }
}

/// The operands and keywords of an instruction.
pub(super) fn words(line: &str) -> Vec<&str> {
    let words = line.split([' ', ',']);
    words.filter(|word| !word.is_empty()).collect()
}

/// The global names on a line. An `@` inside a string starts none.
fn symbols(line: &str) -> impl Iterator<Item = &str> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_.$-".contains(c);
    let mut rest = line;
    std::iter::from_fn(move || {
        loop {
            let start = rest.find(['@', '"'])?;
            let (is_symbol, after) = (rest[start..].starts_with('@'), &rest[start + 1..]);
            let found;
            (found, rest) = match after.strip_prefix('"') {
                _ if !is_symbol => after.split_once('"')?,
                Some(quoted) => quoted.split_once('"')?,
                None => after.split_at(after.find(|c| !is_part(c)).unwrap_or(after.len())),
            };
            if is_symbol {
                return Some(found);
            }
        }
    })
}

/// `sin` for `_Z3sinf`.
fn source_name(symbol: &str) -> &str {
    let unmangled = symbol.strip_prefix("_Z").and_then(|mangled| {
        let name = mangled.trim_start_matches(|c: char| c.is_ascii_digit());
        name.get(..mangled[..mangled.len() - name.len()].parse().ok()?)
    });
    unmangled.unwrap_or(symbol)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = r#"@text = constant [5 x i8] c"@lost"
define void @helper() #0 {
  call void @_Z4lostf()
}
declare void @_Z4lostf()
declare void @llvm.trap()
define void @a() #0 !kernel_arg_addr_space !1 {
  call void @helper()
}
define void @b() #0 !kernel_arg_addr_space !1 !kernel_arg_type !2 !reqd_work_group_size !21 {
  call void asm "@helper bra done;", ""(ptr @text)
}
attributes #0 = { noinline }
!0 = !{ptr @a, !"kernel", i32 1}
!21 = !{i32 8, i32 4, i32 1}
!2 = !{!"image2d_t", !"T<a, b>"}
"#;

    #[test]
    fn only_kernels_that_reach_a_missing_function_go() {
        let mut module = Module::parse(TEXT);
        let refused = module
            .remove_users(&module.undefined(), str::to_owned)
            .unwrap();
        assert_eq!(refused, [("a".to_owned(), "lost".to_owned())]);
        assert_eq!(module.functions.len(), 1);
        assert!(module.undefined().is_empty());
        assert!(module.to_string().contains("\n!0 = !{null}\n"));
    }

    #[test]
    fn metadata_is_found_by_its_whole_number() {
        let module = Module::parse(TEXT);
        let kernel = &module.functions[2];
        assert_eq!(
            module.metadata(kernel, "reqd_work_group_size"),
            ["8", "4", "1"]
        );
        assert_eq!(
            module.metadata(kernel, "kernel_arg_type"),
            ["image2d_t", "T<a, b>"]
        );
        assert!(module.metadata(kernel, "kernel_arg").is_empty());
    }
}
