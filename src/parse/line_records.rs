//! Numbers the records of a line, of which a flattened log has many.

use crate::frame::Frame;
use crate::model::origin::Place;

#[derive(Default)]
pub(crate) struct LineRecords {
    /// The line of the last record.
    pub(super) line: u64,
    preceding: u32,
}

impl LineRecords {
    /// How many records come before this frame on its line. A block's lines are one record.
    pub fn count(&mut self, frame: &Frame<'_>, place: &Place) -> u32 {
        if self.line != place.line {
            (self.line, self.preceding) = (place.line, 0);
        } else if !matches!(frame, Frame::Trace { header: None, .. }) {
            self.preceding = self.preceding.saturating_add(1);
        }
        self.preceding
    }
}
