//! What stands around a record: who wrote it, and when something else saw it.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use foldhash::fast::FixedState;
use regex::{Captures, Regex, regex};
use siphasher::sip::SipHasher13;

use super::plain::split_at_byte;
use super::stamps;
use crate::model::duration;
use crate::model::origin::Origin;
use crate::model::text::redact;
use crate::model::time::Stamp;

/// Only this much text before a record can be its prefix.
pub(super) const PREFIX_BYTES: usize = 512;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wrapper<'a> {
    /// Equal for the lines of one writer; zero with no wrapper.
    pub prefix_hash: u64,
    pub stamp: Option<Stamp>,
    /// Tells apart writers of one name whose records carry no process id.
    pub pid: Option<i64>,
    pub node: Option<&'a str>,
    pub namespace: Option<&'a str>,
    pub pod: Option<&'a str>,
    pub container: Option<&'a str>,
    pub program: Option<&'a str>,
    /// Text that may mention a component.
    pub hint: Option<&'a str>,
}

/// Prefixes that name their writer. Any other still tells writers apart by its words. Unicode's `\w`
/// and `\d` would take longer to compile than a megabyte of log takes to read.
const NAMED_PREFIXES: [&str; 5] = [
    // kubectl logs --prefix
    r"\[pod/(?<pod>[^/\s]+)/(?<container>[^/\]\s]+)\]",
    // The journal and syslog. `--no-hostname` leaves out the node.
    r"STAMP (?:(?<node>[[:word:][:^ascii:].-]+) )?(?:(?<program>[[:word:]./@()-]+)\[[0-9]+\]:|(?<kernel>kernel): $)",
    // The same with no process id. Any two words and a colon look like that.
    r"STAMP (?<node>[[:word:][:^ascii:].-]+) (?<tag>[[:word:].-]+): $",
    // stern, perhaps behind the stamp of a CI job
    r"^\s*(?:[0-9]\S* )*(?:(?<namespace>[a-z][a-z0-9-]*) )?(?<pod>[a-z][a-z0-9.]*-[a-z0-9.-]+) (?<container>[a-z][a-z0-9-]*) (?:[0-9]\S* )*$",
    // CoreDNS
    r"\[[A-Z]+\] (?<coredns>plugin/kubernetes):",
];

/// The end of `2026-04-07 02:00:00 PDT`, `02:00:00`, `1775552400.000000` or `[ 2.500000 < 0.100000 >]`.
const STAMP: &str = r"(?:-[0-9][0-9] [0-9:]{8} (?:[A-Z]{3,5}|[+-][0-9]+)|:[0-9][0-9]\S*|[0-9]\.[0-9]{6}(?:[ <>*0-9.]*\])?)";

impl<'a> Wrapper<'a> {
    /// This wrapper, with what the text before a record adds to it.
    pub fn with_prefix(self, prefix: &'a str) -> Wrapper<'a> {
        if !prefix.bytes().any(|byte| byte.is_ascii_alphanumeric()) {
            return self;
        }
        let prefix =
            &prefix[prefix.ceil_char_boundary(prefix.len().saturating_sub(PREFIX_BYTES))..];
        let (leading, words) = stamps::leading(prefix).unzip();
        // No word of a stamp names a writer.
        let words = words.unwrap_or(prefix);
        let inner = Wrapper {
            prefix_hash: hash_of_writer(words),
            stamp: logrus_stamp(prefix)
                .or(leading)
                .or_else(|| stamps::find(prefix)),
            pid: syslog_pid(prefix),
            hint: Some(prefix),
            ..Wrapper::default()
        };
        inner.within(self)
    }

    #[rustfmt::skip]
    pub(super) fn names(&self) -> [Option<&'a str>; 6] {
        [self.node, self.namespace, self.pod, self.container, self.program, self.hint]
    }

    /// This wrapper with other `names`.
    pub(super) fn with_names<'b>(&self, names: [Option<&'b str>; 6]) -> Wrapper<'b> {
        let [node, namespace, pod, container, program, hint] = names;
        Wrapper {
            node,
            namespace,
            pod,
            container,
            program,
            hint,
            ..*self
        }
    }

    /// Checkpoints store the result, so it must stay SipHash-1-3, with a zero key, of these bytes.
    pub(super) fn hash_prefix<'w>(&mut self, words: impl Iterator<Item = &'w str>) {
        for word in words {
            let mut hasher = SipHasher13::new();
            hasher.write(&self.prefix_hash.to_le_bytes());
            hasher.write(word.as_bytes());
            hasher.write(&[0xff]);
            self.prefix_hash = hasher.finish();
        }
    }

    /// Merges two wrappers. Where both have a value the inner one wins, but an exact stamp beats one
    /// that lacks its year or zone.
    pub(super) fn within(self, outer: Wrapper<'a>) -> Wrapper<'a> {
        let precise = self
            .stamp
            .filter(|stamp| matches!(stamp, Stamp::Instant { .. }));
        Wrapper {
            prefix_hash: self.prefix_hash
                ^ outer
                    .prefix_hash
                    .rotate_left(u32::from(self.prefix_hash != 0)),
            stamp: precise.or(outer.stamp).or(self.stamp),
            pid: self.pid.or(outer.pid),
            node: self.node.or(outer.node),
            namespace: self.namespace.or(outer.namespace),
            pod: self.pod.or(outer.pod),
            container: self.container.or(outer.container),
            program: self.program.or(outer.program),
            hint: self.hint.or(outer.hint),
        }
    }

    /// Who wrote the record. This is slow, and is asked once for each writer.
    pub fn origin(&self, is_program: impl Fn(&str) -> bool) -> Origin {
        static PREFIXES: LazyLock<[Regex; 5]> = LazyLock::new(|| {
            NAMED_PREFIXES
                .map(|form| Regex::new(&form.replace("STAMP", STAMP)).expect("a valid pattern"))
        });
        let fits = |named: &Captures<'_>| {
            is_plausible(named) && named.name("tag").is_none_or(|tag| is_program(tag.as_str()))
        };
        let named = self.hint.and_then(|hint| {
            PREFIXES
                .iter()
                .find_map(|prefix| prefix.captures(hint).filter(fits))
        });
        let get = |own: Option<&str>, group: &str| {
            own.or_else(|| Some(named.as_ref()?.name(group)?.as_str()))
                .map(|name| redact(name).into_owned())
        };
        Origin {
            node: get(self.node, "node"),
            namespace: get(self.namespace, "namespace"),
            pod: get(self.pod, "pod"),
            container: get(self.container, "container"),
            program: get(self.program, "program")
                .or(get(None, "tag"))
                .or(get(None, "kernel"))
                .or(get(None, "coredns").map(|_| "coredns".into())),
            machine: None,
        }
    }
}

/// The hash of those of a prefix's words that name a writer. It is slow to make, and a journal has
/// the same few prefixes on all its lines, so the latest are remembered.
fn hash_of_writer(words: &str) -> u64 {
    const REMEMBERED: usize = 32;
    thread_local!(static KNOWN: RefCell<[(String, u64); REMEMBERED]> = RefCell::default());
    KNOWN.with_borrow_mut(|known| {
        let (last, hash) = &mut known[FixedState::default().hash_one(words) as usize % REMEMBERED];
        if last != words {
            let mut named = Wrapper::default();
            let all = words.split(|c: char| !is_word_char(c));
            let all = all.filter(|word| word.len() > 1).map(without_line_number);
            named.hash_prefix(all.filter(|word| names_a_writer(word)));
            words.clone_into(last);
            *hash = named.prefix_hash;
        }
        *hash
    })
}

/// `etcd-cp-1 etcd `: any two words look like stern's prefix, so the pod's name must hold the
/// container's, or end as a generated name does.
fn is_plausible(named: &Captures<'_>) -> bool {
    let generated = regex!(r"-(?:[b-df-hj-np-tv-z2-9]{5}|[0-9]+)$");
    let (Some(pod), Some(container)) = (named.name("pod"), named.name("container")) else {
        return true;
    };
    let (pod, container) = (pod.as_str(), container.as_str());
    named.get_match().as_str().starts_with('[')
        || pod.contains(container)
        || (generated.is_match(pod) && names_a_writer(container))
}

/// k3s's own stamp has the year and zone that the journal's before it lacks.
fn logrus_stamp(prefix: &str) -> Option<Stamp> {
    // Most prefixes have no quote, which is quicker to look for.
    let (front, rest) = split_at_byte(prefix, b'"')?;
    stamps::dated(
        split_at_byte(rest, b'"')
            .filter(|_| front.ends_with("time="))?
            .0,
    )
}

/// The 812 of `etcd[812]: `.
fn syslog_pid(prefix: &str) -> Option<i64> {
    let front = prefix.trim_end().strip_suffix("]:")?.as_bytes();
    duration::number(&front[front.iter().rposition(|byte| *byte == b'[')? + 1..])
}

/// `grep -n` writes `x.log-12-` before a line of context, and `x.log:13:` before a match.
fn without_line_number(word: &str) -> &str {
    let name = word
        .strip_suffix('-')
        .map(|rest| rest.trim_end_matches(|c: char| c.is_ascii_digit()));
    name.map_or(word, |name| name.trim_end_matches('-'))
}

/// A hash or UUID that a store gave to one line. Container ids are shorter or longer.
pub(super) fn is_line_id(word: &[u8]) -> bool {
    (16..=40).contains(&word.len())
        && word
            .iter()
            .all(|byte| byte.is_ascii_hexdigit() || *byte == b'-')
}

/// The `I0102` of a program that relays lines under its own klog header.
fn is_klog_date(word: &[u8]) -> bool {
    matches!(word, [b'I' | b'W' | b'E', date @ ..] if date.len() == 4 && duration::number(date).is_some())
}

pub(super) fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '-' | '.' | '_')
}

/// Dates, times, counters and levels change from line to line; names and addresses do not.
fn names_a_writer(word: &str) -> bool {
    const VOLATILE: [&str; 31] = [
        "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec", "mon",
        "tue", "wed", "thu", "fri", "sat", "sun", "am", "pm", "info", "warn", "warning", "error",
        "err", "debug", "notice", "stdout", "stderr", "fatal",
    ];
    match word.chars().next() {
        Some(first) if first.is_alphabetic() => {
            word.len() > 1
                && !is_line_id(word.as_bytes())
                && !is_klog_date(word.as_bytes())
                && !VOLATILE
                    .iter()
                    .any(|volatile| volatile.eq_ignore_ascii_case(word))
        }
        _ => word.len() >= "0.0.0.0".len() && word.parse::<std::net::Ipv4Addr>().is_ok(),
    }
}
