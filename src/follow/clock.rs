//! The system's durations as the core's times.

use std::time::Duration;

use crate::input;
use crate::model::time::Nanos;

pub(super) fn nanos(duration: Duration) -> Nanos {
    Nanos::try_from(duration.as_nanos()).unwrap_or(Nanos::MAX)
}

/// The time of a file of this age.
pub(super) fn wall_time(age: Duration) -> Nanos {
    let now = input::now();
    input::file_time(Some(now.saturating_sub(nanos(age))), now)
}
