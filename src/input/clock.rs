//! The machine's clock, which the core must not read.

use crate::model::time::{KUBERNETES_BEGAN, Nanos};

pub(crate) fn now() -> Nanos {
    jiff::Timestamp::now().as_nanosecond() as Nanos
}

/// When a file was last written, if that is credible. Reproducible archives date everything 1970
/// or 1980, which says nothing.
pub(crate) fn file_time(modified: Option<Nanos>, now: Nanos) -> Nanos {
    modified
        .filter(|time| (KUBERNETES_BEGAN..now).contains(time))
        .unwrap_or(now)
}
