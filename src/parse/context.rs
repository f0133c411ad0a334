//! What is known of a frame apart from its text.

use super::stream::{Sighting, StreamKey};
use crate::frame::Wrapper;
use crate::model::excerpt::Excerpt;
use crate::model::origin::{Place, Position};
use crate::model::time::Stamp;

#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub wrapper: &'a Wrapper<'a>,
    pub place: &'a Place,
    pub label: u64,
    pub preceding: u32,
    /// The frame's text, where excerpts are kept.
    pub written: Option<&'a str>,
}

impl Context<'_> {
    pub fn position(&self) -> Position {
        Position {
            place: self.place.clone(),
            preceding: self.preceding,
        }
    }

    pub fn excerpt(&self) -> Option<Excerpt> {
        Some(Excerpt::new(self.position(), self.written?))
    }

    pub fn key(&self, is_etcd: bool, pid: Option<i64>) -> StreamKey {
        StreamKey {
            label: self.label,
            is_etcd,
            pid: pid.or(self.wrapper.pid.filter(|_| is_etcd)),
        }
    }

    pub fn sighting(&self, stamp: Stamp) -> Sighting {
        Sighting {
            stamp,
            witness: self.wrapper.stamp,
        }
    }
}
