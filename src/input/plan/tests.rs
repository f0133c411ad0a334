use std::fs;

use super::*;

/// Each source's text, with `<FILE>` wherever a file begins.
fn read(files: &[(&str, &[u8])]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for (path, bytes) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let read_source = |source: Source| {
        let (size, mut reader, mut text) = (source.size(), source.open(), String::new());
        while let Some(chunk) = reader.next_chunk().unwrap() {
            text.extend(
                chunk
                    .begins
                    .map(|place| format!("<{}>", place.file.rsplit(['/', '\\']).next().unwrap())),
            );
            text += str::from_utf8(chunk.bytes).unwrap();
        }
        assert_eq!(Some(reader.bytes_read()), size);
        text
    };
    let sources = plan(&[folder.path().to_owned()], &PipeCopies::new()).sources;
    // Sources can be read on another thread.
    std::thread::spawn(move || sources.into_iter().map(read_source).collect())
        .join()
        .unwrap()
}

#[test]
fn rotations_join_directly_and_restarts_with_a_newline() {
    let files: [(_, &[u8]); 3] = [
        ("a_b_c/d/10.log", b"new"),
        ("a_b_c/d/9.log", b"ed"),
        ("a_b_c/d/9.log.20260102-150405", b"kill"),
    ];
    assert_eq!(
        read(&files),
        ["<9.log.20260102-150405>kill<9.log>ed\n<10.log>new"]
    );
}

#[test]
fn numbered_processes_stay_apart_and_the_best_described_comes_first() {
    let files: [(_, &[u8]); 3] = [
        ("etcd-1.log", b"1"),
        ("etcd-2.log", b"2"),
        ("z/a_b_c/d/0.log", b"3"),
    ];
    assert_eq!(read(&files), ["<0.log>3", "<etcd-1.log>1", "<etcd-2.log>2"]);
}

#[test]
fn a_compressed_namesake_is_dropped_only_if_it_starts_alike() {
    let packed = zstd::encode_all(&b"old"[..], 1).unwrap();
    assert_eq!(
        read(&[("x.log.1", b"old"), ("x.log.1.zst", &packed)]),
        ["<x.log.1>old"]
    );
    assert_eq!(
        read(&[("x.log.1", b"new"), ("x.log.1.zst", &packed)]),
        ["<x.log.1>new", "<x.log.1.zst>old"]
    );
}

#[test]
fn runs_that_have_no_number_go_by_their_first_stamp() {
    let files: [(_, &[u8]); 3] = [
        ("ns/pods/p/c/c/logs/current.log", b"2026-01-02T03:00:00Z c"),
        ("ns/pods/p/c/c/logs/previous.log", b"2026-01-02T01:00:00Z a"),
        (
            "ns/pods/p/c/c/logs/rotated/4.log.20260102-025959",
            b"2026-01-02T02:00:00Z b",
        ),
    ];
    let last_letters: String = read(&files)[0]
        .lines()
        .flat_map(|line| line.chars().last())
        .collect();
    assert_eq!(last_letters, "abc");
}
