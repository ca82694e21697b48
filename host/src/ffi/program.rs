//! Programs: making one, building it and fetching its binaries.

use std::{ffi::CStr, ptr};

use clbake_lean::Collect;
use opencl3::program::{CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES};

use super::{DeviceHandle, OwnedContext, OwnedProgram, call, calls, check, check_pointer, create};
use crate::error::Result;

impl OwnedContext {
    pub(crate) fn create_program_from_source(&self, text: &str) -> Result<OwnedProgram> {
        // A length of 0 would mean that the text ends in a NUL.
        let text = if text.is_empty() { "\n" } else { text };
        // SAFETY: one text is passed, with its length. The handle takes the new reference.
        unsafe {
            create!(clCreateProgramWithSource(
                self.raw(),
                1,
                &text.as_ptr().cast(),
                &text.len()
            ))
            .map(|raw| OwnedProgram::from_raw(raw))
        }
    }

    /// # Safety
    /// Each binary is intact and made for its device.
    pub(crate) unsafe fn create_program_from_binaries(
        &self,
        binaries: &[(&DeviceHandle, &[u8])],
    ) -> Result<OwnedProgram> {
        let devices = binaries.iter().map_vec(|(device, _)| device.raw());
        let lengths = binaries.iter().map_vec(|(_, binary)| binary.len());
        let starts = binaries.iter().map_vec(|(_, binary)| binary.as_ptr());
        let mut statuses = vec![0; binaries.len()];
        // SAFETY: the four arrays have one item for each device, and the caller vouches for the
        // bytes. The handle takes the new reference.
        let program = unsafe {
            OwnedProgram::from_raw(create!(clCreateProgramWithBinary(
                self.raw(),
                devices.len() as u32,
                devices.as_ptr(),
                lengths.as_ptr(),
                starts.as_ptr(),
                statuses.as_mut_ptr(),
            ))?)
        };
        for status in statuses {
            check("clCreateProgramWithBinary", status)?;
        }
        Ok(program)
    }

    /// # Safety
    /// `module` is valid SPIR-V for OpenCL, and every device of the context takes SPIR-V.
    pub(crate) unsafe fn create_program_from_spirv(&self, module: &[u8]) -> Result<OwnedProgram> {
        // SAFETY: the caller vouches for the bytes, and the handle takes the new reference.
        unsafe {
            create!(clCreateProgramWithIL(
                self.raw(),
                module.as_ptr().cast(),
                module.len()
            ))
            .map(|raw| OwnedProgram::from_raw(raw))
        }
    }

    /// Links compiled `units` for all devices. A link that fails may still give a program, for its log.
    pub(crate) fn link(&self, units: &[&OwnedProgram]) -> (Option<OwnedProgram>, Result<()>) {
        let units = units.iter().map_vec(|unit| unit.raw());
        let (all_devices, no_callback, no_data) = (ptr::null(), ptr::null(), ptr::null_mut());
        let mut status = 0;
        // SAFETY: the list has the units that are counted, and the handle takes the new reference.
        unsafe {
            let (options, count) = (c"".as_ptr(), units.len() as u32);
            let raw = calls::clLinkProgram(
                self.raw(),
                0,
                all_devices,
                options,
                count,
                units.as_ptr(),
                no_callback,
                no_data,
                &mut status,
            );
            let program = (!raw.is_null()).then(|| OwnedProgram::from_raw(raw));
            (
                program,
                check_pointer("clLinkProgram", status, raw).map(drop),
            )
        }
    }
}

impl OwnedProgram {
    /// Compiles the program for all its devices, without linking it, and waits for that.
    pub(crate) fn compile(&mut self, options: &CStr) -> Result<()> {
        let (all_devices, no_callback, no_data) = (ptr::null(), ptr::null(), ptr::null_mut());
        let (no_headers, no_names) = (ptr::null(), ptr::null());
        // SAFETY: the options end in a NUL.
        unsafe {
            call!(clCompileProgram(
                self.raw(),
                0,
                all_devices,
                options.as_ptr(),
                0,
                no_headers,
                no_names,
                no_callback,
                no_data
            ))
        }
    }

    /// Builds the program for all its devices, and waits for that.
    pub(crate) fn build(&mut self, options: &CStr) -> Result<()> {
        let (all_devices, no_callback, no_data) = (ptr::null(), ptr::null(), ptr::null_mut());
        // SAFETY: the options end in a NUL.
        unsafe {
            call!(clBuildProgram(
                self.raw(),
                0,
                all_devices,
                options.as_ptr(),
                no_callback,
                no_data
            ))
        }
    }

    /// A binary for each device, in the order of `CL_PROGRAM_DEVICES`.
    pub(crate) fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        let sizes: Vec<usize> = self.info(CL_PROGRAM_BINARY_SIZES).list()?;
        let mut binaries: Vec<_> = sizes.into_iter().map_vec(|size| vec![0u8; size]);
        let mut starts = binaries.iter_mut().map_vec(Vec::as_mut_ptr);
        let (room, starts) = (size_of_val(&*starts), starts.as_mut_ptr().cast());
        // SAFETY: each buffer has the size that the driver has just asked for.
        unsafe {
            self.info(CL_PROGRAM_BINARIES)
                .get(room, starts, ptr::null_mut())?
        };
        Ok(binaries)
    }
}
