//! Says which lines a skim may pass over. Each test is the first step of a rule that reads the line,
//! so a new row in a table needs nothing here.

use std::sync::LazyLock;

use super::line_table::LineTable;
use super::naming::Evidence;
use super::served::Httplog;
use super::{Parser, bare, cut_records, etcd, grammar, may_be_heading, sightings, structured};
use crate::frame::{Glance, Wrapper};
use crate::model::component::{Component, Dialect};
use crate::{component, signature};

impl Parser {
    /// The line is by the writer of the last record.
    #[inline]
    pub(super) fn is_quiet(&self, line: &Glance<'_>) -> bool {
        match *line {
            Glance::Klog {
                file,
                message,
                written,
            } => {
                let names_writer = || {
                    self.writers.last().is_none_or(|writer| {
                        let fits = |one: &Component| one.source_files.contains(&file);
                        writer.better_name(Evidence::Content, fits).is_some()
                    })
                };
                let is_known = may_be_known_source(file);
                !(LineTable::of(Dialect::Klog).may_find(message)
                    || message.starts_with(grammar::UNNUMBERED)
                    || is_known && (file == Httplog::SOURCE || names_writer())
                    || (is_known || !written.starts_with('I'))
                        && sightings::klog_may_show_fault(file, written))
            }
            Glance::Structured(record) => record.stamp.is_some_and(|stamp| {
                let table = LineTable::of(structured::dialect(record, stamp));
                !(table.candidate(&record.message).is_some()
                    || etcd::reader(record).is_some()
                    || structured::is_fatal(record)
                    || Httplog::of_json(record).is_some()
                    || sightings::record_may_show_fault(record))
            }),
            Glance::Loose(text, plain) => {
                let is_bare = plain.stamp.is_none();
                !(LineTable::may_find_plain(&plain.text)
                    || bare::is_last_words(text)
                    || bare::is_last_words(&plain.text)
                    || is_bare && bare::is_by_etcd(plain.prefix, &Wrapper::default())
                    || may_be_heading(text)
                    || cut_records::may_be_cut(text)
                    || sightings::plain_may_show_fault(plain))
            }
        }
    }
}

/// Whether some table has a source file with this length and first byte.
#[inline]
fn may_be_known_source(file: &str) -> bool {
    fn outline(file: &str) -> (usize, u64) {
        (
            file.bytes().next().unwrap_or(0).into(),
            1 << (file.len() % 64),
        )
    }
    static LENGTHS: LazyLock<[u64; 256]> = LazyLock::new(|| {
        let naming = component::ALL.iter().flat_map(|one| one.source_files);
        let telling = signature::rows().flat_map(|row| row.info_from);
        let mut lengths = [0; 256];
        for (first, length) in naming
            .chain(telling)
            .chain([&Httplog::SOURCE])
            .map(|file| outline(file))
        {
            lengths[first] |= length;
        }
        lengths
    });
    let (first, length) = outline(file);
    LENGTHS[first] & length != 0
}
