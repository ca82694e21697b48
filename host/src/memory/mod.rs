//! Buffers, images and samplers.

mod allocation;
mod buffer;
mod format;
mod host;
mod image;
mod image_kind;
mod interop;
mod map;
mod order;
mod pinned;
mod rect;
mod region;
mod sampler;
mod snapshot;
mod sub_buffers;
mod transfer;
mod untyped_image;

pub(crate) use allocation::{Allocation, Handle};
pub use buffer::{AnyBuffer, Buffer};
pub use format::{ChannelOrder, ChannelType, ImageFormat, Pixel};
pub use image::{Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d};
pub use map::{Mapped, MappedMut};
pub(crate) use order::Access;
pub use pinned::Pinned;
pub use rect::Rect;
pub(crate) use region::Region;
pub use sampler::{Addressing, Filter, Sampler};
pub(crate) use snapshot::{RegionId, Snapshots};
pub use transfer::{HostMemory, Transfer, TransferFuture};
pub(crate) use untyped_image::UntypedImage;
