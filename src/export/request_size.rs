//! How many spans go in one request to a receiver that is too slow for a whole batch.

/// After this many answers in a row, a larger request is tried.
const ANSWERS_TO_GROW: u32 = 8;

#[derive(Default)]
pub(super) struct RequestSize {
    /// None while whole batches get through.
    limit: Option<usize>,
    has_timed_out: bool,
    answers: u32,
}

impl RequestSize {
    pub fn most_spans(&self) -> usize {
        self.limit.unwrap_or(usize::MAX)
    }

    /// One timeout may be a lost answer. The second in a row is blamed on the size.
    pub fn note_timeout(&mut self, spans: usize) {
        if self.has_timed_out || self.limit.is_some() {
            self.limit = Some(spans.div_ceil(2));
        }
        (self.has_timed_out, self.answers) = (true, 0);
    }

    /// Without growth, one outage would leave `follow` sending single spans for good.
    pub fn note_answer(&mut self) {
        self.has_timed_out = false;
        self.answers = (self.answers + 1) % ANSWERS_TO_GROW;
        if self.answers == 0 {
            self.limit = self.limit.and_then(|limit| limit.checked_mul(2));
        }
    }
}

#[cfg(test)]
mod tests;
