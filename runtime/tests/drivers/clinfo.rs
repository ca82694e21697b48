//! Our properties against those of `clinfo --raw`, on the chosen driver.

use std::{collections::BTreeMap, process::Command};

use clbake::{Device, PropertyValue, Version};

/// What `clinfo` shows beside the core properties of platforms and devices.
const NOT_CORE: [&str; 7] = [
    "_KHR",
    "_EXT",
    "_INTEL",
    "_AMD",
    "_NV",
    "_ARM",
    "_SPIR_VERSIONS",
];

/// The driver reports what is free at that moment, or the clock as it runs.
const CHANGING: [&str; 3] = [
    "CL_DEVICE_GLOBAL_MEM_SIZE",
    "CL_DEVICE_MAX_MEM_ALLOC_SIZE",
    "CL_DEVICE_MAX_CLOCK_FREQUENCY",
];

fn clinfo(device: &Device) -> BTreeMap<String, String> {
    let indices = format!("{}:{}", device.platform().index(), device.index().unwrap());
    let output = Command::new("clinfo")
        .args(["--raw", "-d", &indices])
        .output();
    let output = output.expect("these tests need clinfo");
    let row = |line: &str| {
        let line = &line[line.find("CL_")?..];
        let (name, value) = line.split_once(' ').unwrap_or((line, ""));
        let name = name.replace("QUEUE_ON_HOST_PROPERTIES", "QUEUE_PROPERTIES");
        Some((name, value.to_owned()))
    };
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(row)
        .collect()
}

/// The value as `clinfo --raw` writes it.
fn raw(name: &str, value: &PropertyValue) -> String {
    let packed = |v: &Version| format!("{:#x}", v.major << 22 | v.minor << 12 | v.patch);
    match value {
        PropertyValue::Bool(true) => "CL_TRUE".into(),
        PropertyValue::Bool(false) => "CL_FALSE".into(),
        PropertyValue::Number(0) => "0".into(),
        PropertyValue::Number(id) if name == "CL_DEVICE_VENDOR_ID" => format!("{id:#x}"),
        PropertyValue::Number(n) | PropertyValue::Bytes(n) | PropertyValue::Quantity(n, _) => {
            n.to_string()
        }
        PropertyValue::Text(text) => text.clone(),
        PropertyValue::List(names) => names.join(" "),
        PropertyValue::Sizes(sizes) => sizes.iter().map(|size| format!("{size} ")).collect(),
        // `clinfo` prints this bit for single precision only.
        PropertyValue::Flags(flags) if !name.contains("SINGLE") => flags
            .names()
            .join(" ")
            .replace("CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT", ""),
        PropertyValue::Flags(flags) => flags.names().join(" "),
        PropertyValue::Version(version) => packed(version),
        PropertyValue::Versions(list) => {
            let items = list
                .iter()
                .map(|(name, version)| format!("{name}:{}", packed(version)));
            items.collect::<Vec<_>>().join(" ")
        }
        other => panic!("no rule for {other:?}"),
    }
}

fn words(text: &str) -> Vec<&str> {
    let words = text
        .split([' ', '|', ';'])
        .filter(|word| !matches!(*word, "" | "CL_NONE"));
    let mut words: Vec<_> = words.collect();
    words.sort_unstable();
    words
}

#[test]
fn every_core_property_that_clinfo_shows_is_ours_with_the_same_value() {
    let device = Device::best().unwrap();
    let properties = [device.platform().properties(), device.properties()].concat();
    let ours: BTreeMap<_, _> = properties
        .iter()
        .map(|p| (p.name, raw(p.name, &p.value)))
        .collect();

    let (mut compared, mut differences) = (0, Vec::new());
    for (name, theirs) in clinfo(&device) {
        let failed = theirs.contains("<print") || theirs.contains(": error ");
        let is_core = ["CL_DEVICE_", "CL_DRIVER_", "CL_PLATFORM_"]
            .iter()
            .any(|start| name.starts_with(start))
            && !NOT_CORE.iter().any(|end| name.ends_with(end));
        match ours.get(name.as_str()) {
            Some(_) if CHANGING.contains(&name.as_str()) => {}
            Some(ours) if words(ours) == words(&theirs) => compared += 1,
            None if failed || !is_core => {}
            ours => differences.push(format!(
                "{name}: {ours:?}, but clinfo has {:?}",
                theirs.trim()
            )),
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
    assert!(compared >= 60, "only {compared} were compared");
}
