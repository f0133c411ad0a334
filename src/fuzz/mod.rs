//! What must hold for any bytes at all. The fuzz targets and the property tests share it.

use std::collections::HashMap;

use crate::assemble::Assembler;
use crate::layout::{RequestsLayout, SpanSettings, SpanSink, SpanWriter, TimelineLayout};
use crate::model::event::Event;
use crate::model::origin::{Origin, Place};
use crate::model::span::{Span, SpanRef};
use crate::model::tally::{Accounts, Tally};
use crate::parse::clock::{SharedEvidence, TimeFlags};
use crate::pipeline::{LogIdentity, Pipeline};
use crate::report::Summary;
use crate::summary::Collector;

/// Any log: the chunking changes no event, and both layouts give sound traces.
pub fn log(bytes: &[u8]) {
    let (whole, tally) = events(bytes, usize::MAX);
    assert_eq!(whole, events(bytes, 1 + bytes.len() % 97).0);
    assemble(whole, tally);
}

/// The lines of Kubernetes blocks, without the prefixes that are hard to hit by chance.
pub fn block(bytes: &[u8]) {
    let prefixed = bytes.split(|byte| *byte == b'\n').flat_map(|line| {
        let klog: &[u8] = if line.starts_with(b"\"") {
            b"I0102 03:04:06.290635 1 trace.go:201] "
        } else {
            b""
        };
        [klog, b"Trace[7]: ", line, b"\n"]
    });
    let (events, tally) = events(&prefixed.collect::<Vec<_>>().concat(), usize::MAX);
    assemble(events, tally);
}

/// etcd's records, each line from its `msg` on.
pub fn etcd(bytes: &[u8]) {
    let head: &[u8] = br#"{"level":"warn","ts":"2026-12-25T11:41:29.6Z","caller":"a.go:1","msg":"#;
    let whole = bytes
        .split(|byte| *byte == b'\n')
        .flat_map(|line| [head, line, b"\n"]);
    let (events, tally) = events(&whole.collect::<Vec<_>>().concat(), usize::MAX);
    assemble(events, tally);
}

/// Any file: archives, compression, encodings and exports are read to an end.
pub fn input(bytes: &[u8]) {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&file, bytes).expect("room for the file");
    for source in crate::input::plan(&[file.path().to_owned()], &Default::default()).sources {
        let mut reader = source.open();
        while !matches!(reader.next_chunk(), Ok(None)) {}
    }
}

/// The events of a log that arrives in chunks of this length.
pub(crate) fn events(bytes: &[u8], chunk_length: usize) -> (Vec<Event>, Tally) {
    let first_place = Place {
        file: "log".into(),
        line: 1,
    };
    let log = LogIdentity {
        input: 0,
        first_place,
        origin: Origin::default(),
        file_time: 1_800_000_000_000_000_000,
    };
    let mut pipeline = Pipeline::new(log, TimeFlags::default());
    let (mut tally, mut shared) = (Tally::default(), SharedEvidence::default());
    bytes
        .chunks(chunk_length)
        .for_each(|chunk| pipeline.push(chunk, None, &mut tally));
    pipeline.finish(&mut tally);
    pipeline.share_evidence(&mut shared);
    let events = pipeline.settle(&shared, &mut tally).collect();
    (events, tally)
}

fn assemble(mut events: Vec<Event>, mut tally: Tally) {
    let writer = || SpanWriter::new(Traces::default(), SpanSettings::default());
    let mut observers = (
        Collector::default(),
        (TimelineLayout::new(writer()), RequestsLayout::new(writer())),
    );
    let mut assembler = Assembler::default();
    let records = tally.read();
    events.sort_by_key(|event| event.logged);
    events
        .into_iter()
        .for_each(|event| assembler.push(event, &mut observers, &mut tally));
    assembler.finish(&mut observers);
    assert_eq!(tally.read(), records);

    let (collector, (timeline, requests)) = observers;
    timeline.writer.sink.check();
    requests.writer.sink.check();
    let accounts = Accounts {
        tally,
        ..Accounts::default()
    };
    let summary = Summary::new(collector.finish(Vec::new(), &accounts), accounts);
    assert!(
        !summary
            .to_string()
            .contains(|c: char| c.is_control() && c != '\n')
    );
}

/// The parent, start and end of each span.
#[derive(Default)]
pub(crate) struct Traces(HashMap<SpanRef, (Option<[u8; 8]>, i64, i64)>);

impl SpanSink for Traces {
    fn span(&mut self, span: Span<'_>) {
        assert!(
            (0..span.end).contains(&span.start),
            "{span:?} has no length"
        );
        assert!(
            self.0
                .insert(span.id, (span.parent, span.start, span.end))
                .is_none(),
            "{span:?} is sent twice"
        );
    }
}

impl Traces {
    pub fn check(&self) {
        let mut roots: HashMap<[u8; 16], usize> = HashMap::new();
        for (id, &(parent, start, end)) in &self.0 {
            *roots.entry(id.trace_id).or_default() += usize::from(parent.is_none());
            if let Some(span_id) = parent {
                let (_, from, to) = self.0[&SpanRef { span_id, ..*id }];
                assert!(
                    from <= start && end <= to,
                    "{start}..{end} is outside its parent, {from}..{to}"
                );
            }
        }
        assert!(roots.values().all(|roots| *roots == 1));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    const APISERVER: &[u8] = include_bytes!("../examples/cluster-1.29/apiserver.log");
    const ETCD: &[u8] = include_bytes!("../examples/cluster-1.29/etcd.log");

    /// Cuts a stretch out, repeats it elsewhere, or changes a byte.
    fn damage(log: &mut Vec<u8>, (kind, at, other, byte): (u8, Index, Index, u8)) {
        let start = at.index(log.len());
        let stretch = start..(start + usize::from(byte) * 3).min(log.len());
        match kind {
            0 => drop(log.drain(stretch)),
            1 => {
                let (copy, to) = (log[stretch].to_vec(), other.index(log.len()));
                drop(log.splice(to..to, copy));
            }
            2 => log[start] = b'0' + byte % 10,
            _ => log[start] = byte,
        }
    }

    fn damaged(log: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
        prop::collection::vec(
            (0..4_u8, any::<Index>(), any::<Index>(), any::<u8>()),
            1..40,
        )
        .prop_map(move |harms| {
            let mut log = log.clone();
            harms.into_iter().for_each(|harm| damage(&mut log, harm));
            log
        })
    }

    /// What follows `mark` on each line that has it.
    fn after(log: &[u8], mark: &str) -> Vec<u8> {
        let lines = str::from_utf8(log).unwrap().lines();
        lines
            .filter_map(|line| Some(format!("{}\n", line.split_once(mark)?.1)))
            .collect::<String>()
            .into_bytes()
    }

    proptest! {
        #![proptest_config(crate::model::testing::seeded(24))]

        #[test]
        fn a_damaged_log_gives_sound_traces_in_any_chunks(log in damaged([ETCD, APISERVER].concat())) {
            super::log(&log);
            super::input(&log);
        }

        #[test]
        fn damaged_blocks_give_sound_traces(lines in damaged(after(APISERVER, "]: "))) {
            super::block(&lines);
        }

        #[test]
        fn damaged_etcd_records_give_sound_traces(lines in damaged(after(ETCD, "\"msg\":"))) {
            super::etcd(&lines);
        }
    }
}
