//! Draws the start-up times as SVG: a dot for each median, on a logarithmic axis.

use std::fmt::Write;

use anyhow::{Result, ensure};

use super::{Report, time};
use crate::measures::startup::FIRST_RESULT;

const WIDTH: f64 = 800.0;
const ROW: f64 = 20.0;
/// Where the axis begins and ends. Names stand to its left.
const AXIS: [f64; 2] = [270.0, 730.0];
const TOP: f64 = 56.0;

pub fn chart(report: &Report) -> Result<String> {
    let mut measures = report.measures();
    measures.retain(|ways| ways[0].measure.starts_with(FIRST_RESULT));
    ensure!(
        !measures.is_empty(),
        "the chart shows start-up times, and none was measured"
    );

    let powers = || {
        measures
            .iter()
            .flatten()
            .map(|figure| figure.median.log10())
    };
    let least = powers().fold(f64::MAX, f64::min).floor();
    let most = powers().fold(f64::MIN, f64::max).floor() + 1.0;
    let x =
        |seconds: f64| AXIS[0] + (seconds.log10() - least) / (most - least) * (AXIS[1] - AXIS[0]);
    let bottom = TOP
        + ROW
            * measures
                .iter()
                .map(|ways| ways.len() as f64 + 1.5)
                .sum::<f64>();

    let (height, device) = (bottom + 30.0, escape(&report.device));
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" font-family="sans-serif" font-size="13" fill="#24292f">
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="26" font-size="16" font-weight="bold">{FIRST_RESULT}, in a fresh process</text>
<text x="16" y="44" fill="#57606a">{device}; medians, on a logarithmic scale</text>
"##
    );
    for power in least as i32..=most as i32 {
        let (x, y) = (x(10f64.powi(power)), bottom + 16.0);
        let unit = ["µs", "ms", "s"][(power.clamp(-6, 0) + 6) as usize / 3];
        let value = 10f64.powi(if power < 0 {
            power.rem_euclid(3)
        } else {
            power
        });
        writeln!(
            svg,
            r##"<path d="M{x:.1} {TOP}V{bottom}" stroke="#d8dee4"/>"##
        )?;
        writeln!(
            svg,
            r##"<text x="{x:.1}" y="{y}" text-anchor="middle" fill="#57606a">{value} {unit}</text>"##
        )?;
    }

    let mut y = TOP;
    for ways in &mut measures {
        y += ROW;
        let program = escape(ways[0].measure[FIRST_RESULT.len()..].trim_start_matches(", "));
        writeln!(
            svg,
            r#"<text x="16" y="{y}" font-weight="bold">{program}</text>"#
        )?;
        ways.sort_by(|a, b| b.median.total_cmp(&a.median));
        for figure in ways {
            y += ROW;
            let colour = if figure.way.starts_with("clbake") {
                "#0969da"
            } else {
                "#8c959f"
            };
            let (way, label) = (escape(&figure.way), time(figure.median));
            let (start, x, middle) = (AXIS[0], x(figure.median), y - 4.5);
            writeln!(
                svg,
                r#"<text x="28" y="{y}">{way}</text><path d="M{start} {middle}H{x:.1}" stroke="{colour}"/><circle cx="{x:.1}" cy="{middle}" r="5" fill="{colour}"/><text x="{x:.1}" dx="10" y="{y}">{label}</text>"#
            )?;
        }
        y += ROW / 2.0;
    }
    Ok(svg + "</svg>\n")
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
