//! Finding and running the compilers that are not part of a driver.

use std::{
    env,
    ffi::OsStr,
    fmt, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail};

/// As the value of a tool's variable: go without the tool, whatever is installed.
const NONE: &str = "none";

/// Where to look for a tool.
pub(super) struct Search {
    /// The plain name. `NAME-15` and the like are found too.
    pub name: &'static str,
    /// The variable that names the tool, and ends the search.
    pub variable: &'static str,
    /// What stands before the version in the output of `--version`.
    pub version_after: &'static str,
    /// The folders to search after those of `PATH`.
    pub folders: Vec<PathBuf>,
}

type Describe = fn(&Path) -> Option<Vec<u8>>;

impl Search {
    /// Every installed copy that runs, the preferred one first.
    ///
    /// # Errors
    /// The variable names something else than this tool.
    pub fn all(&self) -> Result<Vec<Tool>> {
        self.all_described_by(|path| {
            Some(Command::new(path).arg("--version").output().ok()?.stdout)
        })
    }

    /// [`Search::all`] for a tool that has no `--version`. `describe` runs it, and gives the text
    /// that holds its version.
    pub fn all_described_by(&self, describe: Describe) -> Result<Vec<Tool>> {
        if let Some(named) = env::var_os(self.variable).filter(|named| !named.is_empty()) {
            if named == NONE {
                return Ok(Vec::new());
            }
            let tool = which::which(&named)
                .ok()
                .and_then(|path| std::path::absolute(path).ok())
                .and_then(|path| self.ask(path, describe));
            return Ok(vec![tool.with_context(|| {
                let (variable, name, named) = (self.variable, self.name, named.display());
                format!(
                    "{variable} is `{named}`, which is not a working {name}; correct or unset it"
                )
            })?]);
        }
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = env::split_paths(&path).chain(self.folders.iter().cloned());
        let mut seen = Vec::new();
        let mut tools = Vec::new();
        for folder in folders.filter(|folder| folder.is_absolute()) {
            for file in starting_with(&folder, self.name) {
                let Ok(real) = fs::canonicalize(&file) else {
                    continue;
                };
                if self.is_named(&file) && !seen.contains(&real) {
                    seen.push(real);
                    tools.extend(self.ask(file, describe));
                }
            }
        }
        Ok(tools)
    }

    fn is_named(&self, file: &Path) -> bool {
        let suffix = file.file_name().and_then(OsStr::to_str).and_then(|name| {
            name.strip_prefix(self.name)?
                .strip_suffix(env::consts::EXE_SUFFIX)
        });
        suffix.is_some_and(|suffix| {
            suffix.is_empty()
                || suffix
                    .strip_prefix('-')
                    .unwrap_or(suffix)
                    .parse::<u8>()
                    .is_ok()
        })
    }

    fn ask(&self, path: PathBuf, describe: Describe) -> Option<Tool> {
        let description = describe(&path)?;
        let text = String::from_utf8_lossy(&description);
        let version = Version::starting(text.split_once(self.version_after)?.1)?;
        Some(Tool {
            name: self.name,
            path,
            version,
        })
    }
}

/// What `folder` holds under names that start with `prefix`, in order.
pub(super) fn starting_with(folder: impl AsRef<Path>, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

/// The file that `variable` names, else the first of `usual` that exists.
pub(super) fn find_file(
    variable: &str,
    usual: impl IntoIterator<Item = PathBuf>,
) -> Result<Option<PathBuf>> {
    match env::var_os(variable).filter(|named| !named.is_empty()) {
        Some(named) if named == NONE => Ok(None),
        Some(named) if Path::new(&named).is_file() => Ok(Some(std::path::absolute(named)?)),
        Some(named) => bail!(
            "{variable} is `{}`, which is not a file; correct or unset it",
            named.display()
        ),
        None => Ok(usual.into_iter().find(|path| path.is_file())),
    }
}

/// The folder that `variable` names, else those of `usual` that hold `file`.
pub(super) fn find_folders(
    variable: &str,
    file: &str,
    usual: Vec<PathBuf>,
) -> Result<Vec<PathBuf>> {
    let holds_file = |folder: &Path| folder.join(file).is_file();
    match env::var_os(variable).filter(|named| !named.is_empty()) {
        Some(named) if named == NONE => Ok(Vec::new()),
        Some(named) if holds_file(named.as_ref()) => Ok(vec![std::path::absolute(named)?]),
        Some(named) => bail!(
            "{variable} is `{}`, which is not a folder with `{file}`; correct or unset it",
            named.display()
        ),
        None => Ok(usual
            .into_iter()
            .filter(|folder| holds_file(folder))
            .collect()),
    }
}

/// A version such as 15.0.6.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version(Vec<u32>);

impl Version {
    /// The version that `text` starts with.
    pub fn starting(text: &str) -> Option<Self> {
        let dotted = text
            .split(|c: char| !c.is_ascii_digit() && c != '.')
            .next()?;
        let parts: Vec<_> = dotted
            .split('.')
            .map_while(|part| part.parse().ok())
            .collect();
        (!parts.is_empty()).then_some(Self(parts))
    }

    pub fn major(&self) -> u32 {
        self.0[0]
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.0.iter().map(u32::to_string).collect();
        f.write_str(&parts.join("."))
    }
}

/// An installed program. It displays as its name and version.
#[derive(Debug, Clone)]
pub(super) struct Tool {
    pub name: &'static str,
    pub path: PathBuf,
    pub version: Version,
}

/// How a run of a [`Tool`] ended.
pub(super) struct Run<T = Vec<u8>> {
    /// What it wrote, if it succeeded.
    pub output: Option<T>,
    /// Its messages.
    pub log: String,
}

impl Tool {
    /// Runs `TOOL ARGS.. INPUT -o output` on `contents`, in a folder of its own. The names are
    /// relative, so that no path of this machine gets into the output.
    pub fn run(&self, args: &[impl AsRef<OsStr>], input: &str, contents: &[u8]) -> Result<Run> {
        let args = args.iter().map(AsRef::as_ref);
        let args = Vec::from_iter(args.chain([input, "-o", "output"].map(OsStr::new)));
        let Run { output, log } = self.run_for_files(&args, input, contents, ["output"])?;
        let output = output.map(|[output]| output);
        Ok(Run { output, log })
    }

    /// [`Tool::run`] with nothing added to `args`, for a tool that writes the files `outputs`.
    pub fn run_for_files<const N: usize>(
        &self,
        args: &[impl AsRef<OsStr>],
        input: &str,
        contents: &[u8],
        outputs: [&str; N],
    ) -> Result<Run<[Vec<u8>; N]>> {
        let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
        fs::write(folder.path().join(input), contents).context("cannot write a temporary file")?;
        let ended = Command::new(&self.path)
            .args(args)
            .current_dir(folder.path())
            .stdin(Stdio::null())
            .output()
            .with_context(|| format!("cannot run {}", self.path.display()))?;
        let mut log = String::from_utf8_lossy(&[ended.stdout, ended.stderr].concat()).into_owned();
        // After a fatal error, LLVM's tools go on with a long backtrace of their own.
        let cause = log.split("PLEASE submit").next().unwrap_or_default();
        log.truncate(cause.trim_end().len());
        if ended.status.code().is_none() {
            log = format!("{log}\n{self} ended with {}", ended.status)
                .trim_start()
                .to_owned();
        }
        let output = outputs.map(|name| fs::read(folder.path().join(name)).unwrap_or_default());
        Ok(Run {
            output: ended.status.success().then_some(output),
            log,
        })
    }

    /// [`Tool::run`], where a failure is an error that holds the log.
    pub fn convert(
        &self,
        args: &[impl AsRef<OsStr>],
        input: &str,
        contents: &[u8],
    ) -> Result<Vec<u8>> {
        let Run { output, log } = self.run(args, input, contents)?;
        output.with_context(|| format!("{self} failed:\n{log}"))
    }

    /// The folder above the tool's own, with links followed.
    pub fn prefix(&self) -> Option<PathBuf> {
        Some(
            fs::canonicalize(&self.path)
                .ok()?
                .parent()?
                .parent()?
                .to_owned(),
        )
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_end_where_the_numbers_do() {
        let read = |text| Version::starting(text).map(|version| version.to_string());
        assert_eq!(read("15.0.6\nTarget: x86_64").unwrap(), "15.0.6");
        assert_eq!(read("21.0.0git (https://").unwrap(), "21.0.0");
        assert_eq!(read("13.0.88.").unwrap(), "13.0.88");
        assert_eq!(read("unknown"), None);
        assert!(Version::starting("12.10") > Version::starting("12.9"));
    }

    #[test]
    fn only_plain_and_versioned_names_are_the_tool() {
        let search = Search {
            name: "clang",
            variable: "",
            version_after: "",
            folders: Vec::new(),
        };
        let is_named =
            |name| search.is_named(Path::new(&format!("{name}{}", env::consts::EXE_SUFFIX)));
        assert!(["clang", "clang-15", "clang19"].into_iter().all(is_named));
        assert!(
            !["clang++", "clangd", "clang-cpp-15", "clang-"]
                .into_iter()
                .any(is_named)
        );
    }
}
