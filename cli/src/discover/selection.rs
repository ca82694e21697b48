//! The options that say which part of a workspace is meant. They are spelt as Cargo's are.

use std::path::PathBuf;

/// Packages, their targets and their features.
#[derive(clap::Args, Clone)]
#[command(about = None, long_about = None)]
pub(crate) struct Selection {
    /// A package of the workspace [default: all but `xtask`]
    #[arg(short, long, value_name = "PKG", help_heading = "Cargo")]
    pub package: Vec<String>,

    /// Leave this package out
    #[arg(long, value_name = "PKG", help_heading = "Cargo")]
    pub exclude: Vec<String>,

    /// The default; accepted because Cargo has it
    #[arg(long, hide = true, conflicts_with = "package")]
    pub workspace: bool,

    /// The libraries only
    #[arg(long, help_heading = "Cargo")]
    pub lib: bool,

    /// This binary only
    #[arg(long, value_name = "NAME", help_heading = "Cargo")]
    pub bin: Vec<String>,

    /// This example only
    #[arg(long, value_name = "NAME", help_heading = "Cargo")]
    pub example: Vec<String>,

    /// Features to turn on, with commas or spaces
    #[arg(short = 'F', long, value_name = "FEATURES", help_heading = "Cargo")]
    pub features: Vec<String>,

    /// Turn on every feature
    #[arg(long, help_heading = "Cargo")]
    pub all_features: bool,

    /// Leave the `default` feature off
    #[arg(long, help_heading = "Cargo")]
    pub no_default_features: bool,

    /// The platform to compile the Rust code for
    #[arg(long, value_name = "TRIPLE", help_heading = "Cargo")]
    pub target: Option<String>,

    /// The profile to compile the Rust code with [default: release]
    #[arg(long, value_name = "NAME", help_heading = "Cargo")]
    pub profile: Option<String>,

    /// The default; accepted because Cargo has it
    #[arg(short, long, hide = true, conflicts_with = "profile")]
    pub release: bool,

    /// The `Cargo.toml` of the workspace, or of a package in it
    #[arg(long, value_name = "PATH", help_heading = "Cargo")]
    pub manifest_path: Option<PathBuf>,

    /// Fail if `Cargo.lock` would change
    #[arg(long, help_heading = "Cargo")]
    pub locked: bool,

    /// Keep Cargo off the network
    #[arg(long, help_heading = "Cargo")]
    pub offline: bool,
}

impl Selection {
    /// Whether targets are named, so that the others are left out.
    pub fn names_targets(&self) -> bool {
        self.lib || !self.bin.is_empty() || !self.example.is_empty()
    }

    /// The options for the `cargo check` of an editor. What is not chosen is as rust-analyzer has
    /// it: every package and target, in the `dev` profile.
    pub fn for_editor(&self) -> Vec<String> {
        let flags = [
            ("--workspace", self.package.is_empty()),
            ("--all-targets", !self.names_targets()),
            ("--lib", self.lib),
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
            ("--release", self.release),
            ("--locked", self.locked),
            ("--offline", self.offline),
        ];
        let lists = [
            ("--package", &self.package[..]),
            ("--exclude", &self.exclude),
            ("--bin", &self.bin),
            ("--example", &self.example),
            ("--features", &self.features),
            ("--target", self.target.as_slice()),
            ("--profile", self.profile.as_slice()),
        ];
        let flags = flags.into_iter().filter(|(_, is_given)| *is_given);
        let values = lists
            .into_iter()
            .flat_map(|(name, values)| values.iter().map(move |value| format!("{name}={value}")));
        let flags = flags.map(|(name, _)| name.to_owned());
        flags.chain(values).collect()
    }

    pub(super) fn feature_names(&self) -> impl Iterator<Item = &str> {
        let names = self.features.iter().flat_map(|list| list.split([',', ' ']));
        names.filter(|name| !name.is_empty())
    }
}
