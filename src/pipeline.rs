//! One log's way through the core: bytes in, events out. It touches no file, clock or socket.

mod live;

use crate::frame::Framer;
use crate::model::event::Event;
use crate::model::origin::{Origin, Place};

use crate::model::tally::Tally;
use crate::model::time::Nanos;
use crate::parse::clock::{self, Clock, SharedEvidence, TimeFlags};
use crate::parse::{Parser, Parsing};

pub(crate) struct Pipeline {
    framer: Framer,
    parser: Parser,
    clock: Clock,
}

/// What is known of a log before it is read.
pub(crate) struct LogIdentity {
    /// Its number among the logs of one cluster.
    pub input: u32,
    pub first_place: Place,
    pub origin: Origin,
    /// When it was last written, or else the present.
    pub file_time: Nanos,
}

impl Pipeline {
    pub fn new(log: LogIdentity, flags: TimeFlags) -> Pipeline {
        let file_name = log
            .first_place
            .file
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or_default();
        let mut parser = Parser::new(flags.rules, log.input, log.origin, file_name);
        parser.slower_than = flags.slower_than.unwrap_or(parser.slower_than);
        Pipeline {
            parser,
            framer: Framer::new(log.first_place),
            clock: Clock::new(flags, log.file_time),
        }
    }

    /// Makes each operation keep the text that it was read from.
    pub fn keep_excerpts(&mut self) {
        self.parser.keeps_excerpts = true;
    }

    /// Saves work where the log has an end. A few fast requests share an event, which a checkpoint could
    /// not stand between. Unless the findings must be a follower's, a process that has long run sends
    /// only its last heartbeat.
    pub fn replay(&mut self, is_prompt: bool) {
        (self.parser.batches_load, self.parser.beats_always) = (true, is_prompt);
    }

    pub fn has_requests(&self) -> bool {
        self.parser.has_requests
    }

    /// `begins` says where the bytes start, when they do not go on from the last ones.
    pub fn push(&mut self, bytes: &[u8], begins: Option<Place>, tally: &mut Tally) {
        if let Some(place) = begins {
            self.framer.move_to(place);
        }
        self.framer.push(
            bytes,
            &mut Parsing {
                parser: &mut self.parser,
                tally,
            },
        );
    }

    /// The log has ended.
    pub fn finish(&mut self, tally: &mut Tally) {
        self.framer.finish(&mut Parsing {
            parser: &mut self.parser,
            tally,
        });
        self.parser.flush(tally);
        self.parser.records.shrink_to_fit();
    }

    /// Records that wait for `settle`.
    pub fn waiting(&self) -> usize {
        self.parser.records.len()
    }

    /// The log text held by the waiting records from the `first` on.
    pub fn text_bytes_from(&self, first: usize) -> usize {
        self.parser.records[first..]
            .iter()
            .map(|record| record.entry.content.text_bytes())
            .sum()
    }

    pub fn has_found_date(&self) -> bool {
        clock::first_date(self.parser.records.iter()).is_some()
    }

    /// Whether a waiting record is from a component of the cluster.
    pub fn is_of_cluster(&self) -> bool {
        self.parser.records.iter().any(clock::is_of_cluster)
    }

    pub fn share_evidence(&self, shared: &mut SharedEvidence) {
        shared.gather(&self.parser.records);
    }

    /// Puts the waiting records on the time line, in the order in which they became whole.
    pub fn settle(
        &mut self,
        shared: &SharedEvidence,
        tally: &mut Tally,
    ) -> impl ExactSizeIterator<Item = Event> {
        // The first look ahead is the longest, and its room is not needed again.
        let waiting = self.waiting();
        self.parser.records.shrink_to(2 * waiting);
        self.parser.settle_membership(shared.has_cluster, tally);
        self.clock.settle(&mut self.parser.records, shared, tally)
    }
}
