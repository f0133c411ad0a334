//! One log through its pipeline, in chunks of any length.

use crate::model::event::Event;
use crate::model::origin::{Origin, Place};
use crate::model::tally::Tally;
use crate::parse::clock::{SharedEvidence, TimeFlags};
use crate::pipeline::{LogIdentity, Pipeline};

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
