//! `cache`: shows and empties the runtime's cache of built programs.

use std::time::SystemTime;

use anyhow::Result;
use clbake::Cache;
use indicatif::HumanDuration;

use crate::ui::{self, Table};

/// Show or empty the cache of programs that were built from source
#[derive(clap::Args)]
#[command(arg_required_else_help = true, after_help = ui::examples(&[
    ("cache list", "what is cached, the last used first"),
    ("cache clear", "make the next run build from source"),
]))]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print the cache's folder, which CLBAKE_CACHE_DIR sets
    Dir,
    /// List the entries
    List,
    /// Delete the entries, and nothing else in the folder
    Clear,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let cache = Cache::from_env()?;
    match args.action {
        Action::Dir => ui::print(cache.dir().display()),
        Action::List => list(&cache),
        Action::Clear => {
            let programs = ui::count(cache.clear()?, "cached program");
            let folder = cache.dir().display();
            ui::status("Removed", format_args!("{programs} from {folder}"));
            Ok(())
        }
    }
}

fn list(cache: &Cache) -> Result<()> {
    let entries = cache.entries()?;
    let mut table = Table::new(["Program", "Device", "Size", "Last used"]).align_right(&[2]);
    for entry in &entries {
        let age = SystemTime::now().duration_since(entry.last_used);
        table.row([
            entry.program.as_deref().unwrap_or("(damaged)"),
            entry.device.as_deref().unwrap_or_default(),
            &ui::size(entry.size),
            &format!("{} ago", HumanDuration(age.unwrap_or_default())),
        ]);
    }
    if !entries.is_empty() {
        ui::print(table)?;
    }
    let summary = format!(
        "{}, {} of at most {}, in {}",
        ui::count(entries.len(), "cached program"),
        ui::size(entries.iter().map(|entry| entry.size).sum()),
        ui::size(cache.limit()),
        cache.dir().display()
    );
    ui::status("Total", summary);
    Ok(())
}
