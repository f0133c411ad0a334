//! Alike lines of different etcd members, and true copies of one member's.

use std::fs;

use crate::harness::*;

fn folder_of(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn shown(files: &[(&str, &str)]) -> String {
    let folder = folder_of(files);
    let text = run(&["--verbose", folder.path().to_str().unwrap()], b"").stdout;
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

const FIRST: &str = "pods/kube-system_etcd-cp-1_aa/etcd/0.log";
const SECOND: &str = "pods/kube-system_etcd-cp-2_bb/etcd/0.log";

#[test]
fn members_that_write_one_line_in_one_millisecond_both_count() {
    let [short, long] =
        ["1.35s", "9.2s"].map(|took| zap(11_400, "slow fdatasync", &format!(r#""took":"{took}""#)));
    let link = "containers/etcd-cp-2_kube-system_etcd-0123456789ab.log";
    for (files, expected) in [
        (&[(FIRST, &*short), (SECOND, &*long)][..], "9.20 s"),
        (&[("a.log", &short), ("b.log", &long)], "9.20 s"),
        (&[(FIRST, &short), (SECOND, &short)], "1.35 s"),
        (&[(FIRST, &short), (SECOND, &long), (link, &long)], "9.20 s"),
    ] {
        let expected = format!("2 slow fdatasync calls, the longest of {expected}");
        assert_says(&shown(files), &expected);
    }
    let copied = shown(&[(FIRST, &short), ("pasted.log", &short)]);
    assert_says(&copied, "1 slow fdatasync call");
}

#[test]
fn members_that_start_in_one_millisecond_have_a_boot_each() {
    let boot = |name: &str, late: i64| {
        let member = format!(r#""etcd-version":"3.5.10","name":"{name}""#);
        zap(0, "Running: ", "")
            + &zap(10 + late, "starting an etcd server", &member)
            + &zap(900 + late, "ready to serve client requests", "")
            + &zap(950 + late, "serving client traffic securely", "")
    };
    let boots = |files: &[(&str, &str)]| {
        let folder = folder_of(files);
        let spans = Spans::of_paths(&["--layout=requests", folder.path().to_str().unwrap()]);
        // The bootstrap holds a copy of each.
        let boots = spans
            .of_kind("boot")
            .into_iter()
            .filter(|boot| boot.parent.is_empty());
        (boots.map(|boot| (boot.start, boot.id.clone()))).collect::<Vec<_>>()
    };
    let (one, two) = (boot("cp-1", 0), boot("cp-2", 7));
    let alone = boots(&[("a.log", &one)]);
    for [first, second] in [[FIRST, SECOND], ["a.log", "b.log"]] {
        let both = boots(&[(first, &one), (second, &two)]);
        assert_eq!(
            both.iter().map(|boot| boot.0).collect::<Vec<_>>(),
            [at(0); 2]
        );
        assert!(both.contains(&alone[0]), "the first keeps its id");
    }
    assert_eq!(boots(&[("a.log", &one), ("b.log", &one)]), alone);
}
