use super::*;

#[test]
fn slices_stay_apart_while_the_spool_grows_onto_disk() {
    let mut spool = Spool::default();
    spool.write_all(b"first").unwrap();
    let mut first = spool.since(0);
    first.seek(SeekFrom::End(-3)).unwrap();
    let large = "x".repeat(2 * IN_MEMORY_BYTES);
    spool.write_all(large.as_bytes()).unwrap();
    let second = spool.since(5);

    assert_eq!(io::read_to_string(first).unwrap(), "rst");
    spool.write_all(b"third").unwrap();
    assert_eq!(io::read_to_string(second).unwrap(), large);
}
