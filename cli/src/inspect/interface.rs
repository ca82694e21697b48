//! What the front end read, as JSON and as tables.

use clbake_frontend::{Interface, Kernel, Number, ParamKind, Record, RecordKind, Type};
use serde_json::{Value, json};

use super::proof;
use crate::ui::{STRONG, Table};

pub(super) fn json(interface: &Interface) -> Value {
    let kernels = interface.kernels.iter().map(|kernel| {
        let params = kernel.params.iter().map(|param| {
            let mut value = json!({
                "name": param.name,
                "address_space": param.kind.address_space().name(),
                "type": interface.param_type_name(&param.kind),
                "const": param.kind.is_const(),
            });
            if let ParamKind::Image(_, access) = param.kind {
                value["access"] = access.name().into();
            }
            value
        });
        json!({
            "name": kernel.name,
            "reqd_work_group_size": kernel.reqd_work_group_size,
            "params": Value::from_iter(params),
            "callable": kernel.is_callable(),
            "run": proof::json(kernel, interface),
        })
    });
    let types = named_records(interface).map(|(name, record)| {
        let fields = record.fields.iter().filter_map(|field| {
            let ty = interface.type_name(&field.ty);
            Some(json!({"name": field.name.as_ref()?, "offset": field.offset, "type": ty}))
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
    })
}

pub(super) fn tables(interface: &Interface) -> String {
    let mut sections = Vec::new();
    let mut section = |title: &str, remark: &str, table: Table, end: &str| {
        sections.push(format!(
            "{STRONG}{title}{STRONG:#}{remark}{}{end}",
            table.indented()
        ));
    };
    if interface.kernels.is_empty() {
        section("no kernels", "", Table::without_headings(), "");
    }
    for kernel in &interface.kernels {
        let mut table = Table::without_headings();
        for param in &kernel.params {
            table.row([&param.name, &interface.param_declaration(&param.kind)]);
        }
        section(
            &format!("kernel {}", kernel.name),
            &remark(kernel),
            table,
            &proof::lines(kernel, interface),
        );
    }
    for (name, record) in named_records(interface) {
        let mut table = Table::without_headings().align_right(&[0]);
        for (name, offset, ty) in members(record, 0, interface) {
            table.row([&format!("+{offset}"), name, &interface.type_name(ty)]);
        }
        let layout = format!(" (size {}, align {})", record.size, record.align);
        section(&format!("{} {name}", keyword(record)), &layout, table, "");
    }
    for item in &interface.enums {
        let mut table = Table::without_headings();
        for (name, value) in &item.constants {
            table.row([name, &value.to_string()]);
        }
        let repr = format!(" ({})", item.repr.name());
        section(&format!("enum {}", item.name), &repr, table, "");
    }
    if !interface.constants.is_empty() {
        let mut table = Table::without_headings();
        for constant in &interface.constants {
            table.row([
                &constant.name,
                &number(constant.value).to_string().replace('"', ""),
            ]);
        }
        section("constants", "", table, "");
    }
    sections.join("\n\n")
}

/// A kernel on one line, such as `kernel fill(global int* out, int n)`.
pub(super) fn signature(kernel: &Kernel, interface: &Interface) -> String {
    format!("kernel {}{}", interface.signature(kernel), remark(kernel))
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
