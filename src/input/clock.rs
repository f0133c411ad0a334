//! The machine's clock, which the core must not read.

use crate::model::time::Nanos;

pub(crate) fn now() -> Nanos {
    jiff::Timestamp::now().as_nanosecond() as Nanos
}
