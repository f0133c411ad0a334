//! Reads the logs a second time, for the text of lines that turned out to be cited.
//!
//! Any record can be quoted, and the first reading keeps nothing for it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Replay;
use crate::frame::{Frame, FrameSink, Framer, Wrapper};
use crate::input::{self, Plan, Source};
use crate::model::excerpt::Excerpt;
use crate::model::origin::{Place, Position};
use crate::model::tally::Tally;
use crate::parse::line_records::LineRecords;
use crate::parse::served::quotable;

pub(crate) struct Quoter<'a> {
    replay: &'a Replay,
    /// The name and fingerprint of each file of the first reading.
    files: BTreeSet<(Arc<str>, u64)>,
}

impl<'a> Quoter<'a> {
    /// `plan` is that of the first reading.
    pub fn new(replay: &'a Replay, plan: &Plan) -> Quoter<'a> {
        let files = plan.sources.iter().flat_map(Source::files).collect();
        Quoter { replay, files }
    }

    /// The records at these positions. A file that was rotated meanwhile has other lines there,
    /// so it gives none.
    pub fn read(&self, positions: &BTreeSet<String>) -> Vec<Excerpt> {
        let replay = self.replay;
        let mut uncopied = replay.paths.iter();
        if uncopied.any(|path| input::is_pipe(path) && !replay.pipe_copies.contains_key(path)) {
            return Vec::new();
        }
        let mut found = Vec::new();
        for source in replay.plan().sources {
            let mut search = Search::default();
            for (name, _) in source.files().filter(|file| self.files.contains(file)) {
                search.want(&name, positions);
            }
            found.extend(search.run(source));
        }
        found
    }
}

#[derive(Default)]
struct Search {
    wanted: BTreeSet<String>,
    /// Their line numbers, which are quicker to compare.
    lines: BTreeSet<u64>,
    on_line: LineRecords,
    found: Vec<Excerpt>,
    /// Never reported: the first reading has counted it all.
    tally: Tally,
}

impl Search {
    fn want(&mut self, file: &str, positions: &BTreeSet<String>) {
        let prefix = format!("{file}:");
        for position in positions.range(prefix.clone()..) {
            let Some(rest) = position.strip_prefix(&prefix) else {
                break;
            };
            if let Some(Ok(line)) = rest.split(' ').next().map(str::parse) {
                self.lines.insert(line);
                self.wanted.insert(position.clone());
            }
        }
    }

    fn run(mut self, source: Source) -> Vec<Excerpt> {
        let mut framer = Framer::new(Place {
            file: source.name.clone(),
            line: 1,
        });
        let mut reader = source.open();
        while !self.wanted.is_empty() {
            match reader.next_chunk() {
                Ok(Some(chunk)) => {
                    if let Some(place) = chunk.begins {
                        framer.move_to(place);
                    }
                    framer.push(chunk.bytes, &mut self);
                }
                Ok(None) => {
                    framer.finish(&mut self);
                    break;
                }
                // The first reading has reported it.
                Err(_) => {}
            }
        }
        self.found
    }
}

impl FrameSink for Search {
    fn tally(&mut self) -> &mut Tally {
        &mut self.tally
    }

    fn frame(&mut self, frame: Frame<'_>, _: &Wrapper<'_>, place: &Place) {
        let preceding = self.on_line.count(&frame, place);
        if self.lines.contains(&place.line) {
            let position = Position {
                place: place.clone(),
                preceding,
            };
            let text = quotable(&frame);
            if self.wanted.remove(&position.to_string()) && !text.is_empty() {
                self.found.push(Excerpt::new(position, &text));
            }
        }
    }
}

#[cfg(test)]
mod tests;
