//! Runs the Rust snippets of the README and the manual as documentation tests.

macro_rules! pages {
    ($($name:ident = $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme = "README.md",
    baking = "docs/baking.md",
    commands = "docs/commands.md",
    devices = "docs/devices.md",
    families = "docs/families.md",
    loading = "docs/loading.md",
    macro_page = "docs/macro.md",
    memory = "docs/memory.md",
    migrating = "docs/migrating.md",
    reloading = "docs/reloading.md",
    safe_launches = "docs/safe-launches.md",
    troubleshooting = "docs/troubleshooting.md",
    tuning = "docs/tuning.md",
}
