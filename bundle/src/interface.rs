//! An interface as a bundle holds it: names, types and layouts, and no comments.

use clbake_interface::{
    Access, AddressSpace, Alias, Constant, Enum, Field, ImageKind, Interface, Kernel, Number,
    Param, ParamKind, Record, RecordKind, Scalar, Type,
};

use crate::{
    Error, Packed, proof,
    wire::{Reader, Writer},
};

pub(crate) const INVALID: Error = Error::Damaged("the interface in it is not valid");

/// The front end nests no deeper than this.
const MAX_DIMENSIONS: usize = 256;

// A value is stored as its index in one of these tables, so they only ever grow at the end.
pub(crate) const SCALARS: &[Scalar] = {
    use Scalar::*;
    &[
        Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong, Half, Float, Double,
    ]
};
const SPACES: &[AddressSpace] = {
    use AddressSpace::*;
    &[Private, Global, Constant, Local]
};
const IMAGES: &[ImageKind] = {
    use ImageKind::*;
    &[
        Image1d,
        Image1dArray,
        Image1dBuffer,
        Image2d,
        Image2dArray,
        Image3d,
    ]
};
const ACCESSES: &[Access] = &[Access::ReadOnly, Access::WriteOnly, Access::ReadWrite];
const RECORD_KINDS: &[RecordKind] = &[RecordKind::Struct, RecordKind::Union];

/// An [`Interface`] that stays encoded and compressed until someone needs it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PackedInterface<'a>(Packed<'a>);

impl<'a> PackedInterface<'a> {
    /// Encodes and compresses `interface`; fails past [`MAX_LEN`](crate::MAX_LEN).
    pub fn new(interface: &Interface) -> Result<Self, Error> {
        Packed::new(&encode_interface(interface)).map(Self)
    }

    /// The interface, without its comments.
    pub fn unpack(&self) -> Result<Interface, Error> {
        decode_interface(&self.0.unpack()?)
    }

    /// The encoded bytes, still compressed.
    pub fn packed(&self) -> &Packed<'a> {
        &self.0
    }

    pub(crate) fn into_owned(self) -> PackedInterface<'static> {
        PackedInterface(self.0.into_owned())
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        self.0.write(writer);
    }

    pub(crate) fn read(reader: &mut Reader<'a>) -> Result<Self, Error> {
        Packed::read(reader).map(Self)
    }
}

/// Takes any bytes for an encoded interface. [`PackedInterface::unpack`] checks them.
impl<'a> From<Packed<'a>> for PackedInterface<'a> {
    fn from(packed: Packed<'a>) -> Self {
        Self(packed)
    }
}

/// The bytes of `interface`, without its comments.
pub fn encode_interface(interface: &Interface) -> Vec<u8> {
    let mut writer = Writer::default();
    writer.list(&interface.enums, write_enum);
    writer.list(&interface.records, write_record);
    writer.list(&interface.kernels, write_kernel);
    writer.list(&interface.constants, |writer, constant| {
        writer.text(&constant.name);
        write_number(writer, constant.value);
    });
    // Format 1 ends here, and so does every interface that is not generic and has no proofs.
    let params = interface.kernels.iter().flat_map(|kernel| &kernel.params);
    let is_generic =
        !interface.aliases.is_empty() || params.clone().any(|p| !p.written_type.is_empty());
    if is_generic || !interface.proofs.is_empty() {
        writer.list(&interface.aliases, |writer, alias| {
            writer.text(&alias.name);
            write_type(writer, &alias.ty);
        });
        params.for_each(|param| writer.text(&param.written_type));
        writer.list(&interface.proofs, proof::write);
    }
    writer.finish()
}

/// Reads what [`encode_interface`] wrote, in this release or an earlier one.
pub fn decode_interface(bytes: &[u8]) -> Result<Interface, Error> {
    let mut reader = Reader::new(bytes);
    let enums = reader.list(read_enum)?;
    let mut known = Known {
        enums: enums.len(),
        records: 0,
    };
    let records = reader.list(|reader| {
        let record = read_record(reader, known);
        known.records += 1;
        record
    })?;
    let mut kernels = reader.list(|reader| read_kernel(reader, known))?;
    let constants = reader.list(|reader| {
        Ok(Constant {
            name: reader.text()?,
            value: read_number(reader)?,
        })
    })?;
    let (mut aliases, mut proofs) = (Vec::new(), Vec::new());
    if !reader.is_at_end() {
        aliases = reader.list(|reader| {
            Ok(Alias {
                name: reader.text()?,
                ty: read_type(reader, known, 0)?,
            })
        })?;
        for param in kernels.iter_mut().flat_map(|kernel| &mut kernel.params) {
            param.written_type = reader.text()?;
        }
        proofs = reader.list(proof::read)?;
    }
    reader.finish()?;
    Ok(Interface {
        kernels,
        records,
        enums,
        constants,
        aliases,
        proofs,
    })
}

/// How many types have been read, and so may be referred to.
#[derive(Clone, Copy)]
struct Known {
    enums: usize,
    records: usize,
}

pub(crate) fn write_choice<T: PartialEq>(writer: &mut Writer, table: &[T], value: T) {
    let index = table.iter().position(|item| *item == value);
    writer.number(index.unwrap_or(table.len()) as u64);
}

pub(crate) fn read_choice<T: Copy>(reader: &mut Reader<'_>, table: &[T]) -> Result<T, Error> {
    table.get(reader.number::<usize>()?).copied().ok_or(INVALID)
}

fn read_checked<T: TryFrom<u64>>(
    reader: &mut Reader<'_>,
    is_valid: impl FnOnce(&T) -> bool,
) -> Result<T, Error> {
    Some(reader.number()?).filter(is_valid).ok_or(INVALID)
}

fn write_enum(writer: &mut Writer, item: &Enum) {
    writer.text(&item.name);
    write_choice(writer, SCALARS, item.repr);
    writer.list(&item.constants, |writer, (name, value)| {
        writer.text(name);
        writer.raw(&value.to_le_bytes());
    });
}

fn read_enum(reader: &mut Reader<'_>) -> Result<Enum, Error> {
    Ok(Enum {
        name: reader.text()?,
        repr: read_choice(reader, SCALARS)?,
        constants: reader
            .list(|reader| Ok((reader.text()?, i128::from_le_bytes(reader.array()?))))?,
    })
}

fn write_record(writer: &mut Writer, record: &Record) {
    writer.option(record.name.as_deref(), Writer::text);
    write_choice(writer, RECORD_KINDS, record.kind);
    writer.number(record.size);
    writer.number(record.align);
    writer.list(&record.fields, |writer, field| {
        writer.option(field.name.as_deref(), Writer::text);
        write_type(writer, &field.ty);
        writer.number(field.offset);
    });
}

fn read_record(reader: &mut Reader<'_>, known: Known) -> Result<Record, Error> {
    Ok(Record {
        name: reader.option(Reader::text)?,
        doc: String::new(),
        kind: read_choice(reader, RECORD_KINDS)?,
        size: reader.number()?,
        align: read_checked(reader, |align: &u64| align.is_power_of_two())?,
        fields: reader.list(|reader| {
            Ok(Field {
                name: reader.option(Reader::text)?,
                doc: String::new(),
                ty: read_type(reader, known, 0)?,
                offset: reader.number()?,
            })
        })?,
    })
}

fn write_kernel(writer: &mut Writer, kernel: &Kernel) {
    writer.text(&kernel.name);
    writer.list(&kernel.params, |writer, param| {
        writer.text(&param.name);
        write_param_kind(writer, &param.kind);
    });
    writer.option(kernel.reqd_work_group_size, write_work_group_size);
}

fn read_kernel(reader: &mut Reader<'_>, known: Known) -> Result<Kernel, Error> {
    Ok(Kernel {
        name: reader.text()?,
        doc: String::new(),
        params: reader.list(|reader| {
            Ok(Param {
                name: reader.text()?,
                kind: read_param_kind(reader, known)?,
                written_type: String::new(),
            })
        })?,
        reqd_work_group_size: reader.option(read_work_group_size)?,
    })
}

/// Kernels by name, each with its required work-group size.
pub type RequiredSizes = Vec<(String, [u64; 3])>;

pub(crate) fn write_required_sizes(writer: &mut Writer, sizes: &RequiredSizes) {
    writer.list(sizes, |writer, (kernel, size)| {
        writer.text(kernel);
        write_work_group_size(writer, *size);
    });
}

pub(crate) fn read_required_sizes(reader: &mut Reader<'_>) -> Result<RequiredSizes, Error> {
    reader.list(|reader| Ok((reader.text()?, read_work_group_size(reader)?)))
}

fn write_work_group_size(writer: &mut Writer, size: [u64; 3]) {
    size.into_iter().for_each(|items| writer.number(items));
}

pub(crate) fn read_work_group_size(reader: &mut Reader<'_>) -> Result<[u64; 3], Error> {
    Ok([reader.number()?, reader.number()?, reader.number()?])
}

fn write_param_kind(writer: &mut Writer, kind: &ParamKind) {
    match kind {
        ParamKind::Value(ty) => {
            writer.number(0u8);
            write_type(writer, ty);
        }
        ParamKind::Pointer {
            space,
            pointee,
            is_const,
        } => {
            writer.number(1u8);
            write_choice(writer, SPACES, *space);
            writer.option(pointee.as_ref(), write_type);
            writer.number(*is_const);
        }
        ParamKind::Image(kind, access) => {
            writer.number(2u8);
            write_choice(writer, IMAGES, *kind);
            write_choice(writer, ACCESSES, *access);
        }
        ParamKind::Sampler => writer.number(3u8),
        ParamKind::Unsupported { spelling, space } => {
            writer.number(4u8);
            writer.text(spelling);
            write_choice(writer, SPACES, *space);
        }
    }
}

fn read_param_kind(reader: &mut Reader<'_>, known: Known) -> Result<ParamKind, Error> {
    Ok(match reader.number::<u8>()? {
        0 => ParamKind::Value(read_type(reader, known, 0)?),
        1 => ParamKind::Pointer {
            space: read_choice(reader, SPACES)?,
            pointee: reader.option(|reader| read_type(reader, known, 0))?,
            is_const: reader.flag()?,
        },
        2 => ParamKind::Image(read_choice(reader, IMAGES)?, read_choice(reader, ACCESSES)?),
        3 => ParamKind::Sampler,
        4 => ParamKind::Unsupported {
            spelling: reader.text()?,
            space: read_choice(reader, SPACES)?,
        },
        _ => return Err(INVALID),
    })
}

fn write_type(writer: &mut Writer, ty: &Type) {
    match ty {
        Type::Scalar(scalar) => {
            writer.number(0u8);
            write_choice(writer, SCALARS, *scalar);
        }
        Type::Bool => writer.number(1u8),
        Type::Vector(scalar, width) => {
            writer.number(2u8);
            write_choice(writer, SCALARS, *scalar);
            writer.number(*width);
        }
        Type::Array(element, len) => {
            writer.number(3u8);
            write_type(writer, element);
            writer.number(*len);
        }
        Type::Record(index) => {
            writer.number(4u8);
            writer.number(*index as u64);
        }
        Type::Enum(index) => {
            writer.number(5u8);
            writer.number(*index as u64);
        }
    }
}

fn read_type(reader: &mut Reader<'_>, known: Known, depth: usize) -> Result<Type, Error> {
    Ok(match reader.number::<u8>()? {
        0 => Type::Scalar(read_choice(reader, SCALARS)?),
        1 => Type::Bool,
        2 => Type::Vector(
            read_choice(reader, SCALARS)?,
            read_checked(reader, |width| [2, 3, 4, 8, 16].contains(width))?,
        ),
        3 if depth < MAX_DIMENSIONS => Type::Array(
            Box::new(read_type(reader, known, depth + 1)?),
            reader.number()?,
        ),
        4 => Type::Record(read_checked(reader, |index| *index < known.records)?),
        5 => Type::Enum(read_checked(reader, |index| *index < known.enums)?),
        _ => return Err(INVALID),
    })
}

fn write_number(writer: &mut Writer, number: Number) {
    let (tag, bytes): (u8, &[u8]) = match number {
        Number::Bool(value) => (0, &[value.into()]),
        Number::I8(value) => (1, &value.to_le_bytes()),
        Number::U8(value) => (2, &value.to_le_bytes()),
        Number::I16(value) => (3, &value.to_le_bytes()),
        Number::U16(value) => (4, &value.to_le_bytes()),
        Number::I32(value) => (5, &value.to_le_bytes()),
        Number::U32(value) => (6, &value.to_le_bytes()),
        Number::I64(value) => (7, &value.to_le_bytes()),
        Number::U64(value) => (8, &value.to_le_bytes()),
        Number::F32(value) => (9, &value.to_le_bytes()),
        Number::F64(value) => (10, &value.to_le_bytes()),
    };
    writer.number(tag);
    writer.raw(bytes);
}

fn read_number(reader: &mut Reader<'_>) -> Result<Number, Error> {
    Ok(match reader.number::<u8>()? {
        0 => reader.flag()?.into(),
        1 => i8::from_le_bytes(reader.array()?).into(),
        2 => u8::from_le_bytes(reader.array()?).into(),
        3 => i16::from_le_bytes(reader.array()?).into(),
        4 => u16::from_le_bytes(reader.array()?).into(),
        5 => i32::from_le_bytes(reader.array()?).into(),
        6 => u32::from_le_bytes(reader.array()?).into(),
        7 => i64::from_le_bytes(reader.array()?).into(),
        8 => u64::from_le_bytes(reader.array()?).into(),
        9 => f32::from_le_bytes(reader.array()?).into(),
        10 => f64::from_le_bytes(reader.array()?).into(),
        _ => return Err(INVALID),
    })
}
