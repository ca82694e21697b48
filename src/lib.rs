//! Part of clbake.
