use super::*;

#[test]
fn a_file_that_was_replaced_is_not_quoted() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let line = |words| format!("I0302 12:00:00.000000 1 file.go:1] {words}");
    let positions = BTreeSet::from([format!("{}:1", log.path().display())]);
    std::fs::write(&log, line("before")).unwrap();
    let replay = Replay::new([log.path()]);
    let quoter = Quoter::new(&replay, &replay.plan());
    assert_eq!(quoter.read(&positions)[0].text, &line("before"));
    std::fs::write(&log, line("after")).unwrap();
    assert_eq!(quoter.read(&positions), []);
}
