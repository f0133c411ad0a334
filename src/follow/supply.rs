//! What a source answers when it is asked for bytes.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use crate::model::origin::Place;

pub(super) enum Supply<'a> {
    /// The same bytes are offered until they are consumed.
    Bytes {
        bytes: &'a [u8],
        /// They were written at least this long ago.
        age: Duration,
        /// Where they begin, unless they simply follow those before.
        moved: Option<(Place, Break)>,
    },
    /// It is on its way to another file: ask again.
    Moving,
    Nothing,
    /// There will never be more.
    Closed,
}

/// What lies between the last bytes of one file and the first of the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Break {
    None,
    Restart,
    /// Bytes are gone, or may be.
    Gap,
    /// Bytes are gone that were no loss, or whose gap has been counted.
    Skip,
}

#[derive(Debug)]
pub(super) struct Unreadable {
    pub path: PathBuf,
    pub cause: io::Error,
}
