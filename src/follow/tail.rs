//! Reads the files of one log as one stream of bytes, through every kind of rotation.
//!
//! It holds one file open. At that file's end it lists the folder, finds the file there by inode
//! or else by content, and moves to the next one that has bytes.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use super::listing::{Inode, Lister, LogName, Part};
use super::segment::{Filled, Segment};
use super::supply::{Break, Supply, Unreadable};
use crate::input::Age;
use crate::model::origin::Place;
use crate::model::saved::proto::{Cursor, Prefix};

pub(super) struct Tail {
    lister: Lister,
    segment: Option<Segment>,
    /// Its `read` is up to date only while no segment is open.
    cursor: Cursor,
    /// Where the bytes that come next begin, if that has changed.
    moved: Option<(Place, Break)>,
    /// A listing that offered nothing. Looking again could mean unpacking a file at every poll.
    exhausted: Option<Vec<Part>>,
}

impl Tail {
    pub fn new(name: LogName, cursor: Option<Cursor>) -> Tail {
        Tail {
            lister: Lister::new(name),
            segment: None,
            cursor: cursor.unwrap_or_default(),
            moved: None,
            exhausted: None,
        }
    }

    pub fn cursor(&self) -> Cursor {
        Cursor {
            read: self.read(),
            ..self.cursor.clone()
        }
    }

    /// Whether the last look found no file of this log.
    pub fn is_missing(&self) -> bool {
        self.exhausted.as_ref().is_some_and(Vec::is_empty)
    }

    pub fn fill(&mut self) -> Result<Supply<'_>, Unreadable> {
        if self.fill_own()? != Filled::Bytes {
            return self.look_around();
        }
        Ok(self
            .segment
            .as_ref()
            .map_or(Supply::Moving, |segment| Supply::Bytes {
                bytes: segment.bytes(),
                age: segment.modified.elapsed().unwrap_or_default(),
                moved: self.moved.take(),
            }))
    }

    pub fn consume(&mut self, length: usize) {
        if let Some(segment) = &mut self.segment {
            let lines = memchr::memchr_iter(b'\n', &segment.bytes()[..length]);
            self.cursor.line += lines.count() as u64;
            segment.consume(length);
        }
    }

    fn read(&self) -> Option<Prefix> {
        let open = self.segment.as_ref().map(Segment::prefix);
        open.or_else(|| self.cursor.read.clone())
    }

    fn list(&mut self) -> Result<Vec<Part>, Unreadable> {
        self.lister.parts().map_err(at(&self.lister.log.folder))
    }

    fn fill_own(&mut self) -> Result<Filled, Unreadable> {
        let Some(segment) = &mut self.segment else {
            return Ok(Filled::End);
        };
        let filled = segment
            .fill()
            .map_err(at(Path::new(&self.lister.log.name)))?;
        if filled == Filled::Rewritten {
            self.cursor.read = Some(segment.prefix());
            (self.segment, self.exhausted) = (None, None);
        }
        Ok(filled)
    }

    /// A listing made during a rotation may lack a file, so a doubtful end must be seen twice.
    fn look_around(&mut self) -> Result<Supply<'static>, Unreadable> {
        let parts = self.list()?;
        let exhausted = self.exhausted.take();
        let is_at_live_end = (parts.last())
            .is_some_and(|last| last.age == Age::Live && Some(last.inode) == self.held());
        if is_at_live_end || exhausted.as_ref() == Some(&parts) {
            self.exhausted = Some(parts);
            return Ok(Supply::Nothing);
        }
        match self.move_on(&parts) {
            Ok(has_moved) => self.exhausted = (!has_moved).then_some(parts),
            // Rotated since it was listed.
            Err(error) if error.cause.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
        Ok(Supply::Moving)
    }

    fn held(&self) -> Option<Inode> {
        self.segment.as_ref().map(|segment| segment.inode)
    }

    /// Returns whether it is worth reading again.
    fn move_on(&mut self, parts: &[Part]) -> Result<bool, Unreadable> {
        let held = self.held();
        if let Some(own) = parts.iter().position(|part| Some(part.inode) == held) {
            return self.enter_first_of(parts, own + 1, |_| false);
        }
        let Some(read) = self.read() else {
            return self.enter_first_of(parts, 0, |_| false);
        };
        let previous = self.find_previous(parts)?;
        let after_previous = previous.map_or(0, |index| index + 1);
        // Files that begin alike are told apart by what came before them.
        let (older, newer) = parts.split_at(after_previous);
        for part in newer.iter().chain(older) {
            if self.adopt(part, &read)? {
                return Ok(true);
            }
        }

        let run = self.cursor.run;
        let is_earlier_run = |part: &Part| part.run < run && !part.is_reused_run;
        // If every run has a lower number, the kubelet has begun to count again.
        let later_runs = parts.iter().position(|part| !is_earlier_run(part));
        let first = after_previous.max(later_runs.unwrap_or(0));
        // Files go oldest first, so any number may have gone after one that was read to its end.
        let is_gap = |next: &Part| held.is_none() || (previous.is_none() && next.age != Age::Live);
        let kept = self.cursor.previous.clone();
        let has_moved = self.enter_first_of(parts, first, is_gap)?;
        self.cursor.previous = kept;
        Ok(has_moved)
    }

    fn find_previous(&self, parts: &[Part]) -> Result<Option<usize>, Unreadable> {
        let Some(previous) = &self.cursor.previous else {
            return Ok(None);
        };
        for (index, part) in parts.iter().enumerate() {
            if Segment::open_after(&part.path, previous)
                .map_err(at(&part.path))?
                .is_some()
            {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// Goes on in `part` if it is a copy of what has been read, or the original of a copy.
    fn adopt(&mut self, part: &Part, read: &Prefix) -> Result<bool, Unreadable> {
        if part.run != self.cursor.run {
            return Ok(false);
        }
        let Some(twin) = Segment::open_after(&part.path, read).map_err(at(&part.path))? else {
            return Ok(false);
        };
        self.segment = Some(twin);
        self.moved = Some((place(part, self.cursor.line), Break::None));
        Ok(true)
    }

    fn enter_first_of(
        &mut self,
        parts: &[Part],
        first: usize,
        is_gap: impl Fn(&Part) -> bool,
    ) -> Result<bool, Unreadable> {
        let mut has_lost_bytes = (self.segment.as_ref()).is_some_and(|own| own.is_damaged);
        for part in parts[first..].iter().filter(|part| part.length > 0) {
            let read = self.read();
            // Between logrotate's copy and its truncation, the live file repeats the copy.
            if let Some(read) = &read
                && self.adopt(part, read)?
            {
                return Ok(true);
            }
            let mut next = Segment::open(&part.path).map_err(at(&part.path))?;
            if next.fill().map_err(at(&part.path))? != Filled::Bytes {
                has_lost_bytes |= next.is_damaged;
                continue;
            }
            // The writer has moved on, so one more read gets the last of the old file.
            let now = self.list()?;
            let is_still = now.len() == parts.len()
                && (now.iter().zip(parts)).all(|(now, then)| now.is_still(then));
            if !is_still || self.fill_own()? != Filled::End {
                return Ok(true);
            }
            let kind = if has_lost_bytes || is_gap(part) {
                Break::Gap
            } else if part.run != self.cursor.run {
                Break::Restart
            } else {
                Break::None
            };
            self.cursor = Cursor {
                run: part.run,
                read: None,
                line: 1,
                previous: read,
            };
            (self.segment, self.moved) = (Some(next), Some((place(part, 1), kind)));
            return Ok(true);
        }
        Ok(false)
    }
}

fn place(part: &Part, line: u64) -> Place {
    Place {
        file: Arc::from(part.path.to_string_lossy()),
        line,
    }
}

fn at(path: &Path) -> impl Fn(io::Error) -> Unreadable {
    |cause| Unreadable {
        path: path.to_owned(),
        cause,
    }
}
