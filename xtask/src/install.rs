//! Installs what is missing, or prints the commands that would.

use std::process::Command;

use clbake_cli::anyhow::{Result, bail};

use crate::shell;

/// Something that a command cannot do without.
#[derive(Clone, Copy)]
pub struct Need {
    pub what: &'static str,
    pub is_met: fn() -> bool,
    /// The packages that meet it, by package manager.
    pub packages: &'static [(Manager, &'static [&'static str])],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Manager {
    Apt,
    Dnf,
    Pacman,
}

impl Manager {
    fn find() -> Option<Self> {
        let is_here = |manager: &Self| which::which(manager.program()).is_ok();
        [Self::Apt, Self::Dnf, Self::Pacman]
            .into_iter()
            .find(is_here)
    }

    fn program(self) -> &'static str {
        match self {
            Self::Apt => "apt-get",
            Self::Dnf => "dnf",
            Self::Pacman => "pacman",
        }
    }

    fn commands(self, packages: &[&str]) -> Vec<Command> {
        let command = |args: &[&str], packages: &[&str]| {
            let mut command = Command::new(if is_root() { self.program() } else { "sudo" });
            command
                .args((!is_root()).then_some(self.program()))
                .args(args)
                .args(packages);
            command.env("DEBIAN_FRONTEND", "noninteractive");
            command
        };
        match self {
            Self::Apt => vec![
                command(&["update"], &[]),
                command(&["install", "-y", "--no-install-recommends"], packages),
            ],
            Self::Dnf => vec![command(&["install", "-y"], packages)],
            Self::Pacman => vec![command(&["-S", "--needed", "--noconfirm"], packages)],
        }
    }
}

/// What is missing, and the commands that install it.
#[derive(Default)]
pub struct Plan {
    missing: Vec<&'static str>,
    commands: Vec<Command>,
}

impl Plan {
    /// Plans to meet `needs` with the system's package manager.
    pub fn new(needs: &[Need]) -> Result<Self> {
        Self::with(Manager::find(), needs)
    }

    fn with(manager: Option<Manager>, needs: &[Need]) -> Result<Self> {
        let mut plan = Self::default();
        let (mut packages, mut unknown) = (Vec::new(), Vec::new());
        for need in needs.iter().filter(|need| !(need.is_met)()) {
            plan.missing.push(need.what);
            match need
                .packages
                .iter()
                .find(|(theirs, _)| Some(*theirs) == manager)
            {
                Some((_, names)) => packages.extend(*names),
                None => unknown.push(need.what),
            }
        }
        if !unknown.is_empty() {
            bail!(
                "no package is known on this system for {}; install by hand",
                unknown.join(", ")
            );
        }
        if let Some(manager) = manager.filter(|_| !packages.is_empty()) {
            plan.commands = manager.commands(&packages);
        }
        Ok(plan)
    }

    /// Adds something that no system package has.
    pub fn add(&mut self, what: &'static str, command: Command) {
        self.missing.push(what);
        self.commands.push(command);
    }

    /// Installs what is missing if the user passed `--install`, and otherwise fails if anything is.
    pub fn settle(self, install: bool) -> Result<()> {
        match install {
            true => self.carry_out(),
            false => self.demand_nothing(),
        }
    }

    pub fn carry_out(mut self) -> Result<()> {
        self.commands.iter_mut().try_for_each(shell::run)
    }

    /// Fails, with the commands to run, if anything is missing.
    pub fn demand_nothing(&self) -> Result<()> {
        if self.missing.is_empty() {
            return Ok(());
        }
        let commands: Vec<_> = self.commands.iter().map(shell::spell).collect();
        bail!(
            "missing: {}\n\nAdd `--install`, or run:\n    {}",
            self.missing.join(", "),
            commands.join("\n    ")
        )
    }
}

#[cfg(unix)]
fn is_root() -> bool {
    use std::os::unix::fs::MetadataExt;
    std::fs::metadata("/proc/self").is_ok_and(|process| process.uid() == 0)
}

#[cfg(not(unix))]
fn is_root() -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRESENT: Need = Need {
        what: "a shell",
        is_met: || true,
        packages: &[(Manager::Apt, &["dash"])],
    };
    const ABSENT: Need = Need {
        what: "a driver",
        is_met: || false,
        packages: &[(Manager::Apt, &["a", "b"])],
    };

    #[test]
    fn only_what_is_missing_is_asked_for() {
        Plan::with(None, &[PRESENT])
            .unwrap()
            .demand_nothing()
            .unwrap();
        let plan = Plan::with(Some(Manager::Apt), &[PRESENT, ABSENT]).unwrap();
        assert_eq!(
            plan.demand_nothing()
                .unwrap_err()
                .to_string()
                .replace("sudo ", ""),
            "missing: a driver\n\nAdd `--install`, or run:\n    apt-get update\n    \
             apt-get install -y --no-install-recommends a b"
        );
    }

    #[test]
    fn a_system_with_no_known_package_is_told_what_to_find() {
        let error = Plan::with(Some(Manager::Dnf), &[ABSENT]).err().unwrap();
        assert_eq!(
            error.to_string(),
            "no package is known on this system for a driver; install by hand"
        );
    }
}
