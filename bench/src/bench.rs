//! What every measure shares: the options, the device and a scratch folder.

use std::{
    env, fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
};

use anyhow::{Context, Result};
use clbake::Device;
use clbake_bundle::DeviceIdentity;
use tempfile::TempDir;

use crate::{Options, peers::Address};

pub struct Bench {
    pub options: Options,
    pub device: Device,
    pub address: Address,
    pub identity: DeviceIdentity,
    scratch: TempDir,
    names: AtomicUsize,
}

/// The drivers that have targets of their own.
#[derive(Clone, Copy, PartialEq)]
pub enum Driver {
    Nvidia,
    Pocl,
    Intel,
    Other,
}

/// A folder for the caches of clbake and of the drivers.
#[derive(Clone)]
pub struct Caches(PathBuf);

impl Bench {
    /// Call this before any thread is started.
    pub fn new(options: Options) -> Result<Self> {
        let scratch = tempfile::tempdir().context("cannot create a scratch folder")?;
        for (name, folder) in Caches::create(scratch.path().join("caches"))?.variables() {
            // SAFETY: the process has one thread until a driver is loaded.
            unsafe { env::set_var(name, folder) };
        }
        let device = Device::best()?;
        let index = device
            .index()
            .context("the device is not among its platform's")?;
        Ok(Self {
            options,
            address: [device.platform().index(), index],
            identity: clbake::__private::identity(&device),
            device,
            scratch,
            names: AtomicUsize::new(0),
        })
    }

    pub fn driver(&self) -> Driver {
        match self.device.platform().name() {
            _ if self.identity.compute_capability.is_some() => Driver::Nvidia,
            "Portable Computing Language" => Driver::Pocl,
            name if name.starts_with("Intel") => Driver::Intel,
            _ => Driver::Other,
        }
    }

    /// The device, as `CLBAKE_DEVICE` and `--device` take it.
    pub fn selector(&self) -> String {
        format!("{}:{}", self.address[0], self.address[1])
    }

    pub fn samples(&self) -> usize {
        self.full_or_quick(self.options.samples.into(), 1)
    }

    pub fn full_or_quick<T>(&self, full: T, quick: T) -> T {
        if self.options.quick { quick } else { full }
    }

    /// A path in the scratch folder that nothing has used.
    pub fn fresh_path(&self) -> PathBuf {
        self.scratch
            .path()
            .join(self.names.fetch_add(1, Ordering::Relaxed).to_string())
    }

    pub fn file(&self, bytes: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.fresh_path();
        crate::write(&path, bytes)?;
        Ok(path)
    }

    /// Caches as a new user has them.
    pub fn empty_caches(&self) -> Result<Caches> {
        Caches::create(self.fresh_path())
    }
}

impl Caches {
    const VARIABLES: [&str; 5] = [
        "CLBAKE_CACHE_DIR",
        "CUDA_CACHE_PATH",
        "MESA_SHADER_CACHE_DIR",
        "NEO_CACHE_DIR",
        "POCL_CACHE_DIR",
    ];

    fn create(folder: PathBuf) -> Result<Self> {
        let caches = Self(folder);
        for (_, folder) in caches.variables() {
            fs::create_dir_all(&folder)
                .with_context(|| format!("cannot create {}", folder.display()))?;
        }
        Ok(caches)
    }

    /// The variables that send a process here.
    pub fn variables(&self) -> [(&'static str, PathBuf); 5] {
        Self::VARIABLES.map(|name| (name, self.0.join(name)))
    }

    pub fn of_clbake(&self) -> PathBuf {
        self.0.join(Self::VARIABLES[0])
    }
}

/// The checkout that this was built from, and the Cargo that runs it, if there are such.
pub fn cargo() -> Option<(&'static Path, PathBuf)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent()?;
    Some((root, env::var_os("CARGO")?.into())).filter(|_| root.is_dir())
}
