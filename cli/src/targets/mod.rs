//! The targets that programs are baked for.
