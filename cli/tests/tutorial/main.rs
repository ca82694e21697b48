//! Follows docs/tutorial.md as a reader would, by reading the page itself.
//!
//! | Block | Is |
//! |---|---|
//! | `c`, `rust` | a file, named in a comment on its first line |
//! | `diff` | an edit of the file that its first line names |
//! | `console` | commands after `$ `, each with lines that it must print, in which `…` is any text |

#[path = "../support/mod.rs"]
mod support;

use std::{fs, path::PathBuf};

use support::{OCLGRIND, POCL, Run, Scratch, checkout};

struct Reader {
    scratch: Scratch,
    folder: PathBuf,
    commands_run: usize,
}

#[test]
fn every_step_gives_what_the_page_shows() {
    let page = fs::read_to_string(checkout().join("docs/tutorial.md")).unwrap();
    let scratch = Scratch::new();
    let mut reader = Reader {
        folder: scratch.root.clone(),
        scratch,
        commands_run: 0,
    };
    for block in page.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("c" | "rust", text) => reader.write(text),
            ("diff", text) => reader.edit(text),
            ("console", text) => text.split("$ ").skip(1).for_each(|step| reader.run(step)),
            (language, _) => panic!("a block of `{language}` would go untested"),
        }
    }
    assert_eq!(reader.commands_run, page.matches("\n$ ").count());
}

impl Reader {
    fn write(&self, text: &str) {
        let path = text.lines().next().unwrap().strip_prefix("// ").unwrap();
        fs::write(self.folder.join(path), text).unwrap();
    }

    fn edit(&self, diff: &str) {
        let (header, changes) = diff.split_once('\n').unwrap();
        let path = self.folder.join(header.strip_prefix("--- ").unwrap());
        let without = |sign| {
            let kept = changes.lines().filter(|line| !line.starts_with(sign));
            kept.fold(String::new(), |text, line| text + &line[1..] + "\n")
        };
        let (text, old) = (fs::read_to_string(&path).unwrap(), without('+'));
        assert_eq!(text.matches(&old).count(), 1, "{diff}\nin\n{text}");
        fs::write(path, text.replace(&old, &without('-'))).unwrap();
    }

    fn run(&mut self, step: &str) {
        self.commands_run += 1;
        let (line, shown) = step.split_once('\n').unwrap();
        let mut command = match Vec::from_iter(line.split(' ')).as_slice() {
            ["cd", folder] => {
                self.folder.push(folder);
                // With these versions, Cargo needs no network.
                let lock = "Cargo.lock";
                fs::copy(checkout().join(lock), self.folder.join(lock)).unwrap();
                return;
            }
            ["cargo", "clbake", arguments @ ..] => self.scratch.clbake(arguments),
            ["cargo", arguments @ ..] => self.scratch.cargo(arguments),
            [program] => self.scratch.command(self.folder.join(program)),
            _ => panic!("cannot run `{line}`"),
        };
        command
            .current_dir(&self.folder)
            .with_drivers(&self.scratch, &[POCL, OCLGRIND]);
        let status = match shown.get(..6) {
            Some("error:" | "Error:") if line.starts_with("cargo build") => 101,
            Some("error:" | "Error:") => 1,
            _ => 0,
        };
        let printed = command.exits(status);
        let all = printed.stderr + &printed.stdout;
        let mut lines = all.lines();
        for pattern in shown.lines() {
            assert!(
                lines.any(|line| fits(line, pattern)),
                "`{line}` does not print\n{pattern}\nin its place in\n{all}"
            );
        }
    }
}

fn fits(line: &str, pattern: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('…') else {
        return line == pattern;
    };
    line.strip_prefix(start).is_some_and(|line| {
        (0..=line.len()).any(|skipped| line.get(skipped..).is_some_and(|end| fits(end, rest)))
    })
}
