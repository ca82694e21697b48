//! `info`: lists the platforms and devices.

use std::{collections::BTreeMap, env, path::PathBuf};

use anyhow::Result;
use clbake::{Device, Platform, Property, PropertyValue};
use serde_json::{Value, json};

use crate::{
    file,
    ui::{self, STRONG, Table},
};

/// The starts of the variables that decide which drivers show, and what they do.
const VARIABLES: [&str; 6] = [
    "CLBAKE_",
    "OCL_ICD_",
    "OCLGRIND_",
    "OPENCL_",
    "POCL_",
    "RUSTICL_",
];

/// List the OpenCL devices
///
/// The device that `Context::new` would choose is marked `*`. The first column is a selector for
/// CLBAKE_DEVICE and `--device`.
#[derive(clap::Args)]
#[command(after_help = ui::examples(&[
    ("info", "one line for each device"),
    ("info --all --output opencl.txt", "everything, for a bug report"),
]))]
pub(crate) struct Args {
    /// Show every property of every platform and device
    #[arg(short, long)]
    all: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let machine = Machine::survey();
    let report = match (args.json, args.all) {
        (true, _) => format!("{:#}", machine.json(args.all)),
        (false, true) => machine.everything(),
        (false, false) => machine.table(),
    };
    // That there is no device is what a bug report most needs to say, so it is written first.
    if let Some(path) = &args.output {
        let plain = anstream::adapter::strip_str(&report);
        file::write(path, format!("{plain}\n").as_bytes())?;
        ui::status("Wrote", path.display());
    } else if args.json || args.all || machine.devices.is_ok() {
        ui::print(report)?;
    }
    machine.devices?;
    machine.warnings.iter().for_each(ui::warning);
    Ok(())
}

/// The `PLATFORM:DEVICE` selector of a listed device.
pub(crate) fn indices(device: &Device) -> String {
    let index = device.index().unwrap_or_default();
    format!("{}:{index}", device.platform().index())
}

struct Machine {
    platforms: Vec<Platform>,
    devices: clbake::Result<Vec<Device>>,
    default: Option<Device>,
    warnings: Vec<String>,
}

impl Machine {
    fn survey() -> Self {
        let platforms = Platform::all().unwrap_or_default();
        let (devices, default) = (Device::all(), Device::best());
        let mut warnings = Vec::new();
        // With no device, the error says all of this.
        if devices.is_ok() {
            warnings.extend(platforms.iter().filter_map(|platform| {
                let error = platform.devices().err()?;
                Some(format!("the platform {platform} fails: {error}"))
            }));
            warnings.extend(match &default {
                Ok(_) => clbake::__private::unregistered_drivers(),
                Err(error) => Some(error.to_string()),
            });
        }
        Self {
            platforms,
            devices,
            default: default.ok(),
            warnings,
        }
    }

    fn is_default(&self, device: &Device) -> bool {
        self.default.as_ref() == Some(device)
    }

    fn table(&self) -> String {
        if let Err(error) = &self.devices {
            return error.to_string();
        }
        let headings = [
            "", "Type", "Device", "Platform", "Driver", "OpenCL", "Units", "Memory",
        ];
        let mut table = Table::new(headings).align_right(&[0, 6, 7]);
        for platform in &self.platforms {
            let devices = platform.devices().unwrap_or_default();
            if devices.is_empty() {
                table.row([
                    &format!("{}:-", platform.index()),
                    "",
                    "(none)",
                    platform.name(),
                ]);
            }
            for device in &devices {
                let mark = if self.is_default(device) { "* " } else { "" };
                table.row([
                    &format!("{mark}{}", indices(device)),
                    &device.device_type().to_string(),
                    device.name(),
                    platform.name(),
                    device.driver_version(),
                    device.version().split(' ').nth(1).unwrap_or_default(),
                    &(device.max_compute_units()).map_or(String::new(), |units| units.to_string()),
                    &ui::size(device.global_mem_size()),
                ]);
            }
        }
        table.to_string()
    }

    fn everything(&self) -> String {
        let mut header = format!("clbake {} on {}", env!("CARGO_PKG_VERSION"), system());
        header.extend(
            variables()
                .iter()
                .map(|(name, value)| format!("\n{name}={value}")),
        );
        let mut sections = vec![header, self.table()];
        sections.extend(
            self.warnings
                .iter()
                .map(|warning| format!("warning: {warning}")),
        );
        for platform in &self.platforms {
            let title = format!("Platform {}: {}", platform.index(), platform.name());
            sections.push(section(&title, &platform.properties()));
            for device in platform.devices().unwrap_or_default() {
                let title = format!("Device {}: {}", indices(&device), device.name());
                sections.push(section(&title, &device.properties()));
            }
        }
        sections.join("\n\n")
    }

    fn json(&self, is_whole: bool) -> Value {
        let with_properties = |mut value: Value, properties: &dyn Fn() -> Vec<Property>| {
            if is_whole {
                let properties = properties().into_iter();
                let pairs = properties.map(|property| (property.name, json_value(property.value)));
                value["properties"] = pairs.collect();
            }
            value
        };
        let device = |device: Device| {
            let summary = json!({
                "selector": indices(&device),
                "default": self.is_default(&device),
                "name": device.name(),
                "type": device.device_type().to_string(),
                "vendor": device.vendor(),
                "version": device.version(),
                "driver_version": device.driver_version(),
                "compute_units": device.max_compute_units(),
                "global_mem_size": device.global_mem_size(),
                "local_mem_size": device.local_mem_size(),
                "max_work_group_size": device.max_work_group_size(),
            });
            with_properties(summary, &|| device.properties())
        };
        let platforms = self.platforms.iter().map(|platform| {
            let devices = platform.devices().unwrap_or_default();
            let summary = json!({
                "index": platform.index(),
                "name": platform.name(),
                "vendor": platform.vendor(),
                "version": platform.version(),
                "devices": Value::from_iter(devices.into_iter().map(device)),
            });
            with_properties(summary, &|| platform.properties())
        });
        let mut report = json!({
            "clbake": env!("CARGO_PKG_VERSION"),
            "system": system(),
            "platforms": Value::from_iter(platforms),
            "warnings": self.warnings,
            "error": self.devices.as_ref().err().map(ToString::to_string),
        });
        if is_whole {
            report["variables"] = json!(variables());
        }
        report
    }
}

fn section(title: &str, properties: &[Property]) -> String {
    let mut table = Table::without_headings();
    for Property { name, value, .. } in properties {
        let lines = match value {
            PropertyValue::List(names) if !names.is_empty() => names.clone(),
            PropertyValue::Versions(list) if !list.is_empty() => (list.iter())
                .map(|(name, version)| format!("{name} {version}"))
                .collect(),
            _ => vec![value.to_string()],
        };
        for (index, line) in lines.iter().enumerate() {
            table.row([if index == 0 { *name } else { "" }, line]);
        }
    }
    format!(
        "{STRONG}{}{STRONG:#}{}",
        ui::printable(title),
        table.indented()
    )
}

fn json_value(value: PropertyValue) -> Value {
    match value {
        PropertyValue::Bool(value) => value.into(),
        PropertyValue::Number(value)
        | PropertyValue::Bytes(value)
        | PropertyValue::Quantity(value, _) => value.into(),
        PropertyValue::List(names) => names.into(),
        PropertyValue::Sizes(sizes) => sizes.into(),
        PropertyValue::Flags(flags) => flags.names().into(),
        PropertyValue::Versions(list) => (list.into_iter())
            .map(|(name, version)| json!({"name": name, "version": version.to_string()}))
            .collect(),
        text => text.to_string().into(),
    }
}

fn system() -> String {
    format!("{} {}", env::consts::OS, env::consts::ARCH)
}

fn variables() -> BTreeMap<String, String> {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    let all = env::vars_os().map(|(name, value)| (text(name), text(value)));
    let matters = |name: &str| VARIABLES.iter().any(|start| name.starts_with(start));
    all.filter(|(name, _)| matters(name)).collect()
}
