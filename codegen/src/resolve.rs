//! Decides what an invocation embeds, from the source files and the bundle.
//!
//! | Bundle             | Ordinary           | Binary-only | While recording |
//! |--------------------|--------------------|-------------|-----------------|
//! | fresh              | bundle and source  | bundle      | as ordinary     |
//! | missing            | source             | error       | source          |
//! | stale or damaged   | source, warning    | error       | source          |

use std::{collections::HashSet, io, path::PathBuf};

use clbake_bundle::{Bundle, Digest, ProgramOptions, defines_label, source_hash, text_hash};
use clbake_frontend::{Diagnostic, Flat, Input, Interface, Request, Severity};
use clbake_lean::{Collect, Order, PushAll};
use proc_macro2::Ident;
use syn::ext::IdentExt;

use crate::{
    family,
    invocation::{Choice, Invocation, SourcePath},
    package::Package,
    proofs, record,
    report::Report,
    winners::{self, Winners},
};

const BAKE: &str = "run `cargo xtask bake` (or `cargo clbake bake`)";

#[derive(Default)]
pub struct Resolved {
    /// One for each variant, or one.
    pub programs: Vec<ResolvedProgram>,
    /// The name of the package.
    pub package: String,
    pub binary_only: bool,
    /// The folder at which paths start.
    pub root: PathBuf,
    /// The files whose change must rebuild the crate, as full paths.
    pub watched: Vec<PathBuf>,
    /// The bundle's full path, if a program embeds it.
    pub bundle: Option<PathBuf>,
    pub report: Report,
}

pub struct ResolvedProgram {
    pub variant: Option<Ident>,
    /// `gemm::single`.
    pub name: String,
    pub id: Digest,
    pub request: Request,
    /// `None` if nothing could be read.
    pub interface: Option<Interface>,
    /// `None` if the source files are gone.
    pub source: Option<Source>,
    pub baked: Baked,
    pub winners: Winners,
}

impl ResolvedProgram {
    /// The choices of run-time defines to bake.
    pub fn choices(&self, invocation: &Invocation) -> Vec<Choice> {
        let mut choices = invocation.runtime_defines.choices();
        choices.extend_from_slice(&self.winners.to_bake);
        choices
    }
}

pub struct Source {
    pub flat: Flat,
    pub inputs: Vec<Input>,
    /// The part of `flat` that holds the guarded copies.
    pub guarded_text: String,
    /// Whether run-time defines decide some kernel's required work-group size.
    pub work_group_sizes_vary: bool,
}

impl Source {
    pub fn hash(&self, request: &Request) -> Digest {
        // Proofs fit only the copies that were made with them, which another release may change.
        source_hash(&(clbake_analyzer::fingerprint(request, &self.inputs) + &self.guarded_text))
    }

    pub fn text_hash(&self) -> Digest {
        text_hash(&self.inputs.iter().map_vec(|input| &*input.text))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Baked {
    Fresh,
    Missing,
    Stale,
}

pub fn resolve(invocation: &Invocation, binary_only: bool) -> Resolved {
    let mut resolved = Resolved {
        programs: programs(invocation),
        report: invocation.report.clone(),
        ..Resolved::default()
    };
    let report = &mut resolved.report;
    if report.has_errors() {
        // Reading with half the options would only add errors that follow from this one.
        return resolved;
    }
    let Some(package) = Package::current() else {
        let text = "paths start at the crate's manifest, and CARGO_MANIFEST_DIR is not set; \
                    build with Cargo, or set it";
        report.error(invocation.span(), text.to_owned());
        return resolved;
    };
    resolved.package.clone_from(&package.name);
    resolved.binary_only = binary_only || package.binary_only;
    resolved.root.clone_from(&package.dir);

    let bundle_path = Bundle::path(&invocation.module_name());
    let file = package.read_bundle(&bundle_path);
    let bundle = match &file {
        Ok(bytes) => Bundle::parse(bytes)
            .map(Some)
            .map_err(|error| error.to_string()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(format!("cannot be read: {error}")),
    };
    let bundle_path = package.dir.join(bundle_path);
    resolved
        .watched
        .push_all(file.is_ok().then(|| bundle_path.clone()));

    let mut resolver = Resolver {
        invocation,
        package: &package,
        resolved: &mut resolved,
    };
    resolver.run(&bundle);

    if resolved
        .programs
        .iter()
        .any(|program| program.baked == Baked::Fresh)
    {
        // Embedding the file watches it too.
        resolved.watched.retain(|path| *path != bundle_path);
        resolved.bundle = Some(bundle_path);
    }
    if let Some(dir) = &package.record_dir
        && !resolved.report.has_errors()
        && let Err(error) =
            record::write(dir, &package, invocation, &resolved, bundle.ok().flatten())
    {
        let text = format!("cannot record this program in {}: {error}", dir.display());
        resolved.report.error(invocation.span(), text);
    }
    resolved
}

/// The programs that the invocation asks for, with nothing read yet.
fn programs(invocation: &Invocation) -> Vec<ResolvedProgram> {
    let program = |variant: Option<&Ident>, request: Request| {
        let name = match variant {
            Some(variant) => format!("{}::{}", invocation.module_name(), variant.unraw()),
            None => invocation.module_name(),
        };
        ResolvedProgram {
            variant: variant.cloned(),
            id: program_id(&name, &request, invocation),
            name,
            request,
            interface: None,
            source: None,
            baked: Baked::Missing,
            winners: Winners::default(),
        }
    };
    if invocation.variants.is_empty() {
        return vec![program(None, invocation.request.clone())];
    }
    let variants = invocation.variants.iter();
    let variants =
        variants.map(|variant| program(Some(&variant.name), variant.request(&invocation.request)));
    variants.collect_vec()
}

fn program_id(name: &str, request: &Request, invocation: &Invocation) -> Digest {
    let spellings = |paths: &[String]| paths.iter().map_vec(|path| invocation.spelling(path));
    let (defines, declared) = (
        request.defines.iter(),
        invocation.runtime_defines.declared.iter(),
    );
    let options = ProgramOptions {
        name,
        files: spellings(&request.files),
        include: spellings(&request.include),
        defines: defines.map_vec(|define| (define.name(), define.value())),
        runtime_defines: declared
            .map_vec(|define| (define.ident.to_string(), define.ty.to_string())),
        std: request.std.to_string(),
        options: &request.options,
        requires: &request.requires,
        is_generic: invocation.is_generic,
        has_guards: invocation.has_guards,
    };
    options.id()
}

struct Resolver<'a> {
    invocation: &'a Invocation,
    package: &'a Package,
    resolved: &'a mut Resolved,
}

impl Resolver<'_> {
    /// `bundle` is the file if it is there, or what is wrong with it.
    fn run(&mut self, bundle: &Result<Option<Bundle<'_>>, String>) {
        let files = &self.invocation.files;
        let missing = files
            .iter()
            .filter(|file| !self.package.locate(&file.value).is_file())
            .collect_vec();
        let holds_us = match bundle {
            Ok(Some(bundle)) => self
                .resolved
                .programs
                .iter()
                .all(|program| bundle.program(&program.id).is_some()),
            Ok(None) => false,
            Err(_) => true,
        };
        // A build script's output may be there when the files in the package are not.
        let is_gone = |file: &SourcePath| {
            !file.variables.is_empty() || !self.package.locate(&file.value).is_file()
        };
        let sources_gone = self.resolved.binary_only
            && holds_us
            && !missing.is_empty()
            && files.iter().all(is_gone);

        if missing.is_empty() {
            self.read_sources();
        } else if !sources_gone {
            for file in missing {
                let text = self.not_found(&file.value);
                self.resolved.report.error(file.span, text);
            }
        }
        if self.resolved.report.has_errors() {
            return;
        }

        let intact = bundle.as_ref().ok().and_then(Option::as_ref);
        winners::resolve(self.invocation, self.package, intact, self.resolved);

        let problem = match bundle {
            Ok(Some(bundle)) => self.match_bundle(bundle),
            Ok(None) => self
                .resolved
                .binary_only
                .then(|| "does not exist".to_owned()),
            Err(problem) => {
                self.resolved
                    .programs
                    .iter_mut()
                    .for_each(|program| program.baked = Baked::Stale);
                Some(problem.clone())
            }
        };
        if self.package.record_dir.is_none() || sources_gone {
            self.report_bundle(problem, sources_gone);
        }
    }

    fn not_found(&self, file: &str) -> String {
        let mut text = format!(
            "cannot find the file `{file}`\n\
             looked for {}\n\
             help: paths start at the folder of the crate's Cargo.toml",
            self.package.locate(file).display()
        );
        if self.resolved.binary_only {
            text += &format!(
                "\nnote: a binary-only program builds without its source only if `{}` was baked \
                 from this same invocation",
                self.bundle_name()
            );
        }
        text
    }

    fn read_sources(&mut self) {
        let mut diagnostics = Vec::new();
        for program in &mut self.resolved.programs {
            let defines = &self.invocation.runtime_defines;
            let (request, open) = (&program.request, &mut |path: &str| self.package.open(path));
            let (reading, guarded_text) =
                proofs::read(request, defines, self.invocation.has_guards, open);
            let mut reading = family::generalise(reading, request, defines, open);
            if !self.invocation.is_generic {
                reading.interface.forget_aliases();
            }
            // After an error, a program with no kernel was probably not understood at all.
            let is_lost = reading.interface.kernels.is_empty() && reading.errors().next().is_some();
            program.interface = (!is_lost).then_some(reading.interface);
            let paths = reading
                .inputs
                .iter()
                .map(|input| self.package.locate(&input.path));
            self.resolved.watched.push_all(paths);
            program.source = Some(Source {
                flat: reading.flat,
                inputs: reading.inputs,
                guarded_text,
                work_group_sizes_vary: reading.work_group_sizes_vary,
            });
            diagnostics.push(reading.diagnostics);
        }
        self.resolved.watched.order();
        self.resolved.watched.dedup();

        for diagnostic in diagnostics.iter().flatten() {
            let text = diagnostic.to_string().trim_end().to_owned()
                + &self.variants_note(diagnostic, &diagnostics);
            // Of joined files, point at the one with the problem.
            let path = diagnostic.location.as_ref().map(|location| &location.file);
            let file = self
                .invocation
                .files
                .iter()
                .find(|file| Some(&file.value) == path);
            let span = file.map_or(self.invocation.span(), |file| file.span);
            match diagnostic.severity {
                Severity::Error => self.resolved.report.error(span, text),
                Severity::Warning => self.resolved.report.warning(span, text),
            }
        }
    }

    /// Names the variants that have `diagnostic`, unless all of them do.
    fn variants_note(&self, diagnostic: &Diagnostic, by_program: &[Vec<Diagnostic>]) -> String {
        let affected = std::iter::zip(&self.resolved.programs, by_program)
            .filter(|(_, diagnostics)| diagnostics.contains(diagnostic))
            .map_vec(|(program, _)| format!("`{}`", program.name));
        if affected.len() == by_program.len() {
            return String::new();
        }
        format!("\nnote: only in {}", affected.join(", "))
    }

    /// Marks each program as fresh or not, and returns the first reason why one is not.
    fn match_bundle(&mut self, bundle: &Bundle<'_>) -> Option<String> {
        let can_bake = self.invocation.runtime_defines.unlisted().next().is_none();
        let is_expected = self.resolved.binary_only || (can_bake && !self.package.is_test);
        let defines = &self.invocation.runtime_defines;
        let mut problems = Vec::new();
        for program in &mut self.resolved.programs {
            let name = &program.name;
            let Some(baked) = bundle.program(&program.id) else {
                if is_expected {
                    program.baked = Baked::Stale;
                    problems.push(format!("is stale: it has no `{name}` with these options"));
                }
                continue;
            };
            program.baked = Baked::Stale;
            if program.source.as_ref().is_some_and(|source| {
                source.hash(&program.request) != baked.source && source.text_hash() != baked.source
            }) {
                problems.push(format!("is stale: the source of `{name}` has changed"));
                continue;
            }
            if self.resolved.binary_only {
                // The stored interface is the one that the binaries were checked against, and it
                // has no comments to leave in a library's metadata.
                match baked.interface.unpack() {
                    Ok(mut interface) => {
                        // Those of the source are as true, and an old bundle has none.
                        if let Some(read) = program.interface.take() {
                            interface.proofs = read.proofs;
                        }
                        program.interface = Some(interface);
                    }
                    Err(error) => {
                        problems.push(error.to_string());
                        continue;
                    }
                }
            }
            program.baked = Baked::Fresh;
            let mut held = HashSet::new();
            for entry in &baked.entries {
                held.insert(entry.defines.clone());
            }
            let choices = program.choices(self.invocation).into_iter();
            let mut labels = choices.map(|choice| defines_label(&defines.named(&choice)));
            if let Some(label) = labels
                .find(|label| !held.contains(label))
                .filter(|_| can_bake)
            {
                let with = if label.is_empty() { "" } else { " with " };
                problems.push(format!(
                    "is stale: it has no binary of `{name}`{with}{label}"
                ));
            }
        }
        problems.into_iter().next()
    }

    fn report_bundle(&mut self, problem: Option<String>, sources_gone: bool) {
        let (module, bundle) = (self.invocation.module_name(), self.bundle_name());
        let (report, span) = (&mut self.resolved.report, self.invocation.span());
        if self.resolved.binary_only
            && let Some(define) = self.invocation.runtime_defines.unlisted().next()
        {
            let (name, ty) = (&define.ident, &define.ty);
            let text = format!(
                "`{module}` is binary-only, so it cannot be built for a new value of `{name}`\n\
                 help: list the values to bake: `{name}: {ty} in [..]`"
            );
            return report.error(name.span(), text);
        }
        let Some(problem) = problem else { return };
        if self.resolved.binary_only {
            let restore = if sources_gone {
                "restore it, or restore the source and "
            } else {
                ""
            };
            let text = format!(
                "`{module}` is binary-only, but `{bundle}` {problem}\nhelp: {restore}{BAKE}"
            );
            report.error(span, text);
        } else {
            let text = format!("`{bundle}` {problem}\nthe source is used instead; {BAKE}");
            report.warning(span, text);
        }
    }

    fn bundle_name(&self) -> String {
        Bundle::path(&self.invocation.module_name())
            .to_string_lossy()
            .replace('\\', "/")
    }
}
