//! Works round two ways in which LLVM 15 mishandles padding for NVIDIA's GPUs, with no error.
//!
//! - In a variable's initial value it leaves out the fourth lane of a vector of three, which shifts
//!   all that follows.
//! - It passes and returns a union as the one member that the type in IR is made of, field by
//!   field. What another member holds in the padding of that one is lost.
//!
//! Pointers have no types, so a type can be exchanged for any other of the same size and alignment.

use std::collections::BTreeMap;

use crate::targets::ir::Module;

/// Widens the vectors of three in variables, and makes an array of each union's padded member.
pub(super) fn fill(module: &mut Module) {
    let lines = std::mem::take(&mut module.head);
    let definitions = lines.iter().filter_map(|line| line.split_once(" = type "));
    let types = Types(definitions.collect());
    let changes: BTreeMap<_, _> = (types.0.keys())
        .filter_map(|name| Some((*name, types.padded_member(name)?)))
        .collect();
    for line in &lines {
        if let Some((name, _)) = line.split_once(" = type ") {
            module.head.push(match changes.get(name) {
                Some((member, array)) => {
                    line.replacen(&format!("{{ {member}"), &format!("{{ {array}"), 1)
                }
                None => line.clone(),
            });
        }
        module.head.push(match line.starts_with(['%', '@']) {
            true => for_variables(line),
            false => line.clone(),
        });
    }
    // clang takes a returned union apart, and stores the member on the next line.
    for body in module
        .functions
        .iter_mut()
        .map(|function| &mut function.body)
    {
        for index in 1..body.len() {
            let words: Vec<_> = body[index - 1].split_whitespace().collect();
            if let [_, "=", "extractvalue", name, _, "0"] = words[..]
                && let Some((member, array)) = changes.get(name)
            {
                body[index] = body[index].replacen(member, array, 1);
            }
        }
    }
}

/// A variable, or the definition of a type, in the types that variables have to themselves: their
/// initial values name the members of unions.
fn for_variables(line: &str) -> String {
    let mut parts: Vec<_> = line.split('"').map(str::to_owned).collect();
    for index in (0..parts.len()).step_by(2) {
        let is_name_quoted = parts[index].ends_with('%');
        let end = parts[index].len() - usize::from(is_name_quoted);
        let (unquoted, sigil) = parts[index].split_at(end);
        parts[index] = widen(&unquoted.replace('%', "%initial.")) + sigil;
        if let Some(name) = parts.get_mut(index + 1).filter(|_| is_name_quoted) {
            name.insert_str(0, "initial.");
        }
    }
    parts.join("\"")
}

fn widen(text: &str) -> String {
    let widen_one = |rest: &str| {
        let (element, after) = rest.split_once('>')?;
        let (lanes, after) = after.strip_prefix(" <")?.split_once('>')?;
        Some(format!(
            "{element}> <{lanes}, {element} zeroinitializer>{after}"
        ))
    };
    let mut pieces = text.split("<3 x ");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, rest| {
        text + "<4 x " + &widen_one(rest).unwrap_or(rest.to_owned())
    })
}

/// The definitions of the named types.
struct Types<'a>(BTreeMap<&'a str, &'a str>);

#[derive(Debug, Clone, Copy, PartialEq)]
struct Layout {
    size: u64,
    align: u64,
    /// The bytes that are no padding.
    used: u64,
}

impl<'a> Types<'a> {
    /// The type of the first field of a union, if that has padding, and the array to replace it.
    fn padded_member(&self, name: &str) -> Option<(&'a str, String)> {
        let is_union = name.trim_start_matches(['%', '"']).starts_with("union.");
        let fields = self.0.get(name).filter(|_| is_union)?.split_once("{ ")?.1;
        let mut rest = fields;
        let layout = self
            .layout(&mut rest)
            .filter(|layout| layout.used < layout.size)?;
        Some((&fields[..fields.len() - rest.len()], layout.array()))
    }

    /// Reads the type that `text` starts with.
    fn layout(&self, text: &mut &str) -> Option<Layout> {
        if skip(text, "<{") {
            return self.fields(text, "}>", 1);
        }
        if skip(text, "{") {
            return self.fields(text, "}", u64::MAX);
        }
        if skip(text, "[") {
            return self.elements(text, "]");
        }
        if skip(text, "<") {
            let Layout { size, used, .. } = self.elements(text, ">")?;
            return Some(Layout {
                used,
                ..Layout::scalar(size.next_power_of_two())
            });
        }
        let word;
        (word, *text) = text.split_at(text.find([',', ' ', ']', '>']).unwrap_or(text.len()));
        Some(Layout::scalar(match word {
            "half" => 2,
            "float" => 4,
            "double" => 8,
            "ptr" => {
                if skip(text, "addrspace(") {
                    *text = text.split_once(')')?.1;
                }
                8
            }
            _ if word.starts_with('%') => return self.layout(&mut &**self.0.get(word)?),
            _ => word.strip_prefix('i')?.parse::<u64>().ok()?.div_ceil(8),
        }))
    }

    fn elements(&self, text: &mut &str, end: &str) -> Option<Layout> {
        let count;
        (count, *text) = text.split_once(" x ")?;
        let (count, element) = (count.parse::<u64>().ok()?, self.layout(text)?);
        skip(text, end).then_some(Layout {
            size: element.size.checked_mul(count)?,
            align: element.align,
            used: element.used.checked_mul(count)?,
        })
    }

    fn fields(&self, text: &mut &str, end: &str, most_align: u64) -> Option<Layout> {
        let mut whole = Layout {
            size: 0,
            align: 1,
            used: 0,
        };
        while !skip(text, end) {
            skip(text, ",");
            let field = self.layout(text)?;
            let align = field.align.min(most_align);
            whole.size = whole.size.next_multiple_of(align) + field.size;
            whole.align = whole.align.max(align);
            whole.used += field.used;
        }
        whole.size = whole.size.next_multiple_of(whole.align);
        Some(whole)
    }
}

impl Layout {
    fn scalar(size: u64) -> Self {
        Self {
            size,
            align: size,
            used: size,
        }
    }

    /// A type of this size and alignment that has no padding.
    fn array(self) -> String {
        let element = match self.align {
            ..=8 => format!("i{}", self.align * 8),
            _ => format!("<{} x i32>", self.align / 4),
        };
        format!("[{} x {element}]", self.size / self.align)
    }
}

/// Passes over blanks, and then over `token` if it comes next.
fn skip(text: &mut &str, token: &str) -> bool {
    *text = text.trim_start();
    text.strip_prefix(token).map(|rest| *text = rest).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_in_variables_stay_as_they_are() {
        assert_eq!(
            for_variables(
                r#"@a = %"struct.\C3" { <3 x i8> <i8 1, i8 2, i8 3>, %union.U undef, [7 x i8] c"<3 x %s" }"#
            ),
            r#"@a = %"initial.struct.\C3" { <4 x i8> <i8 1, i8 2, i8 3, i8 zeroinitializer>, %initial.union.U undef, [7 x i8] c"<3 x %s" }"#
        );
    }

    #[test]
    fn layouts_are_those_of_c() {
        let types = Types([("%struct.S", "{ i8, <4 x i32>, [5 x i16] }")].into());
        for (text, size, align, used) in [
            ("%struct.S", 48, 16, 27),
            ("{ <3 x float> }", 16, 16, 12),
            ("<{ i8, i64, %struct.S }>", 57, 1, 36),
            ("{ [2 x { ptr addrspace(1), half }], double }", 40, 8, 28),
            ("{}", 0, 1, 0),
        ] {
            let expected = Layout { size, align, used };
            assert_eq!(types.layout(&mut &*text), Some(expected), "{text}");
        }
    }
}
