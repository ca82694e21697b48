//! Any bytes are refused, or are a cache entry that can be written again.

#![no_main]

use clbake::__private::CacheFile;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The input is laid over an empty entry, so that no seed is needed to get past the magic.
    let mut file = bytes.to_vec();
    for (byte, valid) in file.iter_mut().zip(CacheFile::default().encode()) {
        *byte ^= valid;
    }
    CacheFile::seal(&mut file);
    if let Ok(entry) = CacheFile::decode(file) {
        assert_eq!(CacheFile::decode(entry.encode()).unwrap(), entry);
    }
});
