//! A borrowed span into the form that a transport sends. No form depends on a clock or on chance.

pub(super) mod json;
pub(super) mod protobuf;
pub(super) mod sdk;
mod store;

use crate::model::span::Span;
use crate::sdk::{SCOPE_NAME, unix_nanos};

/// OTLP's span flags: sampled, and known not to be remote.
const FLAGS: u32 = 0x101;

pub(super) trait Encoder: Default + Send + 'static {
    type Encoded: Clone + Send + 'static;

    /// Also returns the most bytes that the span adds to a request.
    fn encode(&mut self, span: &Span<'_>) -> (Self::Encoded, usize);
}

#[cfg(test)]
mod tests;
