use crate::frame::{Level, Record};
use crate::model::program::Dialect;
use crate::rules::{APISERVER, Credit, Rules};

fn quote(rules: &'static Rules, line: &str) -> Option<String> {
    let record = Record {
        dialect: Dialect::Klog,
        stamp: None,
        level: Level::Warning,
        source: Some(("a.go", 1)),
        message: line.split_once("] ")?.1,
        fields: None,
        written: line,
    };
    let credit = Credit::Known(rules.program(APISERVER)?);
    Some(
        rules
            .search(&record)
            .fault(credit, false, |_| true)?
            .quote
            .to_string(),
    )
}

#[test]
fn a_repeat_is_quoted_with_its_own_stamp_and_without_its_secret() {
    for stamp in ["0302 10:00:00.000001", "1231 23:59:59.999999"] {
        let line =
            format!("W{stamp} 7 a.go:1] --password=000000 write /a: no space left on device");
        assert_eq!(
            quote(Rules::built_in(), &line),
            Some(line.replace("=000000", "=[redacted]"))
        );
    }
}

#[test]
fn a_users_rule_sees_each_stamp() {
    let file = "[[rule]]\ncontains = 'nightly job'\npattern = '^W0302'\nfault = 'disk-full'\n\
                sample = 'W0302 nightly job'\nnear_miss = 'nightly job'";
    let rules = Rules::with(&[("own.toml".into(), file.into())]).unwrap();
    let matches = |day| {
        quote(
            rules,
            &format!("W{day} 10:00:00.000001 7 a.go:1] nightly job"),
        )
        .is_some()
    };
    assert_eq!(["0302", "0303", "0302"].map(matches), [true, false, true]);
}
