//! The names, sizes and alignments of an interface's types.

use crate::{Access, AddressSpace, ImageKind, Interface, Kernel, ParamKind, RecordKind, Type};

impl Interface {
    /// The type as OpenCL C spells it, such as `float4`, `Ray` or `uchar[4][2]`.
    ///
    /// A record without a name is `struct` or `union`.
    pub fn type_name(&self, ty: &Type) -> String {
        let (element, lengths) = self.name_parts(ty);
        element + &lengths
    }

    /// A parameter's type with typedefs resolved and no qualifiers, such as `float*`.
    pub fn param_type_name(&self, kind: &ParamKind) -> String {
        match kind {
            ParamKind::Value(ty) => self.type_name(ty),
            ParamKind::Pointer { pointee: None, .. } => "void*".to_owned(),
            ParamKind::Pointer {
                pointee: Some(ty), ..
            } => match self.name_parts(ty) {
                (element, lengths) if lengths.is_empty() => format!("{element}*"),
                (element, lengths) => format!("{element}(*){lengths}"),
            },
            ParamKind::Image(kind, _) => kind.name().to_owned(),
            ParamKind::Sampler => "sampler_t".to_owned(),
            ParamKind::Unsupported { spelling, .. } => spelling.clone(),
        }
    }

    /// A parameter's type as a kernel would declare it, such as `global const float*`.
    pub fn param_declaration(&self, kind: &ParamKind) -> String {
        let (ty, space) = (self.param_type_name(kind), kind.address_space());
        match (kind, space) {
            (ParamKind::Image(_, access), _) => format!("{} {ty}", access.name()),
            (_, AddressSpace::Private) => ty,
            (_, AddressSpace::Global | AddressSpace::Local) if kind.is_const() => {
                format!("{} const {ty}", space.name())
            }
            _ => format!("{} {ty}", space.name()),
        }
    }

    /// A kernel's name and parameters, such as `fill(global int* out, int n)`.
    pub fn signature(&self, kernel: &Kernel) -> String {
        let mut params = Vec::new();
        for param in &kernel.params {
            let ty = self.param_declaration(&param.kind);
            params.push(format!("{ty} {}", param.name).trim_end().to_owned());
        }
        format!("{}({})", kernel.name, params.join(", "))
    }

    /// The kernel called `name`.
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// The size in bytes.
    pub fn size_of(&self, ty: &Type) -> u64 {
        match ty {
            Type::Scalar(scalar) => scalar.size(),
            Type::Bool => 1,
            Type::Vector(scalar, width) => scalar.size() * u64::from(width.next_power_of_two()),
            Type::Array(element, length) => self.size_of(element).saturating_mul(*length),
            Type::Record(index) => self.records[*index].size,
            Type::Enum(index) => self.enums[*index].repr.size(),
        }
    }

    /// The alignment in bytes. A member of a packed record may lie at an offset that has less.
    pub fn align_of(&self, ty: &Type) -> u64 {
        match ty {
            Type::Array(element, _) => self.align_of(element),
            Type::Record(index) => self.records[*index].align,
            _ => self.size_of(ty),
        }
    }

    /// Where the last value in `ty` ends, if there is padding after it.
    pub fn unpadded_size(&self, ty: &Type) -> Option<u64> {
        let (mut last, mut start) = (ty, 0u64);
        while let Type::Record(index) = last
            && let record = &self.records[*index]
            && record.kind == RecordKind::Struct
        {
            let field = record.fields.last()?;
            (last, start) = (&field.ty, start.saturating_add(field.offset));
        }
        Some(start.saturating_add(self.size_of(last))).filter(|&end| end < self.size_of(ty))
    }

    /// The name of the innermost element, and the lengths in brackets.
    fn name_parts(&self, mut ty: &Type) -> (String, String) {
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
                Type::Enum(index) => break self.enums[*index].name.clone(),
                Type::Record(index) => {
                    let record = &self.records[*index];
                    let keyword = if record.kind == RecordKind::Union {
                        "union"
                    } else {
                        "struct"
                    };
                    break record.name.as_deref().unwrap_or(keyword).to_owned();
                }
            }
        };
        (element, lengths)
    }
}

impl ParamKind {
    /// The address space that OpenCL reports for the parameter: global for an image.
    pub fn address_space(&self) -> AddressSpace {
        match self {
            Self::Value(_) | Self::Sampler => AddressSpace::Private,
            Self::Image(..) => AddressSpace::Global,
            Self::Pointer { space, .. } | Self::Unsupported { space, .. } => *space,
        }
    }

    /// The type of the value, or of the elements that it points to.
    pub fn data_type(&self) -> Option<&Type> {
        match self {
            Self::Value(ty) => Some(ty),
            Self::Pointer { pointee, .. } => pointee.as_ref(),
            _ => None,
        }
    }

    /// The same kind of parameter with another [`data_type`](Self::data_type), if it has one.
    #[must_use]
    pub fn with_data_type(&self, other: Type) -> Self {
        let mut kind = self.clone();
        if let Self::Value(ty)
        | Self::Pointer {
            pointee: Some(ty), ..
        } = &mut kind
        {
            *ty = other;
        }
        kind
    }

    /// The same parameter with `global const` for `constant`, as the host passes the same for both.
    #[must_use]
    pub fn as_host_passes_it(&self) -> Self {
        let mut kind = self.clone();
        if let Self::Pointer {
            space: space @ AddressSpace::Constant,
            ..
        } = &mut kind
        {
            *space = AddressSpace::Global;
        }
        kind
    }

    /// Whether it points to elements that the kernel cannot write.
    pub fn is_const(&self) -> bool {
        matches!(self, Self::Pointer { is_const: true, .. })
    }
}

impl AddressSpace {
    /// The keyword in OpenCL C.
    pub fn name(self) -> &'static str {
        match self {
            Self::Private => "private",
            Self::Global => "global",
            Self::Constant => "constant",
            Self::Local => "local",
        }
    }
}

impl Access {
    /// The keyword in OpenCL C.
    pub fn name(self) -> &'static str {
        match self {
            Self::ReadOnly => "read_only",
            Self::WriteOnly => "write_only",
            Self::ReadWrite => "read_write",
        }
    }
}

impl ImageKind {
    /// The name in OpenCL C.
    pub fn name(self) -> &'static str {
        match self {
            Self::Image1d => "image1d_t",
            Self::Image1dArray => "image1d_array_t",
            Self::Image1dBuffer => "image1d_buffer_t",
            Self::Image2d => "image2d_t",
            Self::Image2dArray => "image2d_array_t",
            Self::Image3d => "image3d_t",
        }
    }
}
