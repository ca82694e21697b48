//! Processor time, which other work on the machine hardly disturbs.

/// The milliseconds that this process and its finished children have used.
#[cfg(unix)]
pub fn now() -> f64 {
    let mut total = 0.0;
    for who in [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN] {
        // SAFETY: `rusage` is all integers, so zeros are valid, and the call writes only to it.
        let usage = unsafe {
            let mut usage = std::mem::zeroed();
            assert_eq!(libc::getrusage(who, &mut usage), 0);
            usage
        };
        for time in [usage.ru_utime, usage.ru_stime] {
            total += time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3;
        }
    }
    total
}

/// Elapsed milliseconds stand in where there is no `getrusage`.
#[cfg(not(unix))]
pub fn now() -> f64 {
    let elapsed = std::time::UNIX_EPOCH.elapsed().unwrap();
    elapsed.as_secs_f64() * 1e3
}
