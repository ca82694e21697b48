//! Reads a program whose kernels' declarations may change with its run-time defines.
//!
//! The front end reads one sample value of each define, and blames the defines that reach a
//! declaration. Here the program is read again for each value of a blamed define, one define at a
//! time, so the work grows with the sum of the lists and not with their product. The readings must
//! give the same Rust types. Two things may differ: a required work-group size, which is taken from
//! the loaded program, and the vector width of a pointer's elements, which the host then sees as
//! scalars. For a choice that was not read here, the driver's check of the interface decides.

use std::collections::{HashMap, VecDeque};

use clbake_bundle::{RequiredSizes, defines_label};
use clbake_frontend::{Check, Define, Diagnostic, Open, Reading, Request};
use clbake_interface::{Comparison, DefineValue, Interface, Number, ParamKind, Scalar, Type};
use clbake_lean::{Collect, PushAll};

use crate::invocation::{Choice, RuntimeDefines, product};

/// One define can hide what another does, so their combinations are read too, if there are no more
/// than this.
const MOST_COMBINATIONS: usize = 64;

/// Takes the reading of `request`. Its interface then holds for all known values of `defines`, or it
/// has an error.
pub fn generalise(
    mut reading: Reading,
    request: &Request,
    defines: &RuntimeDefines,
    open: &mut Open<'_>,
) -> Reading {
    let blames = take_blames(&mut reading);
    let mut family = Family {
        request,
        defines,
        open,
        sample: defines.sample(),
        members: Vec::new(),
    };
    if reading.errors().next().is_some() {
        let sample = family.sample.iter().cloned().enumerate().collect_vec();
        family.explain_suffix(&sample, &mut reading.diagnostics);
    } else if let Some(first) = blames.first().cloned() {
        let result = family.compare(&reading.interface, blames);
        let result = result.and_then(|()| family.generalise(&mut reading, &first));
        reading
            .diagnostics
            .push_all(result.err().map(|error| *error));
    }
    reading
}

/// The required work-group size of each kernel that has one with these values.
pub fn required_sizes(
    request: &Request,
    values: &[(&str, DefineValue)],
    open: &mut Open<'_>,
) -> RequiredSizes {
    let reading = clbake_analyzer::read(&with_fixed(request, values), open);
    let kernels = reading.interface.kernels.into_iter();
    let sizes = kernels.filter_map(|kernel| Some((kernel.name, kernel.reqd_work_group_size?)));
    sizes.collect_vec()
}

/// Removes the errors that only say that a declaration may change with a run-time define.
fn take_blames(reading: &mut Reading) -> Vec<Diagnostic> {
    let is_blame = |diagnostic: &mut Diagnostic| diagnostic.runtime_define.is_some();
    reading.diagnostics.extract_if(.., is_blame).collect_vec()
}

/// A request for the declarations alone, in which these run-time defines are ordinary ones.
pub fn with_fixed(request: &Request, values: &[(&str, DefineValue)]) -> Request {
    let mut request = request.clone();
    request.check = Check::Interface;
    for (name, value) in values {
        request
            .runtime_defines
            .retain(|define| define.name != *name);
        let text = match value {
            DefineValue::Number(number) => &number.to_string(),
            DefineValue::Flag(true) => "1",
            DefineValue::Flag(false) => continue,
            DefineValue::Text(text) => text,
        };
        request.defines.push_all(Define::new(name, text).ok());
    }
    request
}

/// Values for some of the run-time defines, each with the index of its declaration.
type Fixed = Vec<(usize, DefineValue)>;

type Refusal = Box<Diagnostic>;

struct Family<'a, 'o> {
    request: &'a Request,
    defines: &'a RuntimeDefines,
    open: &'a mut Open<'o>,
    sample: Choice,
    /// The choices that were read, and found to have the sample's Rust types.
    members: Vec<Member>,
}

struct Member {
    choice: Choice,
    interface: Interface,
}

impl Family<'_, '_> {
    /// Reads every known value of each blamed define, and then their combinations.
    fn compare(&mut self, sample: &Interface, blames: Vec<Diagnostic>) -> Result<(), Refusal> {
        self.members.push(Member {
            choice: self.sample.clone(),
            interface: sample.clone(),
        });
        let first = blames[0].clone();
        // One blame can hide another, which shows once the first define has a fixed value.
        let mut pending =
            VecDeque::from_iter(blames.into_iter().map(|blame| (blame, Fixed::new())));
        let mut compared = Vec::new();
        while let Some((blame, fixed)) = pending.pop_front() {
            let mut declared = self.defines.declared.iter();
            let index =
                declared.position(|define| blame.runtime_define.as_ref() == Some(&define.name));
            if let Some(index) = index.filter(|index| !compared.contains(index)) {
                compared.push(index);
                pending.extend(self.compare_values(index, &fixed, &blame)?);
            }
        }
        for fixed in self.combinations(&compared) {
            let choice = self.choice(&fixed);
            if self.members.iter().all(|member| member.choice != choice) {
                self.admit(&fixed, &first)?;
            }
        }
        Ok(())
    }

    /// The configurations, or else the combinations of the blamed defines if they are few.
    fn combinations(&self, blamed: &[usize]) -> Vec<Fixed> {
        let configs = self.defines.configs.iter();
        let configs = configs.map_vec(|config| config.iter().cloned().enumerate().collect_vec());
        let lists = blamed
            .iter()
            .map_vec(|&index| self.defines.known_values(index));
        let count = lists.iter().map(Vec::len).fold(1, usize::saturating_mul);
        let are_all = !configs.is_empty() && self.defines.tuning.is_none();
        if are_all || count > MOST_COMBINATIONS {
            return configs;
        }
        let combinations = product(lists.iter().map(Vec::as_slice)).into_iter();
        combinations.map_vec(|values| blamed.iter().copied().zip(values).collect_vec())
    }

    /// Reads each value of one define. Returns the further blames, with the values that show them.
    fn compare_values(
        &mut self,
        index: usize,
        fixed: &Fixed,
        blame: &Diagnostic,
    ) -> Result<Vec<(Diagnostic, Fixed)>, Refusal> {
        let define = &self.defines.declared[index];
        let known = self.defines.known_values(index);
        // Values that are not listed can still be loaded, and these are the likely ones.
        let mut widths = define.vector_widths();
        widths.retain(|width| !known.contains(width));

        let (mut further, earlier) = (Vec::new(), self.members.len());
        for value in known.iter().chain(&widths) {
            let mut fixed = fixed.to_vec();
            fixed.push((index, value.clone()));
            match self.admit(&fixed, blame) {
                Ok(blames) => further.push_all(blames.into_iter().map(|new| (new, fixed.clone()))),
                Err(_) if !known.is_empty() && !known.contains(value) => {}
                Err(refusal) => return Err(refusal),
            }
        }
        let members = &self.members[earlier..];
        let changes_a_width = members.iter().any(|member| {
            !vector_widths(&member.interface).eq(vector_widths(&members[0].interface))
        });
        if known.is_empty() && !changes_a_width {
            let (name, ty) = (&define.name, &define.ty);
            let mut refusal = blame.clone();
            refusal.notes.push(format!(
                "if every value gives the same types, list them to have that checked: `{name}: {ty} in [..]`"
            ));
            return Err(refusal.into());
        }
        Ok(further)
    }

    /// Reads the program with these values, and returns the defines that are still blamed. A choice
    /// that does not compile is left to the driver: the application may never load it.
    fn admit(&mut self, fixed: &Fixed, blame: &Diagnostic) -> Result<Vec<Diagnostic>, Refusal> {
        let mut reading = self.read_with(fixed);
        let blames = take_blames(&mut reading);
        if reading.errors().next().is_some() {
            let explained = self.explain_suffix(fixed, &mut reading.diagnostics);
            return explained.map_or(Ok(Vec::new()), |error| Err(error.into()));
        }
        let member = Member {
            choice: self.choice(fixed),
            interface: reading.interface,
        };
        if let Some(difference) = self.difference(&member) {
            let mut refusal = blame.clone();
            refusal.notes.push(difference);
            return Err(refusal.into());
        }
        self.members.push(member);
        Ok(blames)
    }

    fn read_with(&mut self, fixed: &Fixed) -> Reading {
        let named = |(index, value): &(usize, DefineValue)| {
            (&*self.defines.declared[*index].name, value.clone())
        };
        let request = with_fixed(self.request, &fixed.iter().map_vec(named));
        clbake_analyzer::read(&request, self.open)
    }

    fn choice(&self, fixed: &Fixed) -> Choice {
        let mut choice = self.sample.clone();
        for (index, value) in fixed {
            choice[*index] = value.clone();
        }
        choice
    }

    /// Finds an error about a name such as `float4u`, which `##` has made from a value and its
    /// suffix, and tells it the cure.
    fn explain_suffix(&self, fixed: &Fixed, errors: &mut [Diagnostic]) -> Option<Diagnostic> {
        for (index, value) in fixed {
            let DefineValue::Number(number @ (Number::U32(_) | Number::I64(_) | Number::U64(_))) =
                value
            else {
                continue;
            };
            let ending = format!("{number}`");
            let is_pasted = |error: &&mut Diagnostic| {
                let before = error.message.split_once(&ending).map(|(before, _)| before);
                before.is_some_and(|before| before.ends_with(char::is_alphabetic))
            };
            if let Some(error) = errors.iter_mut().find(is_pasted) {
                let (name, ty) = (
                    &self.defines.declared[*index].name,
                    &self.defines.declared[*index].ty,
                );
                error.help = Some(format!(
                    "as a `{ty}`, `{name}` is written `{number}`; to paste it into a name, declare it as `{name}: i32`, which has no suffix"
                ));
                return Some(error.clone());
            }
        }
        None
    }

    /// Says how the Rust types of `member` differ from the sample's, if they do.
    fn difference(&self, member: &Member) -> Option<String> {
        let (ours, theirs) = (&self.members[0].interface, &member.interface);
        let [our_values, their_values] = self.labels(&member.choice);
        let mut extra = theirs.kernels.iter();
        if let Some(kernel) = extra.find(|kernel| ours.kernel(&kernel.name).is_none()) {
            let name = &kernel.name;
            return Some(format!(
                "there is a kernel `{name}` with {their_values}, and none with {our_values}"
            ));
        }
        let mut comparison = Comparison::new(ours, theirs);
        for kernel in &ours.kernels {
            let name = &kernel.name;
            let Some(other) = theirs.kernel(name) else {
                return Some(format!(
                    "there is a kernel `{name}` with {our_values}, and none with {their_values}"
                ));
            };
            let mut pairs = kernel.params.iter().zip(&other.params);
            let differing = pairs.find(|(param, other)| {
                let (kind, other_kind) = (
                    with_scalar_elements(&param.kind),
                    with_scalar_elements(&other.kind),
                );
                param.name != other.name || !comparison.same_kind(&kind, &other_kind)
            });
            let signatures = [ours.signature(kernel), theirs.signature(other)];
            match (
                differing.and_then(|(param, _)| param.kind.data_type()),
                &signatures,
            ) {
                (None, _) if differing.is_none() && kernel.params.len() == other.params.len() => {}
                (Some(ty), [first, second]) if first == second => {
                    let ty = ours.type_name(ty);
                    return Some(format!(
                        "`{ty}` is declared differently with {their_values} than with {our_values}"
                    ));
                }
                (_, [first, second]) => {
                    return Some(format!(
                        "with {our_values} it is `{first}`, and with {their_values} it is `{second}`"
                    ));
                }
            }
        }
        None
    }

    /// The values in which the sample and `choice` differ: the sample's, and then those of `choice`.
    fn labels(&self, choice: &Choice) -> [String; 2] {
        [&self.sample, choice].map(|shown| {
            let mut values = self.defines.named(shown);
            let mut differs = self.sample.iter().zip(choice).map(|(a, b)| a != b);
            values.retain(|_| differs.next() == Some(true));
            format!("`{}`", defines_label(&values))
        })
    }

    /// Takes what differs between the members out of the interface, and tells the driver's check
    /// which vector width to expect for which values.
    fn generalise(&self, reading: &mut Reading, blame: &Diagnostic) -> Result<(), Refusal> {
        for kernel in &mut reading.interface.kernels {
            let members = self.members.iter();
            let mut namesakes = members.filter_map(|member| member.interface.kernel(&kernel.name));
            if namesakes.any(|other| other.reqd_work_group_size != kernel.reqd_work_group_size) {
                kernel.reqd_work_group_size = None;
                reading.work_group_sizes_vary = true;
            }
            for (index, param) in kernel.params.iter_mut().enumerate() {
                let width_in = |member: &Member| {
                    elements(&member.interface.kernel(&kernel.name)?.params[index].kind)
                };
                let Some(sample) = elements(&param.kind) else {
                    continue;
                };
                if self
                    .members
                    .iter()
                    .all(|member| width_in(member) == Some(sample))
                {
                    continue;
                }
                let cases = self.width_cases(&width_in, blame)?;
                reading
                    .flat
                    .vary_pointee(&kernel.name, index, &vector_name(sample), &cases);
                param.kind = with_scalar_elements(&param.kind);
            }
        }
        Ok(())
    }

    /// A condition for `#if` for each combination of the defines that decide a width, with its type.
    fn width_cases(
        &self,
        width_in: &dyn Fn(&Member) -> Option<Elements>,
        blame: &Diagnostic,
    ) -> Result<Vec<(String, String)>, Refusal> {
        let declared = &self.defines.declared;
        let mut deciding = (0..declared.len())
            .filter(|&index| declared[index].works_in_conditions())
            .collect_vec();
        if !self.decide(&deciding, width_in) {
            let mut refusal = blame.clone();
            refusal
                .notes
                .push("only an integer, a `bool` or a flag may choose a vector's width".into());
            return Err(refusal.into());
        }
        for index in deciding.clone() {
            let others = deciding
                .iter()
                .copied()
                .filter(|&other| other != index)
                .collect_vec();
            if self.decide(&others, width_in) {
                deciding = others;
            }
        }

        let mut cases = Vec::new();
        for member in &self.members {
            let tests = deciding.iter().map(|&index| {
                match (&declared[index].name, &member.choice[index]) {
                    (name, DefineValue::Number(number)) => format!("{name} == {number}"),
                    (name, DefineValue::Flag(false)) => format!("!defined({name})"),
                    (name, _) => format!("defined({name})"),
                }
            });
            let case = (
                tests.collect_vec().join(" && "),
                width_in(member).map(vector_name).unwrap_or_default(),
            );
            if !cases.contains(&case) {
                cases.push(case);
            }
        }
        Ok(cases)
    }

    /// Whether members that agree on these defines agree on the width.
    fn decide(&self, defines: &[usize], width_in: &dyn Fn(&Member) -> Option<Elements>) -> bool {
        let mut widths = HashMap::new();
        self.members.iter().all(|member| {
            let values = defines
                .iter()
                .map(|&index| format!("{:?}", member.choice[index]));
            let width = width_in(member);
            *widths.entry(values.collect_vec()).or_insert(width) == width
        })
    }
}

/// The scalar type and the vector width of a pointer's elements. A scalar has the width 1.
type Elements = (Scalar, u8);

fn elements(kind: &ParamKind) -> Option<Elements> {
    match (kind, kind.data_type()?) {
        (ParamKind::Pointer { .. }, Type::Scalar(scalar)) => Some((*scalar, 1)),
        (ParamKind::Pointer { .. }, Type::Vector(scalar, width)) => Some((*scalar, *width)),
        _ => None,
    }
}

fn vector_widths(interface: &Interface) -> impl Iterator<Item = Option<Elements>> {
    let params = interface.kernels.iter().flat_map(|kernel| &kernel.params);
    params.map(|param| elements(&param.kind))
}

fn with_scalar_elements(kind: &ParamKind) -> ParamKind {
    match elements(kind) {
        Some((scalar, _)) => kind.with_data_type(Type::Scalar(scalar)),
        None => kind.clone(),
    }
}

fn vector_name((scalar, width): Elements) -> String {
    match width {
        1 => scalar.name().to_owned(),
        _ => format!("{}{width}", scalar.name()),
    }
}
