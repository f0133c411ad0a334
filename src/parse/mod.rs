//! Framed records into what they say: operations, markers, and who wrote them.

mod block;
pub(crate) mod clock;
mod context;
mod cut_records;
mod etcd;

mod grammar;
pub(crate) mod line_records;
mod live;
mod naming;
mod nested_end;
pub(crate) mod objects;
mod open_blocks;
mod open_end;
mod ordinary;
mod plain;
pub(crate) mod served;
mod structured;
mod unrelated;
mod writer;
mod writers;

use std::sync::LazyLock;

use memchr::memmem::Finder;
use regex::Regex;

use crate::rules::{Match, Rules};
use block::Block;
use context::Context;
use cut_records::CutRecords;
use grammar::Line;
use line_records::LineRecords;
use naming::Evidence;
use open_blocks::{OpenBlock, OpenBlocks, Output};
use served::Httplog;
use writer::{Writer, WriterKey};
use writers::Writers;

use crate::frame::{Frame, FrameSink, KlogHeader, Record, Skimmed, Wrapper};
use crate::model::event::Undated;
use crate::model::limits::{SLOW_REQUEST, clip};
use crate::model::marker::Note;
use crate::model::origin::{Origin, Place, Position};
use crate::model::program::Dialect;
use crate::model::tally::{Problem, Tally};
use crate::model::text::LogText;
use crate::model::time::{Nanos, SECOND, Stamp};

/// The parsing state of one input.
pub(crate) struct Parser {
    writers: Writers,
    blocks: OpenBlocks,
    cut_records: CutRecords,
    /// Headings so far. Each begins a log of its own.
    section: u64,
    on_line: LineRecords,
    /// Whether each operation keeps the text that it was read from.
    pub keeps_excerpts: bool,
    /// A request with no block becomes an operation if it took this long.
    pub slower_than: Nanos,
    /// Whether requests of any speed share events.
    pub batches_load: bool,
    /// Whether every process sends a heartbeat for each second that it writes in, and not only one that has just started.
    pub beats_always: bool,
    /// That of the last record.
    second: Nanos,
    /// Whether an audit event or an httplog line has been read.
    pub has_requests: bool,
    pub records: Vec<Undated>,
    held_untimed: Vec<(Note, Position)>,
    /// The unknown errors that have been quoted, each with its minute.
    sampled: [u64; ordinary::SAMPLED],
}

/// A parser together with the accounts that it writes to.
pub(crate) struct Parsing<'a> {
    pub parser: &'a mut Parser,
    pub tally: &'a mut Tally,
}

impl Parser {
    /// `input` numbers it among the inputs of a replay, and `file_name` may mention its component.
    pub fn new(rules: &'static Rules, input: u32, origin: Origin, file_name: &str) -> Parser {
        Parser {
            writers: Writers::new(rules, input, origin, LogText::new(file_name)),
            blocks: OpenBlocks::default(),
            cut_records: CutRecords::default(),
            section: 0,
            on_line: LineRecords::default(),
            keeps_excerpts: false,
            slower_than: SLOW_REQUEST,
            batches_load: false,
            beats_always: true,
            second: 0,
            has_requests: false,
            records: Vec::new(),
            held_untimed: Vec::new(),
            sampled: Default::default(),
        }
    }

    /// Gives up on open blocks, and reports how far each process's log reaches.
    pub fn flush(&mut self, tally: &mut Tally) {
        self.blocks.close_all(&mut Output {
            records: &mut self.records,
            tally,
        });
        self.writers.send_heartbeat(&mut self.records);
    }
}

impl FrameSink for Parsing<'_> {
    fn frame(&mut self, frame: Frame<'_>, wrapper: &Wrapper<'_>, place: &Place) {
        let parser = &mut *self.parser;
        parser.blocks.now += 1;
        parser.blocks.is_flattened = parser.on_line.line == place.line;
        let preceding = parser.on_line.count(&frame, place);
        let prefix_hash = wrapper.prefix_hash.wrapping_add(parser.section);
        let context = Context {
            wrapper,
            place,
            prefix_hash,
            preceding,
            written: parser.keeps_excerpts.then(|| frame.written()),
        };
        match frame {
            Frame::Klog {
                header,
                message,
                written,
            } => self.klog(&header, message, written, context),
            Frame::Trace {
                number,
                text,
                header,
                ..
            } => self.trace_line(number, text, header.as_ref(), context),
            Frame::Structured(record) if record.is_cut => self.cut_record(&record, context),
            Frame::Structured(record) => self.structured(&record, context),
            Frame::Loose(text) => self.loose(text, context),
            Frame::Audit(event) => self.audit(event, context),
            Frame::Unusable(problem) => self.tally.drop_record(problem, &context.position()),
        }
    }

    fn tally(&mut self) -> &mut Tally {
        self.tally
    }

    fn may_skim(&self) -> bool {
        self.parser.blocks.is_empty()
    }

    #[inline]
    fn is_quiet(&self, record: &Record<'_>, frame: Skimmed<'_>) -> bool {
        let (writers, rules) = (&self.parser.writers, self.parser.writers.rules);
        // Each test is the first step of something that reads the record.
        let is_wanted = match (frame, record.source) {
            (Skimmed::Structured(frame), _) => {
                frame.stamp.is_none()
                    || etcd::reader(frame).is_some()
                    || Httplog::of_json(frame).is_some()
            }
            (Skimmed::Loose { line, prefix }, _) => {
                record.stamp.is_none() && naming::is_by_etcd(rules, prefix, None)
                    || may_be_heading(line)
                    || cut_records::may_be_cut(line)
            }
            (Skimmed::Klog, source) => {
                record.message.starts_with(grammar::UNNUMBERED)
                    || source.is_some_and(|(file, _)| {
                        let names = |writer: &Writer| {
                            writer
                                .better_name(Evidence::Content, |one| {
                                    one.source_files.contains(&file)
                                })
                                .is_some()
                        };
                        file == Httplog::SOURCE
                            || rules.may_know_source(file) && writers.last().is_none_or(names)
                    })
            }
        };
        !is_wanted && rules.search(record).is_empty()
    }
}

impl Parsing<'_> {
    fn klog(
        &mut self,
        header: &KlogHeader<'_>,
        message: &str,
        written: &str,
        context: Context<'_>,
    ) {
        if let Some((block, rest)) = grammar::unnumbered_header(message) {
            self.open(
                Block::new(None, &block, Some(header)),
                Some(header),
                context,
            );
            // The excerpt has the whole record already.
            let (blocks, mut output) = self.blocks();
            return blocks.add_loose(rest, None, context.prefix_hash, &mut output);
        }
        if let Some(line) = Httplog::of_text(header, message) {
            return self.httplog(
                &line,
                Stamp::Yearless(header.stamp),
                Some(header.pid),
                context,
            );
        }
        let record = Record::klog(header, message, written);
        let line = self.parser.match_record(&record);
        let (key, stamp) = (
            context.key(Dialect::Klog, Some(header.pid)),
            Stamp::Yearless(header.stamp),
        );
        let writer = self.writer(key, Some(stamp), line.found.as_ref(), context);
        writer.name_by(Evidence::Content, |one| {
            one.source_files.contains(&header.file)
        });
        self.ordinary(line, None, stamp, context);
    }

    fn trace_line(
        &mut self,
        number: i64,
        text: &str,
        klog: Option<&KlogHeader<'_>>,
        context: Context<'_>,
    ) {
        let line = grammar::line(text);
        let index = match &line {
            Some(Line::Header(header)) => {
                self.parser.blocks.suffix.learn(text);
                self.open(Block::new(Some(number), header, klog), klog, context);
                return;
            }
            None if klog.is_some() || grammar::looks_like_header(text) => {
                return self.cut_header(number, text, klog, context);
            }
            _ => self.parser.blocks.find(Some(number), context.prefix_hash),
        };
        if let Some((index, written)) = index.zip(context.written) {
            self.parser.blocks.quote(index, written);
        }
        self.tally.continued += u64::from(index.is_some());
        let index = index.unwrap_or_else(|| self.open(Block::fragment(number), None, context));
        let (blocks, mut output) = self.blocks();
        match line {
            Some(line) => blocks.add(index, line, &mut output),
            None => blocks.add_unfinished(index, clip(text)),
        }
    }

    fn open(&mut self, block: Block, klog: Option<&KlogHeader<'_>>, context: Context<'_>) -> usize {
        let logged = klog.map(|klog| Stamp::Yearless(klog.stamp));
        let writer = self.writer(
            context.key(Dialect::Klog, klog.map(|klog| klog.pid)),
            logged,
            None,
            context,
        );
        writer.is_running = true;
        writer.name_by(Evidence::Content, |one| one.writes(block.operation()));
        let process = writer.process.clone();
        let (blocks, mut output) = self.blocks();
        let open = OpenBlock {
            block,
            prefix_hash: context.prefix_hash,
            logged,
            wrapper_stamp: context.wrapper.stamp,
            process,
            position: context.position(),
            last_seen: blocks.now,
            unfinished: None,
            written: context.written.map(|line| line.trim_end().to_owned()),
        };
        blocks.open(open, &mut output)
    }

    fn loose(&mut self, text: &str, context: Context<'_>) {
        let (blocks, mut output) = self.blocks();
        blocks.add_loose(text, context.written, context.prefix_hash, &mut output);
        let Parser {
            writers,
            section,
            cut_records,
            ..
        } = &mut *self.parser;
        if cut_records.is_new_loss(text, context.place.line) {
            self.tally
                .drop_record(Problem::UnreadableRecord, &context.position());
        } else if let Some(title) = heading(text) {
            *section += 1;
            writers.begin_section(title);
            self.tally.ignore_unknown();
        } else if text.trim_ascii().is_empty() {
            self.tally.continued += 1;
        } else {
            self.plain(text, context);
        }
    }

    /// The open blocks, and where they go when they close.
    fn blocks(&mut self) -> (&mut OpenBlocks, Output<'_>) {
        let (records, tally) = (&mut self.parser.records, &mut *self.tally);
        (&mut self.parser.blocks, Output { records, tally })
    }

    /// Selects the writer of a record, and tells it when the record was logged.
    fn writer(
        &mut self,
        key: WriterKey,
        stamp: Option<Stamp>,
        found: Option<&Match>,
        context: Context<'_>,
    ) -> &mut Writer {
        let Parser {
            blocks,
            records,
            writers,
            beats_always,
            second,
            ..
        } = &mut *self.parser;
        if let Some(own) = stamp
            .filter(|_| *beats_always)
            .map(|stamp| stamp.reading() / SECOND)
            && std::mem::replace(second, own) != own
        {
            writers.send_heartbeat(records);
        }
        let starts_over = |writer: &Writer| {
            stamp.is_some_and(|stamp| writer.steps_back_to(stamp))
                || found.is_some_and(|found| writer.restarts_at(found))
        };
        let writer = writers.select(
            key,
            starts_over,
            context.wrapper,
            || context.position(),
            records,
        );
        if let Some(stamp) = stamp {
            writer.saw_line(context.line_time(stamp), records);
            blocks.expire(
                context.prefix_hash,
                stamp,
                &mut Output {
                    records,
                    tally: self.tally,
                },
            );
        }
        writer
    }
}

/// The title in a line that `tail`, minikube or `kubectl cluster-info dump` puts between logs.
fn heading(text: &str) -> Option<&str> {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"==> (.+) <==|==== START logs for container (\S+(?: of pod \S+)?)")
            .expect("a valid pattern")
    });
    if !may_be_heading(text) {
        return None;
    }
    Some(HEADING.captures(text)?.extract::<1>().1[0])
}

fn may_be_heading(text: &str) -> bool {
    static RULE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("=="));
    RULE.find(text.as_bytes()).is_some()
}
