//! How kernels read images.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use clbake_interface::proof::Edges;
use opencl3::memory as cl;

use super::image_kind::check_support;
use crate::{
    error::{Error, Result},
    ffi::OwnedSampler,
    queue::Context,
};

/// OpenCL C's `sampler_t`: how a kernel's coordinates pick the pixels of an image.
pub struct Sampler {
    handle: Arc<OwnedSampler>,
    settings: Settings,
    pub(crate) context: Context,
}

type Settings = (Coordinates, Addressing, Filter);

/// Every sampler of a context, of which there can be only a few. They last as long as it does,
/// because PoCL 3.1 and 7.1 read one when a kernel runs, and hold no reference to it until then.
#[derive(Default)]
struct Samplers(Mutex<Vec<(Settings, Arc<OwnedSampler>)>>);

/// What a read outside the image gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Addressing {
    /// The kernel promises to stay inside.
    None,
    /// The nearest pixel at the edge.
    ClampToEdge,
    /// The border colour: zero, with an alpha of one if the format has no alpha.
    Clamp,
    /// The image repeats. Needs [`Sampler::normalized`].
    Repeat,
    /// The image repeats, mirrored at each edge. Needs [`Sampler::normalized`].
    MirroredRepeat,
}

/// What a read between pixels gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The nearest pixel.
    Nearest,
    /// A weighted mean of the neighbours; only for `read_imagef` at `float` coordinates.
    Linear,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Coordinates {
    Pixels,
    Normalized,
}

impl Sampler {
    /// A sampler whose coordinates count pixels.
    ///
    /// # Errors
    /// The addressing repeats, or the device has no images.
    #[inline]
    pub fn new(context: &Context, addressing: Addressing, filter: Filter) -> Result<Self> {
        if matches!(addressing, Addressing::Repeat | Addressing::MirroredRepeat) {
            return Err(Error::invalid(format!(
                "`Addressing::{addressing:?}` needs coordinates from 0 to 1. Use \
                 `Sampler::normalized`."
            )));
        }
        Self::create(context, Coordinates::Pixels, addressing, filter)
    }

    /// A sampler whose coordinates run from 0 to 1 across the image.
    ///
    /// # Errors
    /// The device has no images.
    #[inline]
    pub fn normalized(context: &Context, addressing: Addressing, filter: Filter) -> Result<Self> {
        Self::create(context, Coordinates::Normalized, addressing, filter)
    }

    #[inline]
    pub(crate) fn edges(&self) -> Edges {
        match self.settings.1 {
            Addressing::None => Edges::Undefined,
            Addressing::Repeat | Addressing::MirroredRepeat => Edges::Repeat,
            Addressing::ClampToEdge | Addressing::Clamp => Edges::Clamp,
        }
    }

    #[inline]
    fn create(
        context: &Context,
        coordinates: Coordinates,
        addressing: Addressing,
        filter: Filter,
    ) -> Result<Self> {
        check_support(context)?;
        let settings = (coordinates, addressing, filter);
        let samplers = context.attached::<Samplers>();
        let mut known = samplers.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, handle)) = known.iter().find(|(known, _)| *known == settings) {
            return Ok(Self {
                handle: handle.clone(),
                settings,
                context: context.clone(),
            });
        }
        let is_normalized = coordinates == Coordinates::Normalized;
        let addressing = match addressing {
            Addressing::None => cl::CL_ADDRESS_NONE,
            Addressing::ClampToEdge => cl::CL_ADDRESS_CLAMP_TO_EDGE,
            Addressing::Clamp => cl::CL_ADDRESS_CLAMP,
            Addressing::Repeat => cl::CL_ADDRESS_REPEAT,
            Addressing::MirroredRepeat => cl::CL_ADDRESS_MIRRORED_REPEAT,
        };
        let filter = match filter {
            Filter::Nearest => cl::CL_FILTER_NEAREST,
            Filter::Linear => cl::CL_FILTER_LINEAR,
        };
        let handle = Arc::new(context.handle().create_sampler(
            is_normalized,
            addressing,
            filter,
        )?);
        known.push((settings, handle.clone()));
        Ok(Self {
            handle,
            settings,
            context: context.clone(),
        })
    }

    #[inline]
    pub(crate) fn handle(&self) -> &OwnedSampler {
        &self.handle
    }
}

impl fmt::Debug for Sampler {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sampler{:?}", self.settings)
    }
}
