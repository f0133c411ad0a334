//! Where the bytes of a log come from: its files, or a pipe. Neither ever blocks.

use super::pipe::Pipe;
use super::supply::{Supply, Unreadable};
use super::tail::Tail;
use crate::model::saved::proto::Cursor;

pub(super) enum Source {
    Files(Box<Tail>),
    Pipe(Pipe),
}

impl Source {
    pub fn fill(&mut self) -> Result<Supply<'_>, Unreadable> {
        match self {
            Source::Files(tail) => tail.fill(),
            Source::Pipe(pipe) => pipe.fill(),
        }
    }

    pub fn consume(&mut self, length: usize) {
        match self {
            Source::Files(tail) => tail.consume(length),
            Source::Pipe(pipe) => pipe.consume(length),
        }
    }

    pub fn cursor(&self) -> Option<Cursor> {
        match self {
            Source::Files(tail) => Some(tail.cursor()),
            Source::Pipe(_) => None,
        }
    }

    pub fn tail(&mut self) -> Option<&mut Tail> {
        match self {
            Source::Files(tail) => Some(tail),
            Source::Pipe(_) => None,
        }
    }
}
