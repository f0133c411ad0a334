//! What became of the spans: written by the courier, read by the exporter.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::error::ExportError;

const MAX_MESSAGES: usize = 5;

/// `accepted + rejected + unsent` is the number of spans that were handed in.
#[derive(Clone, Debug, Default)]
pub(crate) struct Delivery {
    pub accepted: u64,
    /// Refused by the server, for a reason that a retry would not cure.
    pub rejected: u64,
    /// Never answered for. Some may have arrived all the same.
    pub unsent: u64,
    /// The server's first few distinct messages, safe to print. It may warn and reject nothing.
    pub messages: Vec<String>,
    pub error: Option<ExportError>,
}

#[derive(Clone, Default)]
pub(crate) struct Ledger(Arc<Mutex<Entries>>);

#[derive(Default)]
struct Entries {
    delivery: Delivery,
    settled: u64,
}

impl Ledger {
    pub(super) fn record_answer(&self, accepted: usize, rejected: usize, message: String) {
        let delivery = &mut self.entries().delivery;
        delivery.accepted += accepted as u64;
        delivery.rejected += rejected as u64;
        let messages = &mut delivery.messages;
        if !message.is_empty() && messages.len() < MAX_MESSAGES && !messages.contains(&message) {
            messages.push(message);
        }
    }

    /// Grouping reorders the spans of a batch, so only a whole batch moves the settled mark.
    pub(super) fn record_batch_end(&self) {
        let mut entries = self.entries();
        entries.settled = entries.delivery.accepted + entries.delivery.rejected;
    }

    pub(super) fn record_error(&self, error: ExportError) {
        let delivery = &mut self.entries().delivery;
        if matches!(error, ExportError::NotReplaced { .. }) {
            // What was written so far went with the temporary file.
            delivery.accepted = 0;
        }
        delivery.error = Some(error);
    }

    /// The answers so far. It does not know what is unsent.
    pub(crate) fn answers(&self) -> Delivery {
        self.entries().delivery.clone()
    }

    pub(crate) fn settled(&self) -> u64 {
        self.entries().settled
    }

    pub(super) fn delivery(&self, handed_in: u64) -> Delivery {
        let mut delivery = self.answers();
        delivery.unsent = handed_in - delivery.accepted - delivery.rejected;
        delivery
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
