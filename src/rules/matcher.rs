//! Finds the rules that a record matches. One search finds every rule that could, by how the
//! message begins and by words anywhere in the line. Only those run their patterns.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Rules;
use super::needles::Needles;
use super::repeats::{self, Hit, Known};
use super::rule::{Author, Groups, Rule};
use crate::frame::{Level, Plain, Record};
use crate::model::cause::{FaultMatch, FaultRule, Inference, Proof, Recovery};
use crate::model::duration::duration;
use crate::model::limits::{EXCERPT_BYTES, clip};
use crate::model::marker::Note;
use crate::model::program::{Dialect, Layer, Program};
use crate::model::text::{LogText, Redacted};
use crate::model::time::Nanos;

pub(super) struct Index {
    pub programs: HashMap<&'static str, &'static Program>,
    /// Each `begins` with its rule, by dialect and first byte. That rules out nearly every line at once.
    beginnings: [Vec<Vec<(&'static str, usize)>>; 4],
    needles: Needles,
    /// The rule of each needle.
    owners: Vec<usize>,
    /// None if a user's rule wants all of klog's information searched.
    info_from: Option<HashSet<&'static str>>,
    /// A bit for the length of each source file that a rule or a program names, by its first byte.
    sources: [u64; 256],
}

/// Who wrote a record, as far as its log says.
#[derive(Clone, Copy)]
pub(crate) enum Credit {
    Known(&'static Program),
    /// Going by the file's name or the line before, if anything.
    Presumed(Option<&'static Program>),
    /// A program that is no part of a cluster. Any daemon may say `address already in use`.
    Other,
}

impl Credit {
    pub fn known(self) -> Option<&'static Program> {
        self.program().filter(|_| matches!(self, Credit::Known(_)))
    }

    pub fn program(self) -> Option<&'static Program> {
        match self {
            Credit::Known(program) => Some(program),
            Credit::Presumed(program) => program,
            Credit::Other => None,
        }
    }
}

/// The rules that one record could match.
pub(crate) struct Search<'a> {
    rules: &'static Rules,
    record: &'a Record<'a>,
    /// None if it is sure to mean nothing.
    known: Option<Rc<Known>>,
    text: OnceCell<Cow<'a, str>>,
}

/// A line's mark, and what it says of its writer.
pub(crate) struct Match {
    pub rule: &'static Rule,
    pub begins: &'static str,
    pub note: Note,
    pub version: Option<LogText>,
    pub instance: Option<LogText>,
    pub member: Option<LogText>,
}

impl Index {
    pub(super) fn new(rules: &[Rule], programs: &[&'static Program], searches_all: bool) -> Index {
        let mut beginnings = [(); 4].map(|()| vec![Vec::new(); 256]);
        let (mut needles, mut owners) = (Vec::new(), Vec::new());
        for (index, written) in rules.iter().map(|rule| &rule.written).enumerate() {
            for dialect in [Dialect::Klog, Dialect::Zap, Dialect::Plain, Dialect::Object] {
                let is_in = written.dialect.is_empty() && dialect != Dialect::Object
                    || written.dialect.contains(&dialect);
                for begins in written.begins.iter().filter(|_| is_in) {
                    beginnings[dialect as usize][usize::from(begins.as_bytes()[0])]
                        .push((*begins, index));
                }
            }
            needles.extend(&written.contains);
            owners.resize(needles.len(), index);
        }
        let info_from: HashSet<_> = rules
            .iter()
            .flat_map(|rule| &rule.written.info_from)
            .copied()
            .collect();
        let mut sources = [if searches_all { u64::MAX } else { 0 }; 256];
        let naming = programs.iter().flat_map(|program| &program.source_files);
        for (first, length) in naming.chain(&info_from).map(|file| outline(file)) {
            sources[first] |= length;
        }
        let names = programs.iter().flat_map(|&one| {
            one.names
                .iter()
                .chain([&one.name])
                .map(move |name| (*name, one))
        });
        Index {
            programs: names.collect(),
            beginnings,
            needles: Needles::new(needles, rules.iter().flat_map(|rule| &rule.written.sample)),
            owners,
            info_from: Some(info_from).filter(|_| !searches_all),
            sources,
        }
    }
}

fn outline(file: &str) -> (usize, u64) {
    (
        file.bytes().next().unwrap_or(0).into(),
        1 << (file.len() % 64),
    )
}

impl Rules {
    #[inline]
    pub fn search<'a>(&'static self, record: &'a Record<'a>) -> Search<'a> {
        let (index, opening) = (&self.index, opening(record));
        let first = usize::from(opening.bytes().next().unwrap_or(0));
        let beginnings = index.beginnings[record.dialect as usize][first].iter();
        let mut begun = beginnings
            .filter(|(begins, _)| {
                // In JSON the quote that ends `Kubelet version"` is no part of the message.
                let ends_message = || {
                    record.fields.is_some()
                        && begins
                            .strip_prefix(opening)
                            .is_some_and(|rest| rest.starts_with('"'))
                };
                begins_with(opening, begins) || ends_message()
            })
            .peekable();
        let is_searched = self.is_searched(record);
        let known = (is_searched || begun.peek().is_some()).then(|| {
            repeats::known(self, record, |line| {
                let hit = |rule, begins, at| Hit {
                    rule,
                    begins,
                    at,
                    groups: OnceCell::new(),
                };
                let mut hits = Vec::new();
                begun.for_each(|&(begins, rule)| hits.push(hit(rule, begins, 0)));
                if is_searched {
                    for (needle, at) in index.needles.find(clip(line).trim()) {
                        hits.push(hit(index.owners[needle], "", at));
                    }
                }
                if hits.len() > 1 {
                    hits.sort_by_key(|hit| (hit.rule, hit.at));
                    hits.dedup_by_key(|hit| (hit.rule, hit.begins));
                }
                hits
            })
        });
        Search {
            rules: self,
            record,
            known: known.flatten(),
            text: OnceCell::new(),
        }
    }

    /// Whether a rule's own wordings and patterns fit each of its samples, and not its near miss.
    pub(super) fn check_samples(&'static self, index: usize) -> Result<(), String> {
        let rule = &self.all[index];
        let fits = |line: &str| {
            let plain = Plain::read(line);
            let dialect = rule
                .written
                .dialect
                .first()
                .copied()
                .unwrap_or(Dialect::Plain);
            let record = Record {
                dialect,
                ..Record::plain(&plain, line)
            };
            let search = self.search(&record);
            search.rules().any(|(_, hit)| {
                hit.rule == index
                    && search.groups(rule, hit).is_some()
                    && (rule.marker.is_none() || search.read_mark(rule, hit).is_some())
            })
        };
        match (
            rule.written.sample.iter().find(|sample| !fits(sample)),
            rule.written.near_miss.filter(|line| fits(line)),
        ) {
            (Some(sample), _) => Err(format!("the rule does not match its sample `{sample}`")),
            (_, Some(line)) => Err(format!("the rule matches its near miss `{line}`")),
            _ => Ok(()),
        }
    }

    /// The fault in the error of a call, which a client's block holds.
    pub fn fault_in(
        &'static self,
        error: &str,
        writer: Option<&'static Program>,
    ) -> Option<FaultMatch> {
        let plain = Plain {
            text: error.into(),
            ..Plain::default()
        };
        self.search(&Record::plain(&plain, error)).fault(
            writer.map_or(Credit::Presumed(None), Credit::Known),
            false,
            |_| false,
        )
    }

    /// False if no rule and no program names this source file.
    #[inline]
    pub fn may_know_source(&self, file: &str) -> bool {
        let (first, length) = outline(file);
        self.index.sources[first] & length != 0
    }

    /// Most of a log is information, in which few rules are interested.
    #[inline]
    fn is_searched(&self, record: &Record<'_>) -> bool {
        let Some(info_from) = self
            .index
            .info_from
            .as_ref()
            .filter(|_| record.level == Level::Info)
        else {
            return true;
        };
        match record.source {
            Some((file, _)) => self.may_know_source(file) && info_from.contains(file),
            None => {
                record.dialect == Dialect::Plain
                    || !self.index.needles.find(clip(record.message)).is_empty()
            }
        }
    }
}

/// `starts_with` for a search through a table. One byte rules out most rows, without a call.
#[inline]
fn begins_with(text: &str, prefix: &str) -> bool {
    text.as_bytes().get(prefix.len() - 1) == prefix.as_bytes().last() && text.starts_with(prefix)
}

/// The message from where a `begins` would stand: without the unit of `kubelet.service: Main process
/// exited`, the quote of `"Starting" version=…`, or the id of `8e9e05c5 is starting…`.
#[inline]
fn opening<'a>(record: &Record<'a>) -> &'a str {
    let message = record.message;
    if record.dialect == Dialect::Plain {
        let is_in_name = |byte: &u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.');
        let (word, _) = message.split_at(message.bytes().take_while(is_in_name).count());
        return &message[word.strip_suffix(".service").map_or(0, str::len)..];
    }
    let id = message.bytes().take_while(u8::is_ascii_hexdigit).count();
    let after_id = message[id..].strip_prefix(' ').filter(|_| id >= 8);
    after_id
        .or_else(|| message.strip_prefix('"'))
        .unwrap_or(message)
}

impl<'a> Search<'a> {
    /// Whether the record is sure to mean nothing.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.known.is_none()
    }

    /// The dialect of the program around a library that logs in one of its own, as etcd's client
    /// does in the apiserver's log.
    pub fn outer_dialect(&self) -> Option<Dialect> {
        self.rules()
            .find_map(|(rule, _)| match rule.written.dialect[..] {
                [own, _] => Some(own),
                _ => None,
            })
    }

    /// The line's mark. It is found before its writer is, since it may show a new one.
    pub fn mark(&self) -> Option<Match> {
        let is_fatal = self.record.level == Level::Fatal && self.record.dialect != Dialect::Plain;
        let mut marks = self
            .rules()
            .filter(|(rule, _)| rule.written.mark.is_some() && !is_fatal);
        marks.find_map(|(rule, hit)| self.read_mark(rule, hit))
    }

    /// A milestone that no mark stands for.
    pub fn milestone(&self, credit: Credit) -> Option<Note> {
        let mut rules = self
            .rules_of(credit)
            .filter(|(rule, _)| rule.marker.is_some() && rule.written.mark.is_none());
        rules.find_map(|(rule, hit)| {
            Some(Note {
                component: None,
                ..self.read_mark(rule, hit)?.note
            })
        })
    }

    /// `mark` is the rule that gave the line its mark.
    pub fn recovery(&self, credit: Credit, mark: Option<&'static Rule>) -> Option<Recovery> {
        let recovers =
            |rule: &Rule| rule.written.clears.is_some() || !rule.written.rules_out.is_empty();
        let (rule, subject) = mark
            .filter(|rule| recovers(rule))
            .map(|rule| (rule, None))
            .or_else(|| {
                let mut rules = self
                    .rules_of(credit)
                    .filter(|(rule, _)| recovers(rule) && rule.written.mark.is_none());
                rules.find_map(|(rule, hit)| {
                    Some((
                        rule,
                        self.groups(rule, hit)?[0].filter(|_| rule.marker.is_none()),
                    ))
                })
            })?;
        Some(Recovery {
            who: self.who(rule, credit),
            clears: rule.written.clears.as_deref().unwrap_or_default(),
            rules_out: &rule.written.rules_out,
            subject: self.keep(subject).unwrap_or_default(),
        })
    }

    /// `is_fatal` says that its form or its mark shows that the program exits after it.
    /// `needs_sample` says whether to quote an unknown error from this place.
    pub fn fault(
        &self,
        credit: Credit,
        is_fatal: bool,
        needs_sample: impl FnOnce(u64) -> bool,
    ) -> Option<FaultMatch> {
        let rules = self.rules;
        let faults = || {
            self.rules_of(credit)
                .filter_map(|(rule, hit)| Some((rule, rule.fault?, hit)))
        };
        if let Credit::Other = credit {
            // `k8s-dqlite[7]: Assertion failed` names no cause, but may be all that a paste holds.
            let mut by_words = self.rules().filter_map(|(rule, hit)| {
                rule.fault
                    .filter(|one| {
                        one.fault.is_unknown && self.may_be(one) && self.groups(rule, hit).is_some()
                    })
                    .zip(Some(hit.at))
            });
            let by_level = || {
                (self.record.level >= Level::Error)
                    .then(|| (rules.inferred(Inference::ErrorLevel), 0))
            };
            let rule = by_words.next().or_else(by_level)?;
            return Some(self.unknown_error(rule, credit, needs_sample));
        }
        // `I… skipping pod synchronization - [Failed to start cAdvisor …]` only quotes last words.
        let is_aside = self.record.dialect == Dialect::Klog && self.record.level == Level::Info;
        let is_fatal = is_fatal
            || !is_aside
                && faults().any(|(rule, fault, hit)| {
                    fault.proof == Proof::Fatal && self.groups(rule, hit).is_some()
                });
        let mut fitting = faults().filter(|(_, fault, _)| match is_fatal {
            true => !fault.fault.is_unknown,
            false => self.may_be(fault) && !matches!(fault.proof, Proof::LastWords | Proof::Fatal),
        });
        let found = fitting
            .find_map(|(rule, fault, hit)| Some((rule, fault, hit.at, self.groups(rule, hit)?)));
        let is_error = self.record.level == Level::Error && !is_fatal;
        let unknown = match found {
            // A line's level says more than its words.
            Some((_, fault, at, _)) if fault.fault.is_unknown && !(is_error && fault.is_guess) => {
                Some((fault, at))
            }
            Some((_, fault, ..)) if !fault.fault.is_unknown => None,
            _ => is_error.then(|| (rules.inferred(Inference::ErrorLevel), 0)),
        };
        if let Some(rule) = unknown {
            return Some(self.unknown_error(rule, credit, needs_sample));
        }
        let (rule, who, at, subject, took) = match (found, credit) {
            (Some((rule, fault, at, [subject, _, _, _, took, .., who])), _) => {
                let about = who.or(rule.written.about).and_then(|name| self.named(name));
                (
                    fault,
                    about.unwrap_or_else(|| self.who(rule, credit)),
                    at,
                    subject,
                    took,
                )
            }
            (None, Credit::Known(program) | Credit::Presumed(Some(program)))
                if is_fatal && program.layer != Layer::Host =>
            {
                (
                    rules.inferred(Inference::OtherLastWords),
                    program,
                    0,
                    None,
                    None,
                )
            }
            (None, Credit::Presumed(_)) if is_fatal => (
                rules.inferred(Inference::OtherLastWords),
                rules.unnamed(Layer::Api),
                0,
                None,
                None,
            ),

            _ => return None,
        };
        let (quote, focus) = self.excerpt(at);
        Some(FaultMatch {
            rule,
            place: 0,
            writer_age: 0,
            held: 0,
            who,
            subject: self.keep(subject).unwrap_or_default(),
            took: length(took).unwrap_or(0),
            is_last_words: is_fatal,
            focus,
            quote,
        })
    }

    /// A long line keeps the part that matched. Also gives where that is in it.
    fn excerpt(&self, at: usize) -> (LogText, usize) {
        let text = clip(self.record.written).trim();
        let skipped = text.floor_char_boundary(at.saturating_sub(EXCERPT_BYTES / 2));
        let mut quote = self.keep(Some(&text[skipped..])).unwrap_or_default();
        quote.truncate(EXCERPT_BYTES);
        let focus = self
            .redacted()
            .part(&text[skipped..at])
            .len()
            .min(quote.len());
        (quote, focus)
    }

    /// Quoting costs more than counting, and a log may repeat one error a million times.
    fn unknown_error(
        &self,
        (rule, at): (&'static FaultRule, usize),
        credit: Credit,
        needs_sample: impl FnOnce(u64) -> bool,
    ) -> FaultMatch {
        let place = |known: &Rc<Known>| *known.place.get_or_init(|| self.record.place());
        let place = self
            .known
            .as_ref()
            .map_or_else(|| self.record.place(), place)
            .saturating_add(rule.order as u64);
        let who = credit.program().unwrap_or(self.rules.unnamed(Layer::Api));
        let mut error = FaultMatch {
            place,
            ..FaultMatch::inferred(rule, who, "", 0, "")
        };
        if needs_sample(place) {
            (error.quote, error.focus) = self.excerpt(at);
        }
        error
    }

    /// A rule for details only says whose error a line is, and `StartContainer for "…" returns successfully` is none.
    fn may_be(&self, fault: &FaultRule) -> bool {
        let has_words = || {
            self.rules()
                .any(|(rule, _)| rule.fault.is_some_and(|other| other.is_guess))
        };
        fault.proof != Proof::Detail
            || !fault.fault.is_unknown
            || self.record.level > Level::Info
            || has_words()
    }

    pub fn last_words(&self) -> LogText {
        LogText::new(self.record.last_words().trim())
    }

    pub fn line(&self) -> LogText {
        let mut line = self.redacted().part(self.record.written.trim());
        line.truncate(EXCERPT_BYTES / 4);
        line
    }

    /// `docker.service` is the daemon, but a process called `docker` is its client.
    fn named(&self, name: &str) -> Option<&'static Program> {
        let unit =
            || Some(format!("{name}.service")).filter(|unit| self.record.written.contains(unit));
        self.rules
            .program(name)
            .or_else(|| self.rules.of_unit(&unit()?))
    }

    fn rules(&self) -> impl Iterator<Item = (&'static Rule, &Hit)> {
        let hits = self.known.as_ref().map_or(&[][..], |known| &known.hits);
        hits.iter().map(|hit| (&self.rules.all[hit.rule], hit))
    }

    fn rules_of(&self, credit: Credit) -> impl Iterator<Item = (&'static Rule, &Hit)> {
        self.rules().filter(move |(rule, _)| match credit {
            Credit::Known(program) => rule.may_be_by(program),
            Credit::Presumed(program) => rule
                .owner
                .is_none_or(|owner| !owner.is_users || program == Some(owner)),
            Credit::Other => false,
        })
    }

    /// The writer, or else the likeliest that the rule applies to.
    fn who(&self, rule: &'static Rule, credit: Credit) -> &'static Program {
        match (credit, rule.written.writers.as_slice()) {
            (Credit::Known(program), _) => program,
            (Credit::Presumed(Some(program)), _) if rule.may_be_by(program) => program,
            (_, []) => rule.owner.unwrap_or(self.rules.unnamed(match rule.author {
                Author::Layer(layer) => layer,
                _ => Layer::Api,
            })),
            (_, &[layer @ (Layer::Controller | Layer::Installer)]) => self.rules.unnamed(layer),
            (_, [_, _, _, _, ..]) => self.rules.unnamed(Layer::Api),
            // kubeadm's `[ERROR CRI]: container runtime is not running` has the kubelet's words.
            (_, layers) if layers.contains(&Layer::Installer) && rule.written.harms.is_some() => {
                self.rules.unnamed(Layer::Api)
            }
            (_, [layer, ..]) => self
                .rules
                .find(|one| one.layer == *layer)
                .unwrap_or(self.rules.unnamed(*layer)),
        }
    }

    fn groups(&self, rule: &Rule, hit: &Hit) -> Option<Groups<'_>> {
        let whole = match hit.begins {
            "" => clip(self.record.written).trim(),
            // Fields that a shipper added are no part of an error that runs to the end.
            _ if rule.has_open_end => clip(self.record.message).trim_start_matches('"'),
            _ => clip(self.text.get_or_init(|| self.record.text())).trim_start_matches('"'),
        };
        let ranges = hit.groups.get_or_init(|| {
            let unstamped = self.unstamped().filter(|_| hit.begins.is_empty());
            let seen = unstamped.map_or(whole, str::trim);
            let range = |part: &str| {
                let start = (part.as_ptr().addr() - seen.as_ptr().addr()) as u32;
                start..start + part.len() as u32
            };
            Some(
                self.run_patterns(rule, hit, seen)?
                    .map(|part| part.map(range)),
            )
        });
        let part = |range: &Option<Range<u32>>| {
            range
                .as_ref()
                .map(|range| &whole[range.start as usize..range.end as usize])
        };
        Some(ranges.as_ref()?.each_ref().map(part))
    }

    fn unstamped(&self) -> Option<&str> {
        self.known.as_ref()?.text.as_deref()
    }

    fn run_patterns<'t>(&self, rule: &Rule, hit: &Hit, whole: &'t str) -> Option<Groups<'t>> {
        let rest = whole.strip_prefix(hit.begins);
        // Most of a supervisor's lines are of other units, and a pattern is slow to say so.
        if rule.author == Author::Supervisor
            && rule
                .written
                .pattern
                .first()
                .is_some_and(|one| one.source.starts_with('^'))
        {
            self.rules.of_unit(rest?)?;
        }
        let is_who = |name: &str| {
            self.named(name).is_some_and(|one| {
                one.is_daemon() || one.is_control_plane() || one.layer == Layer::Installer
            })
        };
        rule.groups(whole, rest, is_who)
    }

    fn read_mark(&self, rule: &'static Rule, hit: &Hit) -> Option<Match> {
        let [
            subject,
            name,
            detail,
            rest,
            took,
            version,
            instance,
            member,
            _,
        ] = self.groups(rule, hit)?;
        let (marker, named) = (rule.marker?, subject.unwrap_or_default());
        let component = match rule.author {
            Author::Owner => rule.owner,
            // A controller's lease has its name: `kube-system/kube-scheduler`.
            Author::Layer(layer) => named
                .strip_prefix("kube-system/")
                .and_then(|name| self.rules.program(name))
                .filter(|one| one.layer == layer),
            Author::Supervisor => Some(self.rules.of_unit(named)?),
            Author::Anyone => rule.owner.filter(|_| marker.signal.is_some()),
        };
        let detail = self
            .keep(detail.or_else(|| rest?.lines().next()))
            .unwrap_or_default();
        let note = Note {
            subject: self
                .keep(name)
                .iter()
                .fold(self.keep(subject).unwrap_or_default(), LogText::with_name),
            took: length(took)?,
            ..Note::new(marker, component, detail)
        };
        let [version, instance, member] = [version, instance, member].map(|part| self.keep(part));
        Some(Match {
            rule,
            begins: hit.begins,
            note,
            version,
            instance,
            member,
        })
    }

    fn redacted(&self) -> Redacted<'_> {
        let line = self.record.written;
        match &self.known {
            Some(known) => Redacted::like(line, repeats::stamp_end(self.record), &known.secrets),
            None => Redacted::new(line),
        }
    }

    /// A part of the record as it was written, or of its message once escapes were taken out.
    fn keep(&self, part: Option<&str>) -> Option<LogText> {
        let part = part?.trim();
        let holds = |whole: &&str| whole.as_bytes().as_ptr_range().contains(&part.as_ptr());
        let texts = [self.record.message]
            .into_iter()
            .chain(self.text.get().map(AsRef::as_ref));
        Some(
            match texts
                .into_iter()
                .find(holds)
                .filter(|_| !holds(&self.record.written))
            {
                Some(text) => Redacted::new(text).part(part),
                None if part.is_empty() => LogText::default(),
                None => self.redacted().part(part),
            },
        )
    }
}

fn length(took: Option<&str>) -> Option<Nanos> {
    took.map_or(Some(0), duration)
}
