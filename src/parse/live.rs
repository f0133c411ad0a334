//! What a parser needs for a log that is still being written.

use super::Parser;
use super::open_blocks::Output;
use crate::model::saved::proto;
use crate::model::tally::Tally;

impl Parser {
    pub fn has_open_blocks(&self) -> bool {
        !self.blocks.is_empty()
    }

    /// Closes the open blocks: all, or only those of a format with no last line.
    pub fn close_blocks(&mut self, all: bool, tally: &mut Tally) {
        let records = &mut self.records;
        self.blocks.close_where(
            |block| all || !block.needs_end(),
            &mut Output { records, tally },
        );
    }

    pub fn drop_blocks(&mut self, tally: &mut Tally) {
        self.blocks.drop_all(tally);
    }

    /// Reports now what the next line, which may be minutes away, would report of the last.
    pub fn send_heartbeats(&mut self) {
        self.writers.send_heartbeat(&mut self.records);
    }

    pub fn save(&self) -> proto::Reading {
        proto::Reading {
            sections: self.section,
            ..self.writers.save()
        }
    }

    pub fn restore(&mut self, reading: &proto::Reading) {
        self.section = reading.sections;
        self.writers.restore(reading);
    }
}
