//! The system's durations as the core's times.

use std::time::Duration;

use crate::input;
use crate::model::time::{KUBERNETES_BEGAN, Nanos};

pub(super) fn nanos(duration: Duration) -> Nanos {
    Nanos::try_from(duration.as_nanos()).unwrap_or(Nanos::MAX)
}

/// The time of a file of this age. One that is dated 1970 says nothing of its year.
pub(super) fn wall_time(age: Duration) -> Nanos {
    let now = input::now();
    let time = now.saturating_sub(nanos(age));
    if time < KUBERNETES_BEGAN { now } else { time }
}
