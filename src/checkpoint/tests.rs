use super::*;

#[test]
fn a_time_that_no_log_can_give_is_damage() {
    let released = include_bytes!("../../tests/fixtures/released/checkpoint");
    let saved = decode(&proto::File::decode(&released[..]).unwrap().content).unwrap();
    for time in [-1, i64::MAX] {
        let mut saved = saved.clone();
        saved.assembly.as_mut().unwrap().now = time;
        assert_eq!(decode(&saved.encode_to_vec()), None, "{time}");
    }
}

#[test]
fn a_file_cut_or_zeroed_from_any_byte_on_is_set_aside() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    let checkpoint = proto::Checkpoint {
        settings: b"some settings".to_vec(),
        ..proto::Checkpoint::default()
    };
    let mut file = CheckpointFile::open(&path).unwrap();
    file.save(&checkpoint).unwrap();
    assert_eq!(file.load().unwrap(), Some(checkpoint));

    let whole = fs::read(&path).unwrap();
    assert!(whole.starts_with(FILE_START));
    for length in 0..whole.len() {
        let mut zeroed = whole.clone();
        zeroed[length..].fill(0);
        for damaged in [&whole[..length], &zeroed] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(file.load().unwrap(), None, "at byte {length}");
            assert_eq!(fs::read(file.sibling("damaged")).unwrap(), damaged);
            assert!(!path.exists());
        }
    }
}
