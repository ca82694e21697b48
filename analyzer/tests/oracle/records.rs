//! Random structs and unions, and what the front end claims about their layout.

use std::collections::BTreeSet;

use clbake_frontend::{Interface, ParamKind, Record, Type};
use fastrand::Rng;

use crate::{one_in, pick, run};

/// A program whose one kernel takes a pointer to each of its records.
pub struct Case {
    pub source: String,
    /// How many named members the source declares.
    members: usize,
}

/// The front end's reading of a case.
pub struct Claims {
    /// The flat source, with the checks that the front end appends for the driver.
    pub flat: String,
    /// Constant expressions, and the values that they should have.
    pub values: Vec<(String, u64)>,
}

impl Case {
    /// Cases with different numbers share no names, so they can be joined.
    pub fn new(rng: &mut Rng, number: usize) -> Self {
        let mut writer = Writer {
            rng,
            number,
            source: String::new(),
            types: Vec::new(),
            names: 0,
            members: 0,
        };
        let parameters: Vec<_> = (0..writer.rng.usize(1..=3))
            .map(|index| format!("global {} *p{index}", writer.named_record()))
            .collect();
        let Writer {
            source, members, ..
        } = writer;
        let parameters = parameters.join(", ");
        let source = format!("{source}kernel void touch{number}({parameters}) {{}}\n");
        Self { source, members }
    }

    pub fn claims(&self) -> Claims {
        let (source, reading) = (&self.source, run(clbake_analyzer::read, &self.source));
        if let Some(diagnostic) = reading.diagnostics.first() {
            panic!("{source}{diagnostic}");
        }
        let interface = &reading.interface;
        let fields = interface.records.iter().flat_map(|record| &record.fields);
        let names: BTreeSet<_> = fields.filter_map(|field| field.name.as_ref()).collect();
        assert_eq!(names.len(), self.members, "members are lost in\n{source}");

        let mut values = Vec::new();
        for param in &interface.kernels[0].params {
            let ParamKind::Pointer {
                pointee: Some(Type::Record(index)),
                ..
            } = param.kind
            else {
                panic!("{source}{param:?}");
            };
            let record = &interface.records[index];
            let root = record.name.as_deref().unwrap();
            values.push((format!("sizeof({root})"), record.size));
            values.push((format!("__alignof__({root})"), record.align));
            for (path, offset, size) in members(interface, record) {
                values.push((format!("__builtin_offsetof({root}, {path})"), offset));
                values.push((format!("sizeof((({root} *)0)->{path})"), size));
            }
        }
        let flat = reading.flat.text;
        Claims { flat, values }
    }
}

/// The path, offset and size of each member, and of those inside members of unnamed types.
fn members(interface: &Interface, record: &Record) -> Vec<(String, u64, u64)> {
    let mut found = Vec::new();
    for field in &record.fields {
        let (mut prefix, mut element) = (String::new(), &field.ty);
        if let Some(name) = &field.name {
            found.push((name.clone(), field.offset, size(interface, &field.ty)));
            prefix += name;
            while let Type::Array(inner, _) = element {
                prefix += "[0]";
                element = inner;
            }
            prefix += ".";
        }
        if let Type::Record(index) = *element
            && interface.records[index].name.is_none()
        {
            for (path, offset, size) in members(interface, &interface.records[index]) {
                found.push((format!("{prefix}{path}"), field.offset + offset, size));
            }
        }
    }
    found
}

fn size(interface: &Interface, ty: &Type) -> u64 {
    match ty {
        Type::Scalar(scalar) => scalar.size(),
        Type::Bool => 1,
        Type::Vector(scalar, lanes) => scalar.size() * u64::from(lanes.next_power_of_two()),
        Type::Array(element, length) => size(interface, element) * length,
        Type::Record(index) => interface.records[*index].size,
        Type::Enum(index) => interface.enums[*index].repr.size(),
    }
}

/// Without `half` and `double`, which some devices lack.
const SCALARS: [&str; 9] = [
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float",
];
const PACKED: &str = " __attribute__((packed))";

struct Writer<'a> {
    rng: &'a mut Rng,
    number: usize,
    /// The finished declarations.
    source: String,
    /// The records declared so far.
    types: Vec<String>,
    names: usize,
    members: usize,
}

impl Writer<'_> {
    fn named_record(&mut self) -> String {
        let (record, name) = (self.record(2), self.name());
        // After the typedef's name, compilers ignore `packed`.
        let ignored = if one_in(self.rng, 12) { PACKED } else { "" };
        let declaration = format!("typedef {record} {name}{ignored};\n");
        let pack = 1 << self.rng.u32(..5);
        self.source += &match self.rng.usize(..12) {
            0 => format!("#pragma pack({pack})\n{declaration}#pragma pack()\n"),
            1 => format!("#pragma pack(push, {pack})\n{declaration}#pragma pack(pop)\n"),
            2 => format!(
                "_Pragma(\"pack(push, {pack})\")\n#pragma pack(push, 1)\n#pragma pack(pop)\n\
                 {declaration}_Pragma(\"pack(pop)\")\n"
            ),
            _ => declaration,
        };
        self.types.push(name.clone());
        name
    }

    fn record(&mut self, depth: usize) -> String {
        let keyword = pick(self.rng, &["struct", "struct", "struct", "union"]);
        let members: String = (0..self.rng.usize(1..=4))
            .map(|_| self.member(depth))
            .collect();
        let (before, after) = (self.attribute(), self.attribute());
        format!("{keyword}{before} {{{members} }}{after}")
    }

    fn member(&mut self, depth: usize) -> String {
        let ty = match self.rng.usize(..16) {
            0 if depth > 0 => return format!(" {};", self.record(depth - 1)),
            1 if depth > 0 => self.record(depth - 1),
            2 | 3 if !self.types.is_empty() => self.rng.choice(&self.types).unwrap().clone(),
            4 => self.enumeration(),
            // An array of elements that are smaller than their alignment is not valid.
            5 => return format!(" {} {};", self.aligned_typedef(), self.member_name()),
            6 => pick(self.rng, &["bool", "unsigned char", "long int"]).to_owned(),
            _ => self.number_type(),
        };
        let declarators: Vec<_> = (0..pick(self.rng, &[1, 1, 1, 2]))
            .map(|_| self.declarator())
            .collect();
        let leading = if self.rng.bool() {
            self.attribute()
        } else {
            String::new()
        };
        format!("{leading} {ty} {};", declarators.join(", "))
    }

    fn declarator(&mut self) -> String {
        let lengths = pick(self.rng, &["[1]", "[3]", "[2][3]", "[sizeof(short) + 3]"]);
        let lengths = if one_in(self.rng, 4) { lengths } else { "" };
        format!("{}{lengths}{}", self.member_name(), self.attribute())
    }

    fn number_type(&mut self) -> String {
        let lanes = pick(self.rng, &["2", "3", "4", "8", "16"]);
        let lanes = if one_in(self.rng, 3) { lanes } else { "" };
        format!("{}{lanes}", pick(self.rng, &SCALARS))
    }

    fn enumeration(&mut self) -> String {
        let (name, constant) = (self.name(), self.name());
        let packed = pick(self.rng, &["", "", PACKED]);
        let values = ["1", "-1", "255", "256", "-129", "0xffffffff", "1l << 32"];
        let value = pick(self.rng, &values);
        self.source += &format!("typedef enum{packed} {{ {constant} = {value} }} {name};\n");
        name
    }

    /// On a typedef, unlike on a member, `aligned` can also lower the alignment.
    fn aligned_typedef(&mut self) -> String {
        let (ty, name, aligned) = (self.number_type(), self.name(), self.aligned());
        self.source += &format!("typedef {ty} {name}{aligned};\n");
        name
    }

    fn attribute(&mut self) -> String {
        match self.rng.usize(..24) {
            0 | 1 => PACKED.to_owned(),
            2 | 3 => self.aligned(),
            4 => format!("{}{PACKED}", self.aligned()),
            _ => String::new(),
        }
    }

    fn aligned(&mut self) -> String {
        let spelling = pick(self.rng, &["aligned", "__aligned__"]);
        format!(" __attribute__(({spelling}({})))", 1 << self.rng.u32(..7))
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("T{}_{}", self.number, self.names)
    }

    fn member_name(&mut self) -> String {
        self.members += 1;
        format!("m{}", self.members)
    }
}
