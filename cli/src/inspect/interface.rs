//! What the front end read, as JSON and as tables.

use clbake_frontend::{
    Access, AddressSpace, ImageKind, Interface, Kernel, Number, Param, ParamKind, Reading, Record,
    RecordKind, Type,
};
use serde_json::{Value, json};

use crate::ui::{STRONG, Table};

pub(super) fn json(reading: &Reading) -> Value {
    let interface = &reading.interface;
    let kernels = interface.kernels.iter().map(|kernel| {
        let params = kernel.params.iter().map(|param| {
            let shown = Shown::new(param, interface);
            let mut value = json!({
                "name": param.name,
                "address_space": shown.space,
                "type": shown.ty,
                "const": shown.is_const,
            });
            if let Some(access) = shown.access {
                value["access"] = access.into();
            }
            value
        });
        json!({
            "name": kernel.name,
            "reqd_work_group_size": kernel.reqd_work_group_size,
            "params": Value::from_iter(params),
            "callable": kernel.is_callable(),
        })
    });
    let types = named_records(interface).map(|(name, record)| {
        let fields = members(record, 0, interface).into_iter().map(|(name, offset, ty)| {
            json!({"name": name, "offset": offset, "type": spell(ty, interface)})
        });
        json!({
            "name": name,
            "kind": keyword(record),
            "size": record.size,
            "align": record.align,
            "fields": Value::from_iter(fields),
        })
    });
    let enums = interface.enums.iter().map(|item| {
        let constants = item.constants.iter();
        let constants = constants.map(|(name, value)| json!({"name": name, "value": value}));
        json!({"name": item.name, "type": item.repr.name(), "constants": Value::from_iter(constants)})
    });
    let constants = (interface.constants.iter())
        .map(|constant| json!({"name": constant.name, "value": number(constant.value)}));
    json!({
        "kernels": Value::from_iter(kernels),
        "types": Value::from_iter(types),
        "enums": Value::from_iter(enums),
        "constants": Value::from_iter(constants),
        "files": Value::from_iter(reading.inputs.iter().map(|input| input.path.as_str())),
    })
}

pub(super) fn tables(interface: &Interface) -> String {
    let mut sections = Vec::new();
    let mut section = |title: &str, remark: &str, table: Table| {
        sections.push(format!(
            "{STRONG}{title}{STRONG:#}{remark}{}",
            table.indented()
        ));
    };
    if interface.kernels.is_empty() {
        section("no kernels", "", Table::without_headings());
    }
    for kernel in &interface.kernels {
        let mut table = Table::without_headings();
        for param in &kernel.params {
            table.row([&param.name, &Shown::new(param, interface).declaration()]);
        }
        section(&format!("kernel {}", kernel.name), &remark(kernel), table);
    }
    for (name, record) in named_records(interface) {
        let mut table = Table::without_headings().align_right(&[0]);
        for (name, offset, ty) in members(record, 0, interface) {
            table.row([&format!("+{offset}"), name, &spell(ty, interface)]);
        }
        let layout = format!(" (size {}, align {})", record.size, record.align);
        section(&format!("{} {name}", keyword(record)), &layout, table);
    }
    for item in &interface.enums {
        let mut table = Table::without_headings();
        for (name, value) in &item.constants {
            table.row([name, &value.to_string()]);
        }
        let repr = format!(" ({})", item.repr.name());
        section(&format!("enum {}", item.name), &repr, table);
    }
    if !interface.constants.is_empty() {
        let mut table = Table::without_headings();
        for constant in &interface.constants {
            table.row([
                &constant.name,
                &number(constant.value).to_string().replace('"', ""),
            ]);
        }
        section("constants", "", table);
    }
    sections.join("\n\n")
}

/// JSON has no infinities and no NaN, so those are text.
fn number(number: Number) -> Value {
    let text = match number {
        Number::Bool(value) => return value.into(),
        Number::I8(value) => return value.into(),
        Number::U8(value) => return value.into(),
        Number::I16(value) => return value.into(),
        Number::U16(value) => return value.into(),
        Number::I32(value) => return value.into(),
        Number::U32(value) => return value.into(),
        Number::I64(value) => return value.into(),
        Number::U64(value) => return value.into(),
        // By way of text, 0.1f stays 0.1.
        Number::F32(value) => format!("{value:?}"),
        Number::F64(value) => format!("{value:?}"),
    };
    text.parse().unwrap_or(Value::String(text))
}

fn remark(kernel: &Kernel) -> String {
    let size = kernel.reqd_work_group_size;
    let size = size.map(|[x, y, z]| format!(" (work-group size {x} x {y} x {z})"));
    let uncallable = (!kernel.is_callable()).then(|| " (the host cannot call it)".to_owned());
    size.into_iter().chain(uncallable).collect()
}

/// A parameter in the words of `clGetKernelArgInfo`.
struct Shown {
    space: &'static str,
    ty: String,
    is_const: bool,
    access: Option<&'static str>,
}

impl Shown {
    fn new(param: &Param, interface: &Interface) -> Self {
        let plain = |space, ty: &str| Self {
            space: match space {
                AddressSpace::Private => "private",
                AddressSpace::Global => "global",
                AddressSpace::Constant => "constant",
                AddressSpace::Local => "local",
            },
            ty: ty.to_owned(),
            is_const: false,
            access: None,
        };
        match &param.kind {
            ParamKind::Value(ty) => plain(AddressSpace::Private, &spell(ty, interface)),
            ParamKind::Pointer {
                space,
                pointee,
                is_const,
            } => {
                let pointee = pointee.as_ref().map(|ty| spell(ty, interface));
                Self {
                    is_const: *is_const,
                    ..plain(
                        *space,
                        &format!("{}*", pointee.as_deref().unwrap_or("void")),
                    )
                }
            }
            ParamKind::Image(kind, access) => Self {
                access: Some(match access {
                    Access::ReadOnly => "read_only",
                    Access::WriteOnly => "write_only",
                    Access::ReadWrite => "read_write",
                }),
                ..plain(AddressSpace::Global, image_name(*kind))
            },
            ParamKind::Sampler => plain(AddressSpace::Private, "sampler_t"),
            ParamKind::Unsupported { spelling, space } => plain(*space, spelling),
        }
    }

    /// The type as a kernel would declare it.
    fn declaration(&self) -> String {
        let ty = &self.ty;
        match (self.access, self.space) {
            (Some(access), _) => format!("{access} {ty}"),
            (None, "private") => ty.clone(),
            (None, space) if self.is_const && space != "constant" => format!("{space} const {ty}"),
            (None, space) => format!("{space} {ty}"),
        }
    }
}

fn image_name(kind: ImageKind) -> &'static str {
    match kind {
        ImageKind::Image1d => "image1d_t",
        ImageKind::Image1dArray => "image1d_array_t",
        ImageKind::Image1dBuffer => "image1d_buffer_t",
        ImageKind::Image2d => "image2d_t",
        ImageKind::Image2dArray => "image2d_array_t",
        ImageKind::Image3d => "image3d_t",
    }
}

fn spell(mut ty: &Type, interface: &Interface) -> String {
    let mut lengths = String::new();
    let element = loop {
        match ty {
            Type::Array(element, length) => {
                lengths += &format!("[{length}]");
                ty = element;
            }
            Type::Scalar(scalar) => break scalar.name().to_owned(),
            Type::Bool => break "bool".to_owned(),
            Type::Vector(scalar, width) => break format!("{}{width}", scalar.name()),
            Type::Enum(index) => break interface.enums[*index].name.clone(),
            Type::Record(index) => {
                let record = &interface.records[*index];
                break record.name.as_deref().unwrap_or(keyword(record)).to_owned();
            }
        }
    };
    element + &lengths
}

fn keyword(record: &Record) -> &'static str {
    match record.kind {
        RecordKind::Struct => "struct",
        RecordKind::Union => "union",
    }
}

fn named_records(interface: &Interface) -> impl Iterator<Item = (&str, &Record)> {
    (interface.records.iter()).filter_map(|record| Some((record.name.as_deref()?, record)))
}

/// The name, offset and type of each member. Those of an anonymous member count as the record's own.
fn members<'a>(
    record: &'a Record,
    base: u64,
    interface: &'a Interface,
) -> Vec<(&'a str, u64, &'a Type)> {
    let lists = record.fields.iter().map(|field| {
        let offset = base + field.offset;
        match (&field.name, &field.ty) {
            (Some(name), ty) => vec![(name.as_str(), offset, ty)],
            (None, Type::Record(index)) => members(&interface.records[*index], offset, interface),
            (None, _) => Vec::new(),
        }
    });
    lists.flatten().collect()
}
