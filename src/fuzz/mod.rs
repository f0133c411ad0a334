//! What must hold for any bytes at all. The fuzzer and the property tests share it.

mod chunks;
#[cfg(all(unix, feature = "cli"))]
pub mod targets;
mod traces;

pub(crate) use chunks::events;
pub(crate) use traces::Traces;
