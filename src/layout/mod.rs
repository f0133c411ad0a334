//! Findings into spans, and which trace each goes in.

pub(crate) mod attributes;
mod requests;
mod timeline;
mod writer;

#[cfg(feature = "cli")]
pub(crate) use requests::Appeared;
pub(crate) use requests::RequestsLayout;
pub(crate) use timeline::TimelineLayout;
pub(crate) use writer::{SpanSettings, SpanSink, SpanWriter};
