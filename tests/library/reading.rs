//! Streams, progress, cancellation and failures.

use std::error::Error as _;
use std::io::{self, Cursor, ErrorKind, Read};
use std::ops::ControlFlow;

use kube_retrace::Error;

use crate::{APISERVER, ETCD, EXAMPLE, replay};

/// Gives a few bytes at a time and is sometimes interrupted, as a socket is.
struct Trickle(&'static [u8], fastrand::Rng);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.1.usize(..300).min(buffer.len()) {
            0 if !buffer.is_empty() => Err(ErrorKind::Interrupted.into()),
            length => self.0.read(&mut buffer[..length]),
        }
    }
}

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(ErrorKind::ConnectionReset.into())
    }
}

#[test]
fn streams_in_pieces_of_any_size_give_the_summary_of_their_files() {
    let (apiserver, etcd) = (
        &format!("{EXAMPLE}/apiserver.log"),
        &format!("{EXAMPLE}/etcd.log"),
    );
    let expected = replay(&[apiserver, etcd]).summary().unwrap().to_json();
    for seed in 0..4 {
        let trickle = |text: &'static str| Trickle(text.as_bytes(), fastrand::Rng::with_seed(seed));
        let none = replay(&[]);
        let reading = none.reading().reader(apiserver, trickle(APISERVER));
        let summary = reading.reader(etcd, trickle(ETCD)).summary().unwrap();
        assert_eq!(summary.to_json(), expected, "seed {seed}");
    }
    let one = replay(&[apiserver]);
    let mixed = one.reading().reader(etcd, ETCD.as_bytes()).summary();
    assert_eq!(mixed.unwrap().to_json(), expected);
}

#[test]
fn a_stream_may_be_a_compressed_archive() {
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_dir_all("logs", EXAMPLE).unwrap();
    let packed = zstd::encode_all(&*archive.into_inner().unwrap(), 1).unwrap();
    let none = replay(&[]);
    let summary = none
        .reading()
        .reader("upload", Cursor::new(packed))
        .summary()
        .unwrap();
    let expected = replay(&[EXAMPLE]).summary().unwrap();
    assert_eq!(summary.time_to_ready(), expected.time_to_ready());
    assert_eq!(summary.accounts(), expected.accounts());
    let cited = summary.findings().next().unwrap().citations[0].file;
    assert_eq!(cited, "upload/logs/apiserver.log");
}

#[test]
fn two_streams_of_one_name_are_both_read() {
    let read = |second_name| {
        let none = replay(&[]);
        let reading = none.reading().reader("log", APISERVER.as_bytes());
        let summary = reading.reader(second_name, ETCD.as_bytes()).summary();
        summary.unwrap().accounts().used
    };
    assert_eq!(read("log"), read("other"));
}

#[test]
fn a_stream_that_breaks_keeps_its_records_and_its_cause() {
    for lines in [3, usize::MAX] {
        let text: String = ETCD.split_inclusive('\n').take(lines).collect();
        let none = replay(&[]);
        let whole = none.reading().reader("etcd", Cursor::new(text.clone()));
        let broken = none
            .reading()
            .reader("etcd", Cursor::new(text).chain(Broken));
        let (whole, broken) = (whole.summary().unwrap(), broken.summary().unwrap());
        assert_eq!(broken.accounts(), whole.accounts());
        let [failure] = broken.failures() else {
            panic!("{:?}", broken.failures());
        };
        assert_eq!(failure.path(), "etcd");
        assert_eq!(failure.cause().kind(), ErrorKind::ConnectionReset);
    }
}

#[test]
fn with_nothing_read_the_error_has_every_path_and_cause() {
    let missing = replay(&["missing.log"]);
    let result = missing.reading().reader("socket", Broken).summary();
    let Err(Error::Inputs(failures)) = result else {
        panic!("{result:?}");
    };
    let found = failures.iter().map(|failure| {
        let cause = failure.source().unwrap().downcast_ref::<io::Error>();
        (failure.path().to_str().unwrap(), cause.unwrap().kind())
    });
    let expected = [
        ("missing.log", ErrorKind::NotFound),
        ("socket", ErrorKind::ConnectionReset),
    ];
    assert_eq!(Vec::from_iter(found), expected);
}

#[test]
fn progress_rises_to_the_size_of_the_files() {
    let (replay, mut seen) = (replay(&[&format!("{EXAMPLE}/apiserver.log")]), Vec::new());
    let reading = replay.reading().on_progress(|progress| {
        assert_eq!(progress.total_bytes, Some(APISERVER.len() as u64));
        seen.push(progress.bytes_read);
        ControlFlow::Continue(())
    });
    reading.summary().unwrap();
    assert!(seen.is_sorted());
    assert_eq!(seen.last(), Some(&(APISERVER.len() as u64)));
}

#[test]
fn cancelling_ends_a_stream_that_has_no_end() {
    let (none, mut calls) = (replay(&[]), 0);
    let endless = ETCD.as_bytes().chain(io::repeat(b'\n'));
    let reading = none
        .reading()
        .reader("etcd", endless)
        .on_progress(|progress| {
            assert_eq!(progress.total_bytes, None);
            calls += 1;
            match calls {
                ..3 => ControlFlow::Continue(()),
                _ => ControlFlow::Break(()),
            }
        });
    assert!(matches!(reading.summary(), Err(Error::Cancelled)));
    assert_eq!(calls, 3);
}
