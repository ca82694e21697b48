//! What a driver says of the parameters of a program's kernels.
//!
//! Intel's and NVIDIA's drivers describe them only after a build from source. So the descriptions are
//! stored beside a binary, and a launch by name gets the same checks wherever its program came from.

use std::ffi::CString;

use clbake_bundle::wire::{Reader, Writer};
use clbake_lean::Collect;
use opencl3::kernel as cl;

use crate::{
    error::Result,
    ffi::{OwnedKernel, OwnedProgram},
};

/// One parameter, in the terms of `clGetKernelArgInfo`.
#[derive(Clone)]
pub(crate) struct ParameterInfo {
    pub name: String,
    /// Such as `float*`. A typedef keeps its own name.
    pub type_name: String,
    pub address_space: u32,
    pub access: u32,
    pub qualifiers: u64,
}

impl ParameterInfo {
    pub(crate) fn ask_driver(kernel: &OwnedKernel, index: u32) -> Result<Self> {
        let info = |name| kernel.parameter_info(index, name);
        let name = info(cl::CL_KERNEL_ARG_NAME).text()?;
        Ok(Self {
            // PoCL renames what is called like a built-in function, such as `step`.
            name: name.trim_start_matches("_cl_").to_owned(),
            type_name: info(cl::CL_KERNEL_ARG_TYPE_NAME).text()?,
            address_space: info(cl::CL_KERNEL_ARG_ADDRESS_QUALIFIER).value()?,
            access: info(cl::CL_KERNEL_ARG_ACCESS_QUALIFIER).value()?,
            qualifiers: info(cl::CL_KERNEL_ARG_TYPE_QUALIFIER).value()?,
        })
    }
}

/// The parameters of each kernel, by the kernel's name.
#[derive(Default)]
pub(super) struct Parameters(Vec<(String, Vec<ParameterInfo>)>);

impl Parameters {
    /// It stops at the first kernel that the driver does not describe, since it then describes none.
    pub(super) fn ask_driver(program: &OwnedProgram, kernels: &[String]) -> Self {
        let describe = |name: &String| {
            let kernel = program
                .create_kernel(&CString::new(name.as_str()).ok()?)
                .ok()?;
            let count: u32 = kernel.info(cl::CL_KERNEL_NUM_ARGS).value().ok()?;
            let parameters = (0..count).map(|index| ParameterInfo::ask_driver(&kernel, index).ok());
            Some((name.clone(), parameters.collect_some()?))
        };
        Self(kernels.iter().map_while(describe).collect_vec())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn of_kernel(&self, kernel: &str) -> &[ParameterInfo] {
        let found = self.0.iter().find(|(name, _)| name == kernel);
        found.map_or(&[], |(_, parameters)| parameters)
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        writer.list(&self.0, |writer, (kernel, parameters)| {
            writer.text(kernel);
            writer.list(parameters, |writer, parameter| {
                writer.text(&parameter.name);
                writer.text(&parameter.type_name);
                writer.number(parameter.address_space);
                writer.number(parameter.access);
                writer.number(parameter.qualifiers);
            });
        });
        writer.finish()
    }

    /// Empty if `bytes` are.
    pub(super) fn decode(bytes: &[u8]) -> Self {
        let parameter = |reader: &mut Reader<'_>| {
            Ok(ParameterInfo {
                name: reader.text()?,
                type_name: reader.text()?,
                address_space: reader.number()?,
                access: reader.number()?,
                qualifiers: reader.number()?,
            })
        };
        let kernels =
            Reader::new(bytes).list(|reader| Ok((reader.text()?, reader.list(parameter)?)));
        Self(kernels.unwrap_or_default())
    }
}
