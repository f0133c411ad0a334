//! Sorts any number of entries in bounded memory: sorted batches in a spool, then a merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::sync::Arc;

use super::entry::{Entry, Shape};
use super::order::{Key, Keys, Order};
use crate::input::spool::{Slice, Spool};
use crate::model::origin::Place;

const BATCH_BYTES: usize = 8 << 20;
const NO_STAMP: i64 = i64::MIN;

/// What is stored before an entry's text.
#[derive(Clone, Copy)]
struct Header {
    /// Until the order is known, the first part holds the entry's stamp.
    key: Key,
    /// An index into the names of the files.
    file: usize,
    line: u64,
    shape: Shape,
    length: usize,
}

impl Header {
    fn write(&self, writer: &mut impl Write) -> io::Result<()> {
        let ((time, tie), file, line) = (self.key, self.file as i64, self.line as i64);
        let words = [time, tie, file, line, self.shape as i64, self.length as i64];
        writer.write_all(words.map(i64::to_ne_bytes).as_flattened())
    }

    fn read(reader: &mut impl BufRead) -> io::Result<Option<Header>> {
        if reader.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut words = [[0; 8]; 6];
        reader.read_exact(words.as_flattened_mut())?;
        let [time, tie, file, line, shape, length] = words.map(i64::from_ne_bytes);
        let shape = Shape::ALL[shape as usize];
        Ok(Some(Header {
            key: (time, tie),
            file: file as usize,
            line: line as u64,
            shape,
            length: length as usize,
        }))
    }

    fn read_text(&self, reader: &mut impl Read) -> io::Result<Vec<u8>> {
        let mut text = vec![0; self.length];
        reader.read_exact(&mut text)?;
        Ok(text)
    }
}

/// Stores entries until it is known how they are to be ordered.
pub(super) struct Sorter {
    writer: BufWriter<Spool>,
    files: Vec<Arc<str>>,
}

impl Sorter {
    pub fn new() -> Sorter {
        Sorter {
            writer: Spool::default().writer(),
            files: Vec::new(),
        }
    }

    pub fn push(&mut self, entry: &Entry, stamp: Option<i64>) -> io::Result<()> {
        let Entry { text, place, shape } = entry;
        // Entries come file by file.
        if self.files.last() != Some(&place.file) {
            self.files.push(Arc::clone(&place.file));
        }
        let key = (stamp.unwrap_or(NO_STAMP), 0);
        Header {
            key,
            file: self.files.len() - 1,
            line: place.line,
            shape: *shape,
            length: text.len(),
        }
        .write(&mut self.writer)?;
        self.writer.write_all(text)
    }

    pub fn finish(self, order: Order) -> io::Result<Sorted> {
        let stored = self.writer.into_inner()?.since(0);
        let batches = match order {
            Order::AsWritten => vec![stored],
            _ => sort_batches(stored, order, BATCH_BYTES)?,
        };
        Sorted::new(batches, self.files)
    }
}

fn sort_batches(stored: Slice, order: Order, batch_bytes: usize) -> io::Result<Vec<Slice>> {
    let mut stored = BufReader::new(stored);
    let (mut keys, spool, mut batches) = (Keys::new(order), Spool::default(), Vec::new());
    while !stored.fill_buf()?.is_empty() {
        let (mut batch, mut size) = (Vec::new(), 0);
        while size < batch_bytes
            && let Some(mut header) = Header::read(&mut stored)?
        {
            let stamp = Some(header.key.0).filter(|&stamp| stamp != NO_STAMP);
            header.key = keys.next(header.shape, stamp);
            batch.push((header, header.read_text(&mut stored)?));
            // Twice, for the room that the vector and its sort take.
            size += header.length + 2 * size_of::<(Header, Vec<u8>)>();
        }
        batch.sort_by_key(|(header, _)| header.key);
        let start = spool.len();
        let mut writer = spool.writer();
        for (header, text) in batch {
            header.write(&mut writer)?;
            writer.write_all(&text)?;
        }
        writer.flush()?;
        batches.push(spool.since(start));
    }
    Ok(batches)
}

/// Yields the entries of sorted batches, lowest key first.
pub(super) struct Sorted {
    /// Each with the header of the text that it yields next.
    batches: Vec<(Header, BufReader<Slice>)>,
    /// The next key of each batch that has one. Of equal keys, the earlier batch's is first.
    due: BinaryHeap<Reverse<(Key, usize)>>,
    files: Vec<Arc<str>>,
}

impl Sorted {
    fn new(slices: Vec<Slice>, files: Vec<Arc<str>>) -> io::Result<Sorted> {
        let mut sorted = Sorted {
            batches: Vec::new(),
            due: BinaryHeap::new(),
            files,
        };
        for mut reader in slices.into_iter().map(BufReader::new) {
            if let Some(header) = Header::read(&mut reader)? {
                sorted.due.push(Reverse((header.key, sorted.batches.len())));
                sorted.batches.push((header, reader));
            }
        }
        Ok(sorted)
    }

    pub fn is_empty(&self) -> bool {
        self.due.is_empty()
    }

    pub fn next_entry(&mut self) -> io::Result<Option<Entry>> {
        let Some(mut due) = self.due.peek_mut() else {
            return Ok(None);
        };
        let Reverse((key, index)) = &mut *due;
        let (header, reader) = &mut self.batches[*index];
        let place = Place {
            file: Arc::clone(&self.files[header.file]),
            line: header.line,
        };
        let entry = Entry {
            text: header.read_text(reader)?,
            place,
            shape: header.shape,
        };
        match Header::read(reader)? {
            Some(next) => (*key, *header) = (next.key, next),
            None => drop(PeekMut::pop(due)),
        }
        Ok(Some(entry))
    }
}

#[cfg(test)]
mod tests;
