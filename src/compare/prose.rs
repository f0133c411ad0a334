//! Sentences that remember which of their words came from outside, for formats that have markup.

use std::fmt::{self, Display};

use serde::{Serialize, Serializer};

use crate::model::harmless::shortened;

/// Stands on either side of a quotation. It cannot occur in one, whose control characters are escaped.
const FENCE: char = '\0';
const QUOTED_CHARACTERS: usize = 200;
const LISTED: usize = 8;

/// Puts a path, or any text of a log or a saved summary, into the `format!` of a [`Prose`].
pub(super) struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{FENCE}{}{FENCE}", shortened(self.0, QUOTED_CHARACTERS))
    }
}

/// Our own words, with any others [`Quoted`]. It displays as plain text.
#[derive(Clone, Default)]
pub(crate) struct Prose(pub(super) String);

pub(super) enum Piece<'a> {
    Own(&'a str),
    Quoted(&'a str),
}

impl Prose {
    pub(super) fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        let kinds = [Piece::Own, Piece::Quoted].into_iter().cycle();
        self.0
            .split(FENCE)
            .zip(kinds)
            .map(|(text, kind)| kind(text))
    }
}

impl Display for Prose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.split(FENCE).try_for_each(|text| f.write_str(text))
    }
}

impl Serialize for Prose {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// None for an empty list.
pub(super) fn listed(items: impl Iterator<Item = String>) -> Option<String> {
    let mut items: Vec<String> = items.collect();
    if items.len() > LISTED {
        let more = items.len() - LISTED;
        items.truncate(LISTED);
        items.push(format!("and {more} more"));
    }
    (!items.is_empty()).then(|| items.join(", "))
}
