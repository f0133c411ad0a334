//! What a pipeline needs for a log that is still being written: pauses, gaps and restarts.

use super::Pipeline;
use crate::model::origin::Place;
use crate::model::saved::proto;
use crate::model::tally::Tally;
use crate::model::time::Nanos;
use crate::parse::Parsing;

impl Pipeline {
    /// Whether reading could begin afresh at the next byte.
    pub fn is_between_records(&self) -> bool {
        self.framer.is_between_records() && !self.parser.has_open_blocks()
    }

    /// Nothing has been written for a moment. A block whose format has no last line is whole.
    pub fn pause(&mut self, tally: &mut Tally) {
        if self.framer.is_between_lines() {
            let parser = &mut self.parser;
            self.framer.release(&mut Parsing { parser, tally });
            self.parser.close_blocks(false, tally);
        }
        self.parser.send_heartbeats();
    }

    /// Nothing has been written for so long that no block will get its last line.
    pub fn give_up_blocks(&mut self, tally: &mut Tally) {
        if self.framer.is_between_lines() {
            self.pause(tally);
            self.parser.close_blocks(true, tally);
        }
    }

    /// The writer is gone, and its successor will not finish its line or its block.
    pub fn end_run(&mut self, tally: &mut Tally) {
        let parser = &mut self.parser;
        self.framer.finish(&mut Parsing { parser, tally });
        self.parser.close_blocks(true, tally);
    }

    /// Bytes are missing before `place`. Half a record is dropped: the whole may have been sent.
    pub fn skip_to(&mut self, place: Place, tally: &mut Tally) {
        let parser = &mut self.parser;
        self.framer.release(&mut Parsing { parser, tally });
        self.framer.restart_at(place);
        self.parser.drop_blocks(tally);
    }

    pub fn set_file_time(&mut self, time: Nanos) {
        self.clock.set_file_time(time);
    }

    /// Complete only between records, with none waiting.
    pub fn save(&self) -> proto::Reading {
        proto::Reading {
            calendar: Some(self.clock.save()),
            ..self.parser.save()
        }
    }

    pub fn restore(&mut self, reading: &proto::Reading) {
        self.parser.restore(reading);
        if let Some(calendar) = &reading.calendar {
            self.clock.restore(calendar);
        }
    }
}
