//! Random kernels that are made of what the analysis follows, and that always end.

use fastrand::Rng;

use crate::{judge::Case, pick};

const HEAD: &str = "\
typedef struct { int count; ushort step; int2 at; } Shape;
typedef struct { int tag; int row[3]; } Item;
constant int TABLE[6] = { 0, 3, 1, 4, 2, 5 };
int fetch(global const int *from, int at, int most) { return at >= 0 && at < most ? from[at] : 0; }
void bump(int *value, int by) { *value += by; }
uint wrap(uint at, uint most) { if (at >= most) return at - most; return at; }
void put(global int *to, long at, int value) { to[at] = value; }
kernel void k(global int *out, global const int *in, global float *real, global Item *items,
              local int *scratch, int n, uint m, long wide, uchar small, Shape shape) {
local int tile[4][8];
int own[5] = { 1, 0, 4, 2, 3 }, sum = 0;
";

#[rustfmt::skip]
const LEAVES: &[&str] = &[
    "get_global_id(0)", "get_global_id(0)", "(int)get_global_id(0)", "(int)get_local_id(0)", "(uint)get_local_id(0)",
    "get_group_id(0)", "(int)get_global_id(1)", "get_local_size(0)", "(int)get_global_size(0)", "get_num_groups(0)",
    "get_global_offset(0)", "n", "n", "m", "wide", "small", "shape.count", "shape.step", "shape.at.y",
    "0", "1", "2", "3", "4u", "7",
];
const TYPES: &[&str] = &[
    "int", "int", "int", "uint", "uint", "size_t", "long", "uchar", "short", "char",
];

/// In a form, `$` is any integer and `#` a plain one; `?` is a condition.
#[rustfmt::skip]
const INTEGERS: &[&str] = &[
    "$ + #", "$ + #", "$ + #", "$ - #", "# - $", "# * #", "# * # + #", "$ * 2", "-$", "~$", "$ / 2", "$ / 3", "$ % 4", "$ % 5",
    "$ >> 1", "$ << 1", "1 << (# & 3)", "$ >> (# & 3)", "$ & 7", "$ & ~3", "$ & #", "$ & (# - 1)", "$ | 1", "$ ^ #", "$ | #",
    "$ / ((uchar)# + 1)", "$ % ((uchar)# + 1)",
    "min((int)$, (int)#)", "max((int)$, (int)#)", "min((uint)$, (uint)#)", "clamp((int)$, 0, 3)", "(int)abs((short)$)",
    "max(0, min((int)$, n - 1))", "mul24((uchar)#, 3)", "popcount((uint)$)", "select((int)#, (int)#, (int)#)",
    "(uint)$", "(int)$", "(uchar)$", "(char)$", "(long)$", "convert_uchar_sat($)", "((int2)($, #) + 1).x",
    "?", "? @ $ : #", "in[$]", "TABLE[$]", "own[$]", "out[#]", "fetch(in, $, #)", "wrap($, #)", "items[#].tag",
];
/// Those whose result is not defined for all operands.
#[rustfmt::skip]
const UNDEFINED: &[&str] = &[
    "$ / #", "$ % #", "clamp((int)$, (int)#, (int)#)", "abs((int)$)", "mad24((int)#, (int)#, (int)#)", "(int)real[#]",
    "scratch[#]", "tile[1][#]", "((int2)(#, #) / (int2)(#, 2)).x",
];
#[rustfmt::skip]
const CONDITIONS: &[&str] = &[
    "$ < #", "$ < #", "# < #", "# < #", "# <= #", "# > #", "# >= #", "# == #", "# != #", "# >= 0 && # < #", "# < # || # > #",
    "!(# < #)", "#", "(# < #) & (# > 0)", "out != 0", "# < 4", "(uint)# < 5",
];
#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    "out[$] = #;", "out[$] = #;", "out[#] = #;", "out[#] += in[#];", "sum += in[$];", "sum ^= in[#];", "*(out + # - #) = 1;", "out[#]++;",
    "real[$] += real[0] * 0.3f;", "real[#] -= 1.1f * fetch(in, #, 2);", "scratch[$] = #;", "tile[#][$] = #;", "own[$] = #;",
    "own[# & 3] += #;", "items[#].row[$] = #;", "items[$] = items[0];", "atomic_add(out + $, 1);", "atomic_inc(&scratch[#]);",
    "vstore2((int2)(#), $, out);", "sum += vload3(#, in + #).z;", "((global char *)out)[$] = 1;", "((global int2 *)out)[#].y = #;",
    "*(global int *)((global char *)out + # * 2) = 3;", "put(out + #, $, #);", "put(? @ out : (global int *)items, #, 5);",
    "sum += (? @ in : out + 1)[#];", "{ int *p = own + #; p[#] = 2; }", "{ local int *p = tile[1]; p[$] = 2; }",
    "{ int4 v = #; v[# & 3] = 1; sum += v.y; }", "{ float whole; real[0] = fract(real[0], ? @ &whole : &whole + 1); }",
    "{ uint first = out[0]; for (int i = 0; i < 2; i++) { real[out[0] - first] = 1; out[0] = #; } }",
    "if ((uchar)(# - 5) > 100) real[12] = 1;", "real[(char)(# + 126) / 16] = 1;", "if ((uint)# - 3u > 20) real[9] = 1;",
    "if (?) return;", "barrier(CLK_LOCAL_MEM_FENCE);",
];
/// With `%` for the variable.
#[rustfmt::skip]
const ASSIGNMENTS: &[&str] = &[
    "% = $;", "% += #;", "% -= #;", "%++;", "--%;", "% *= 2;", "% /= 2;", "% >>= 1;", "% &= 3;", "out[%++] = 1;",
    "if (% >= #) % = # - 1;", "if (% < 0) % = 0;", "{ int held = %; bump(&held, #); % = held; }",
];
#[rustfmt::skip]
const LOOPS: &[&str] = &[
    "% = 0; % < #; %++", "% = 0; % < #; %++", "% = #; % < #; % += #", "% = #; % <= #; % += 2", "% = #; % > 0; %--",
    "% = # - 1; % >= 0; %--", "% = 1; % < #; % *= 2", "% = #; % > 0; % >>= 1", "% = 0; % != #; %++", "% = 0; % < 4; %++",
    "% = in[#]; % < in[#]; %++", "% = #; % + # < #; % += get_local_size(0)",
];

#[rustfmt::skip]
const SHORT_LOOPS: &[&str] = &[
    "% = 0; % < 3; %++", "% = 0; % < min(n, 9); %++", "% = # & 3; % <= (# & 7); % += 2", "% = min(n, 9); % > 0; %--",
    "% = 1; % < (small & 15); % *= 2", "% = get_local_size(0) / 2; % > 0; % >>= 1", "% = get_local_id(0); % < 9; % += get_local_size(0)",
];

struct Generator<'a> {
    rng: &'a mut Rng,
    text: String,
    /// The variables in scope.
    variables: Vec<String>,
    names: usize,
    loops: usize,
    is_defined: bool,
}

pub fn case(rng: &mut Rng) -> Case {
    let mut generator = Generator {
        is_defined: rng.u8(..4) > 0,
        rng,
        text: HEAD.to_owned(),
        variables: Vec::new(),
        names: 0,
        loops: 0,
    };
    generator.block(3);
    Case {
        path: "case.cl".to_owned(),
        source: generator.text + "if (sum == 3) real[0] = 1;\n}\n",
        options: String::new(),
        has_endless_loops: false,
        is_defined: generator.is_defined,
    }
}

impl Generator<'_> {
    /// `form` with its placeholders filled in. `@` stands for a question mark.
    fn fill(&mut self, form: &str, depth: usize) -> String {
        let mut text = String::new();
        for character in form.chars() {
            match character {
                '$' if depth > 0 && self.rng.u8(..3) > 0 => {
                    let is_undefined = !self.is_defined && self.rng.u8(..4) == 0;
                    let form = pick(self.rng, if is_undefined { UNDEFINED } else { INTEGERS });
                    text += &format!("({})", self.fill(form, depth - 1));
                }
                // Mostly the latest variable, so that tests and accesses are about the same.
                '$' | '#' => match self
                    .variables
                    .len()
                    .checked_sub(pick(self.rng, &[1, 1, 1, 2, 3, 99, 99, 99]))
                {
                    Some(index) => text += &self.variables[index],
                    None => text += pick(self.rng, LEAVES),
                },
                '?' => {
                    let form = pick(self.rng, CONDITIONS);
                    text += &format!("({})", self.fill(form, depth.saturating_sub(1)));
                }
                '@' => text.push('?'),
                _ => text.push(character),
            }
        }
        text
    }

    fn line(&mut self, form: &str) {
        let line = self.fill(form, 2);
        self.text += &(line + "\n");
    }

    fn new_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn block(&mut self, depth: usize) {
        let outer = self.variables.len();
        if self.rng.bool() {
            self.declare();
        }
        for _ in 0..self.rng.usize(1..=depth.max(1)) {
            self.statement(depth);
        }
        self.variables.truncate(outer);
    }

    fn declare(&mut self) {
        let (ty, name) = (pick(self.rng, TYPES), self.new_name());
        let is_unset = !self.is_defined && self.rng.u8(..8) == 0;
        let value = if is_unset {
            format!("; if (?) {name}")
        } else {
            String::new()
        };
        self.line(&format!("{ty} {name}{value} = $;"));
        self.variables.push(name);
    }

    fn statement(&mut self, depth: usize) {
        match (
            self.rng.usize(..if depth == 0 { 7 } else { 13 }),
            self.variables.len(),
        ) {
            (0, count @ 1..) => {
                let name = &self.variables[self.rng.usize(..count)];
                let form = pick(self.rng, ASSIGNMENTS).replace('%', name);
                self.line(&form);
            }
            (1, _) if self.loops > 0 => {
                let jump = pick(self.rng, &["if (?) break;", "if (?) continue;"]);
                self.line(jump);
            }
            (..7, _) => {
                let form = pick(self.rng, STATEMENTS);
                self.line(form);
            }
            (7..10, _) => {
                self.line("if (?) {");
                self.block(depth - 1);
                if self.rng.u8(..3) == 0 {
                    self.line("} else {");
                    self.block(depth - 1);
                }
                self.line("}");
            }
            (10, _) if self.rng.bool() => {
                self.line("switch ($) { case 1: {");
                self.block(depth - 1);
                let next = pick(self.rng, &["} break; default: {", "} case 2: {"]);
                self.line(next);
                self.block(depth - 1);
                self.line("} }");
            }
            (11, _) => self.count(depth),
            _ => self.repeat(depth),
        }
    }

    /// A short loop that only its own condition ends.
    fn count(&mut self, depth: usize) {
        let (name, copy) = (self.new_name(), self.new_name());
        let header = pick(self.rng, SHORT_LOOPS).replace('%', &name);
        self.line(&format!(
            "int {name};\nfor ({header}) {{ int {copy} = {name};"
        ));
        self.variables.push(copy);
        self.block(depth - 1);
        self.variables.pop();
        self.variables.push(name);
        self.line("}");
    }

    /// A loop, which a count of its rounds ends if its own condition does not.
    fn repeat(&mut self, depth: usize) {
        let (ty, name) = (pick(self.rng, TYPES), self.new_name());
        let header = pick(self.rng, LOOPS).replace('%', &name);
        // The variable outlives the loop, so that its last value is used too.
        self.line(&format!(
            "{ty} {name}; float {name}_rounds = 0;\nfor ({header}) {{"
        ));
        self.line(&format!("if (({name}_rounds += 1) > 9) break;"));
        self.variables.push(name);
        self.loops += 1;
        self.block(depth - 1);
        self.loops -= 1;
        self.line("}");
    }
}
