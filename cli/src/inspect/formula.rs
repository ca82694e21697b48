//! The steps of a plan, as a formula that a reader can follow.

use std::collections::{BTreeMap, BTreeSet};

use clbake_interface::{
    Interface, Kernel, ParamKind, Type,
    proof::{Input, Operation},
};

/// A longer formula says less than the list of what it depends on.
const LONGEST: usize = 90;

/// A constant plus multiples of terms.
#[derive(Clone)]
pub(super) struct Formula {
    constant: i128,
    terms: BTreeMap<String, i128>,
    /// The names of all that it depends on.
    inputs: BTreeSet<String>,
    /// Unset once it has grown too large to be of use; only `inputs` is then kept up.
    is_shown: bool,
}

impl Formula {
    pub fn constant(constant: i128) -> Self {
        Self {
            constant,
            terms: BTreeMap::new(),
            inputs: BTreeSet::new(),
            is_shown: true,
        }
    }

    /// A global offset counts as zero.
    pub fn of_input(input: &Input, kernel: &Kernel, interface: &Interface) -> Self {
        let param = |index: u32| kernel.params.get(index as usize);
        let name = |index: u32| param(index).map_or("?", |param| &param.name);
        let text = match *input {
            Input::GlobalOffset(_) => return Self::constant(0),
            Input::Argument {
                param: index,
                offset,
                ..
            } => match param(index).map(|param| &param.kind) {
                Some(ParamKind::Value(ty)) => {
                    name(index).to_owned() + &part_at(interface, ty, offset.into())
                }
                _ => name(index).to_owned(),
            },
            Input::Bytes(index) => format!("bytes({})", name(index)),
            Input::ImageSize(index, axis) => format!("size({}, {axis})", name(index)),
            Input::Sampler(index) => name(index).to_owned(),
            Input::Define(ref name) => name.clone(),
            Input::Dimensions => "work_dim".to_owned(),
            Input::GlobalSize(axis) => format!("global_size({axis})"),
            Input::LocalSize(axis) => format!("local_size({axis})"),
        };
        Self {
            terms: [(text.clone(), 1)].into(),
            inputs: [text].into(),
            ..Self::constant(0)
        }
    }

    /// The formula as a count of `unit`s.
    pub fn describe(self, unit: &str) -> String {
        match self.to_string() {
            text if self.is_shown && text == "1" => format!("1 {unit}"),
            text if self.is_shown && text.len() <= LONGEST => format!("{text} {unit}s"),
            _ => format!(
                "a length that depends on {}",
                Vec::from_iter(self.inputs).join(", ")
            ),
        }
    }

    fn as_constant(&self) -> Option<i128> {
        (self.terms.is_empty() && self.is_shown).then_some(self.constant)
    }

    /// `self + factor * other`.
    fn plus(&self, factor: i128, other: &Self) -> Self {
        let mut sum = self.clone();
        sum.inputs.extend(other.inputs.iter().cloned());
        sum.is_shown &= other.is_shown;
        let mut add = |own: &mut i128, theirs: i128| {
            *own = own.saturating_add(theirs.saturating_mul(factor));
            sum.is_shown &= own.unsigned_abs() < 1 << 100;
        };
        add(&mut sum.constant, other.constant);
        for (term, &theirs) in &other.terms {
            add(sum.terms.entry(term.clone()).or_default(), theirs);
        }
        sum.terms.retain(|_, factor| *factor != 0 && sum.is_shown);
        sum
    }

    pub fn apply(&self, operation: Operation, other: &Self) -> Self {
        let zero = Self::constant(0);
        let term = |text: String| {
            let both = self.plus(0, other);
            let is_shown = both.is_shown && text.len() <= LONGEST;
            Self {
                constant: 0,
                terms: BTreeMap::from_iter(is_shown.then_some((text, 1))),
                inputs: both.inputs,
                is_shown,
            }
        };
        let infix =
            |operator: &str| term(format!("{} {operator} {}", self.operand(), other.operand()));
        let both = self.as_constant().zip(other.as_constant());
        if let Some(result) = both.and_then(|(left, right)| operation.apply(left, right)) {
            return Self::constant(result);
        }
        match (operation, self.as_constant(), other.as_constant()) {
            (Operation::Add, ..) => self.plus(1, other),
            (Operation::Subtract, ..) => self.plus(-1, other),
            (Operation::Multiply, Some(factor), _) => zero.plus(factor, other),
            (Operation::Multiply, _, Some(factor)) => zero.plus(factor, self),
            (Operation::Multiply, ..) => infix("*"),
            (Operation::Min | Operation::Max, ..) => {
                let is_max = operation == Operation::Max;
                if let Some(excess) = self.plus(-1, other).as_constant() {
                    return if (excess > 0) == is_max { self } else { other }.clone();
                }
                // So `min(n - 1, m - 1) + 1` comes out as `min(n, m)`.
                let shift = if self.terms.is_empty() || other.terms.is_empty() {
                    0
                } else {
                    self.constant.max(other.constant)
                };
                let shift = Self::constant(shift);
                let [left, right] = [self, other].map(|formula| formula.plus(-1, &shift));
                term(format!(
                    "{}({left}, {right})",
                    if is_max { "max" } else { "min" }
                ))
                .plus(1, &shift)
            }
            (Operation::Divide, ..) => term(format!("({} / {})", self.operand(), other.operand())),
            (Operation::And, ..) => term(format!("({} & {})", self.operand(), other.operand())),
            (Operation::Or, ..) => term(format!("({} | {})", self.operand(), other.operand())),
            (Operation::Xor, ..) => term(format!("({} ^ {})", self.operand(), other.operand())),
            (Operation::ShiftLeft, ..) => {
                term(format!("({} << {})", self.operand(), other.operand()))
            }
        }
    }

    /// The quotient, rounded up.
    pub fn in_units_of(&self, size: i128) -> Self {
        let size = size.max(1);
        let mut raised = self.plus(1, &Self::constant(size - 1));
        if self.terms.values().any(|factor| factor % size != 0) {
            return raised.apply(Operation::Divide, &Self::constant(size));
        }
        raised.constant = raised.constant.div_euclid(size);
        raised.terms.values_mut().for_each(|factor| *factor /= size);
        raised
    }

    /// The formula, in parentheses unless it is one name, call or number.
    fn operand(&self) -> String {
        let is_plain = match Vec::from_iter(&self.terms)[..] {
            [] => true,
            [(term, 1)] => self.constant == 0 && !term.contains(" * "),
            _ => false,
        };
        if is_plain {
            self.to_string()
        } else {
            format!("({self})")
        }
    }
}

impl std::fmt::Display for Formula {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let term = |(term, factor): (&String, &i128)| match factor.abs() {
            1 => (*factor < 0, term.clone()),
            magnitude => (*factor < 0, format!("{magnitude} * {term}")),
        };
        let mut parts = Vec::from_iter(self.terms.iter().map(term));
        if self.constant != 0 || parts.is_empty() {
            parts.push((self.constant < 0, self.constant.unsigned_abs().to_string()));
        }
        parts.sort_by_key(|part| part.0);
        for (index, (is_negative, text)) in parts.iter().enumerate() {
            let sign = match (index, is_negative) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            };
            write!(f, "{sign}{text}")?;
        }
        Ok(())
    }
}

/// What follows the name of a `ty` to name its part at `offset`, such as `.size.s1`.
fn part_at(interface: &Interface, ty: &Type, offset: u64) -> String {
    match *ty {
        Type::Vector(scalar, _) => format!(".s{:x}", offset / scalar.size()),
        Type::Array(ref element, _) => {
            let size = interface.size_of(element).max(1);
            format!(
                "[{}]{}",
                offset / size,
                part_at(interface, element, offset % size)
            )
        }
        Type::Record(index) => {
            let mut fields = interface.records[index].fields.iter();
            fields
                .rfind(|field| field.offset <= offset)
                .map_or(String::new(), |field| {
                    let name = field.name.as_ref().map(|name| format!(".{name}"));
                    name.unwrap_or_default() + &part_at(interface, &field.ty, offset - field.offset)
                })
        }
        _ => String::new(),
    }
}
