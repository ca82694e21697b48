//! What the cache keys on, and what it does with files that are not as it left them.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use clbake::{__private::CacheFile, Cache, Context, OriginKind, Program, ProgramBuilder};
use tempfile::TempDir;

use crate::{
    answer::{SOURCE, TEMPLATE, outcome, run},
    child::{assert_has, files},
};

struct Cached {
    context: Context,
    cache: Cache,
    dir: TempDir,
}

impl Cached {
    fn new() -> Self {
        let (context, dir) = (Context::new().unwrap(), TempDir::new().unwrap());
        let cache = Cache::new(dir.path().join("nested/cache"));
        context.set_cache(Some(cache.clone()));
        Self {
            context,
            cache,
            dir,
        }
    }

    /// Builds, runs and saves.
    fn outcome(&self, builder: ProgramBuilder) -> String {
        let outcome = outcome(&builder.build(&self.context).unwrap()).unwrap();
        Cache::flush();
        outcome
    }

    fn plain(&self) -> String {
        self.outcome(Program::builder().source(SOURCE))
    }

    fn only_file(&self) -> PathBuf {
        let [file] = files(self.cache.dir()).try_into().unwrap();
        file
    }
}

fn age(path: &Path, hours: u64) {
    let then = SystemTime::now() - Duration::from_secs(3600 * hours);
    File::options()
        .append(true)
        .open(path)
        .unwrap()
        .set_modified(then)
        .unwrap();
}

#[test]
fn a_program_that_was_dropped_is_a_hit_with_its_log() {
    let cached = Cached::new();
    let source = format!("#warning kept\n{SOURCE}");
    let first = Program::from_source(&cached.context, &source).unwrap();
    assert_eq!(
        outcome(&first).unwrap(),
        "42 from source (not in the cache)"
    );
    let log = first.build_logs()[0].to_string();
    drop(first);
    // Another test's flush may have begun this save, which a wait for the device then leaves to it.
    Cache::flush();

    let second = Program::from_source(&cached.context, &source).unwrap();
    assert_eq!(outcome(&second).unwrap(), "42 from cache");
    assert_eq!(second.build_logs()[0].to_string(), log);
    assert_eq!(second.kernel_names(), ["answer"]);
}

#[test]
fn includes_defines_and_options_count_in_the_key() {
    let cached = Cached::new();
    let (file, header) = (
        cached.dir.path().join("k.cl"),
        cached.dir.path().join("k.h"),
    );
    fs::write(&file, format!("#include \"k.h\"\n{TEMPLATE}")).unwrap();
    let builder = |step| Program::builder().file(&file).define("STEP", step);
    let miss = |value| format!("{value} from source (not in the cache)");

    fs::write(&header, "#define VALUE 10 + STEP").unwrap();
    assert_eq!(cached.outcome(builder(1)), miss(11));
    assert_eq!(cached.outcome(builder(2)), miss(12));
    assert_eq!(
        cached.outcome(builder(1).options("-cl-mad-enable")),
        miss(11)
    );
    assert_eq!(cached.outcome(builder(1)), "11 from cache");
    fs::write(&header, "#define VALUE 20 + STEP").unwrap();
    assert_eq!(cached.outcome(builder(1)), miss(21));
    assert_has(
        cached.outcome(builder(1).no_cache()),
        "21 from source (no cache: ",
    );
}

#[test]
fn a_launch_by_name_is_checked_after_a_hit_as_after_a_build() {
    let cached = Cached::new();
    let refusal = |origin| {
        let source = "kernel void scale(float factor) {}";
        let program = Program::from_source(&cached.context, source).unwrap();
        assert_eq!(program.origin().kind(), origin);
        Cache::flush();
        // SAFETY: the kernel does nothing.
        let launched = unsafe { program.kernel("scale").unwrap().launch(1, clbake::args![2]) };
        launched.unwrap_err().to_string()
    };
    let from_source = refusal(OriginKind::Source);
    assert_has(&from_source, "argument `factor`: the kernel takes `float`");
    assert_eq!(refusal(OriginKind::Cache), from_source);
}

#[test]
fn a_file_of_version_1_is_still_read() {
    let entry = CacheFile {
        name: "old".into(),
        binary: b"code".to_vec(),
        ..CacheFile::default()
    };
    let mut file = entry.encode();
    // It has no field for the parameters, which here is the one byte before the binary's length.
    assert_eq!(file.remove(file.len() - 6), 0);
    file[7] = 1;
    CacheFile::seal(&mut file);
    assert_eq!(CacheFile::decode(&file).unwrap(), entry);
}

#[test]
fn the_order_of_a_map_does_not_count() {
    let cached = Cached::new();
    let builder = |map: [(&str, i32); 2]| Program::builder().source(TEMPLATE).defines(map);
    cached.outcome(builder([("VALUE", 5), ("OTHER", 1)]));
    assert_eq!(
        cached.outcome(builder([("OTHER", 1), ("VALUE", 5)])),
        "5 from cache"
    );
}

#[test]
fn a_damaged_or_refused_entry_is_a_miss_and_is_replaced() {
    let cached = Cached::new();
    cached.plain();
    let file = cached.only_file();
    let good = fs::read(&file).unwrap();
    let edited = |edit: fn(&mut CacheFile)| {
        let mut entry = CacheFile::decode(&good).unwrap();
        edit(&mut entry);
        entry.encode()
    };
    let mut flipped = good.clone();
    flipped[good.len() - 100] ^= 4;
    for (bytes, why) in [
        (flipped, "is damaged: its checksum does not match"),
        (
            good[..good.len() / 2].to_vec(),
            "is damaged: its checksum does not match",
        ),
        (Vec::new(), "is damaged: it ends too early"),
        (
            edited(|entry| entry.input_hash[0] ^= 1),
            "is another program's",
        ),
        (
            edited(|entry| entry.driver.device.push('2')),
            "is another program's",
        ),
        (
            edited(|entry| entry.binary.clear()),
            "was refused: clCreateProgramWithBinary failed",
        ),
    ] {
        fs::write(&file, bytes).unwrap();
        assert_has(
            cached.plain(),
            &format!("42 from source (the cache entry {why}"),
        );
        assert_eq!(cached.plain(), "42 from cache");
    }
}

#[test]
fn the_checksum_sees_every_flipped_bit_pair_and_cut() {
    let entry = CacheFile {
        binary: vec![0; 37],
        ..CacheFile::default()
    };
    let good = entry.encode();
    assert_eq!(CacheFile::decode(&good).unwrap(), entry);
    let bits = good.len() * 8;
    for (first, second) in (0..bits).flat_map(|a| (a..bits).map(move |b| (a, b))) {
        let mut bad = good.clone();
        bad[first / 8] ^= 1 << (first % 8);
        bad[second / 8] ^= u8::from(first != second) << (second % 8);
        assert!(
            CacheFile::decode(&bad).is_err(),
            "bits {first} and {second}"
        );
    }
    assert!((0..good.len()).all(|len| CacheFile::decode(&good[..len]).is_err()));
}

#[test]
fn the_entry_used_longest_ago_goes_first() {
    let cached = Cached::new();
    let numbered = |value: i32| {
        let builder = Program::builder().source(TEMPLATE).define("VALUE", value);
        cached.outcome(builder.name(value.to_string()))
    };
    for (value, hours) in [(1, 3), (2, 2)] {
        numbered(value);
        age(&cached.cache.entries().unwrap()[0].path, hours);
    }
    // Like programs need not have entries of like size: PoCL's holds code for each local size that
    // was launched before the save, and another test's `Cache::flush` may save it at any time. So
    // pad the second entry until the cache is exactly full; any third one then fits in its place.
    let [second, first] = cached.cache.entries().unwrap().try_into().unwrap();
    let limit = 64 << 20;
    let padded = File::options().append(true).open(&second.path).unwrap();
    padded.set_len(limit - first.size).unwrap();
    padded.set_modified(second.last_used).unwrap();
    // Windows does not delete a file that is open.
    drop(padded);
    let full = cached.cache.clone().with_limit(limit);
    cached.context.set_cache(Some(full));

    assert_eq!(numbered(1), "1 from cache");
    numbered(3);

    let entries = cached.cache.entries().unwrap();
    let mut names: Vec<_> = entries
        .iter()
        .map(|entry| entry.program.as_deref().unwrap())
        .collect();
    names.sort_unstable();
    assert_eq!(names, ["1", "3"]);
    assert_has(
        entries[0].device.as_ref().unwrap(),
        cached.context.device().name(),
    );
}

#[test]
fn an_entry_past_the_limit_pushes_nothing_out() {
    let cached = Cached::new();
    cached.plain();
    let file = cached.only_file();
    cached
        .context
        .set_cache(Some(cached.cache.clone().with_limit(10)));
    cached.outcome(Program::builder().source(TEMPLATE).define("VALUE", 1));
    assert_eq!(cached.only_file(), file);
}

#[test]
fn only_our_own_files_are_ever_deleted() {
    let cached = Cached::new();
    assert_eq!(cached.cache.clear().unwrap(), 0);
    fs::create_dir_all(cached.cache.dir()).unwrap();
    let leave = |name: &str, hours| {
        let path = cached.cache.dir().join(name);
        fs::write(&path, "half").unwrap();
        age(&path, hours);
        path
    };
    let theirs = ["notes.clcache", "notes.tmp"].map(|name| leave(name, 9));
    let draft = |id| format!("{}.clcache.{id}-0-0.tmp", "a".repeat(64));
    let (of_the_killed, of_the_living) = (leave(&draft(1), 2), leave(&draft(2), 0));

    cached.plain();
    assert!(!of_the_killed.exists() && of_the_living.exists());
    assert_eq!(cached.cache.entries().unwrap().len(), 1);
    assert_eq!(cached.cache.clear().unwrap(), 1);
    assert_eq!(files(cached.cache.dir()), theirs);
}

#[test]
fn a_cache_that_cannot_be_written_fails_no_load() {
    let cached = Cached::new();
    fs::write(
        cached.dir.path().join("nested"),
        "a file in the folder's place",
    )
    .unwrap();
    assert_has(cached.plain(), "; no cache: cannot create ");

    let cached = Cached::new();
    let program = Program::from_source(&cached.context, SOURCE).unwrap();
    Cache::flush();
    let file = cached.only_file();
    fs::remove_file(&file).unwrap();
    fs::create_dir(&file).unwrap();
    assert_has(
        cached.plain(),
        "42 from source (the cache entry cannot be used",
    );
    assert_eq!(cached.only_file(), file);
    assert_eq!(
        (program.origin().kind(), run(&program).unwrap()),
        (OriginKind::Source, 42)
    );
}

#[cfg(unix)]
#[test]
fn entries_are_private_and_no_other_users_are_trusted() {
    use std::{ffi::CString, os::unix::fs::PermissionsExt};

    let cached = Cached::new();
    cached.plain();
    let file = cached.only_file();
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(cached.cache.dir()), mode(&file)), (0o700, 0o600));

    fs::set_permissions(&file, fs::Permissions::from_mode(0o666)).unwrap();
    assert_has(cached.plain(), "another user can write to it");
    assert_eq!(mode(&file), 0o600);

    fs::remove_file(&file).unwrap();
    let name = CString::new(file.to_str().unwrap()).unwrap();
    // SAFETY: the name ends in a NUL.
    assert_eq!(unsafe { libc::mkfifo(name.as_ptr(), 0o600) }, 0);
    assert_has(cached.plain(), "it is not a file that clbake wrote");
    assert_eq!(cached.plain(), "42 from cache");
}
