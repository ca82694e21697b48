//! The winners' file, as clbake writes it and as people change it.

use clbake_tuning::{
    DeviceNames, Winner,
    winners::{Match, insert, parse, write},
};

const FILE: &str = r#"# Ours.
version 1

gemm::single device="Alpha 1" architecture=nvidia:sm_90 vendor="N gpu" key=4096 source=3fa91c02be77 -> GROUP=16 WORK=8 # 1.37
gemm::single vendor="N gpu" -> GROUP=8 WORK=-4
"#;

fn winners(text: &str) -> Vec<Winner> {
    parse(text)
        .unwrap()
        .into_iter()
        .map(|(_, winner)| winner)
        .collect()
}

fn one(line: &str) -> Winner {
    winners(&format!("version 1\n{line}")).remove(0)
}

#[test]
fn version_1_reads_the_same_however_it_was_saved() {
    let expected = winners(FILE);
    let values = [("GROUP", "16"), ("WORK", "8")].map(|(name, value)| (name.into(), value.into()));
    let first = Winner {
        program: "gemm::single".into(),
        device: DeviceNames {
            device: Some("Alpha 1".into()),
            architecture: Some("nvidia:sm_90".into()),
            vendor: Some("N gpu".into()),
        },
        key: Some("4096".into()),
        source: Some("3fa91c02be77".into()),
        values: values.into(),
        note: "1.37".into(),
    };
    assert_eq!((&expected[0], &*expected[1].values[1].1), (&first, "-4"));
    for text in [
        format!("\u{feff}{}", FILE.replace('\n', "\r\n")),
        FILE.replace('\n', " \t\n\n  "),
        FILE.replace('\n', "\r"),
        FILE.replace('=', " = ").replace(" WORK", ",\tWORK"),
        FILE.replace(" -> ", "->").trim_end().to_owned(),
    ] {
        assert_eq!(winners(&text), expected, "{text}");
    }
    assert_eq!(winners(&format!("{FILE}\u{feff}{FILE}")).len(), 4);
}

#[test]
fn any_text_stays_text() {
    for text in [
        "",
        "a b",
        "\"\\",
        "one\r\ntwo\n",
        "# -> x=1,",
        "a->b",
        "-",
        "Größe\0\u{2028}",
    ] {
        let mut winner = one("gemm -> A=1");
        (winner.key, winner.device.device) = (Some(text.into()), Some(text.into()));
        winner.values[0].1 = text.into();
        assert_eq!(winners(&write([&winner])), [winner]);
    }
}

#[test]
fn damage_is_located_and_explained() {
    for (line, message) in [
        ("<<<<<<< HEAD", "this is a marker of a merge conflict"),
        (
            "version 2",
            "the file has version 2, and this clbake reads version 1; update clbake",
        ),
        (
            "gemm device=Alpha One -> A=1",
            "expected `=` after `One`; a value with spaces goes in double quotes",
        ),
        ("gemm device=\"Alpha -> A=1", "a quote is not closed"),
        ("gemm GROUP=16", "unknown field `GROUP`"),
        (
            "gemm key=1",
            "expected `->` and the values of the defines before the end of the line",
        ),
        ("gemm ->", "expected a define and its value"),
        ("gemm -> A=1 A=2", "`A` is given twice"),
        ("gemm key=1 key=2 -> A=1", "`key` is given twice"),
        (
            "gemm key=“1” -> A=1",
            "expected a value for `key`, and found '“'",
        ),
    ] {
        let error = parse(&format!("{FILE}{line}\n")).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("6: {message}")),
            "{line}: {error}"
        );
    }
    let error = parse("gemm -> A=1").unwrap_err().to_string();
    assert_eq!(
        error,
        "1: the line `version 1` must come before the first winner"
    );
    assert!(insert("rubbish", &one("gemm -> A=1")).is_err());
}

#[test]
fn a_new_winner_replaces_only_that_of_its_device_and_key() {
    let again = r#"gemm::single device="Alpha 1" key=4096 -> GROUP=32 WORK=1"#;
    let old = FILE.lines().nth(3).unwrap();
    let windows = |text: &str| text.replace('\n', "\r\n");
    let merged = format!("{FILE}{old}\n");
    assert_eq!(
        insert(&windows(&merged), &one(again)).unwrap(),
        windows(&FILE.replace(old, again))
    );

    let other = "gemm::single device=Beta -> GROUP=8 WORK=8";
    assert_eq!(
        insert(FILE, &one(other)).unwrap(),
        FILE.replace(old, &format!("{old}\n{other}"))
    );
    assert_eq!(winners(&insert("", &one(other)).unwrap()), [one(other)]);
}

#[test]
fn a_winner_matches_by_the_most_that_it_shares_with_a_device() {
    let device = one("p device=A architecture=x vendor=V -> N=1").device;
    for (fields, expected) in [
        ("device=A architecture=y", Some(Match::Device)),
        (
            "device=B architecture=x vendor=V",
            Some(Match::Architecture),
        ),
        ("device=B architecture=y vendor=V", Some(Match::Vendor)),
        ("device=B vendor=W", None),
        ("key=1", Some(Match::Any)),
    ] {
        assert_eq!(
            one(&format!("p {fields} -> N=1")).device.matches(&device),
            expected,
            "{fields}"
        );
    }
}
