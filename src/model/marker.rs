//! What an ordinary line can mean. The engines know the marks here by name. Rule files define the others.

use std::fmt;

use serde::Deserialize;

use super::cause::{FaultMatch, Recovery};
use super::finding::IncidentKind;
use super::pattern::Pattern;
use super::program::Program;
use super::signal::{Life, Signal};
use super::text::LogText;
use super::time::Nanos;
use crate::model::duration::duration_in_rule;
use std::sync::Arc;

/// The meaning of a line, whatever its wording.
pub(crate) struct Marker {
    /// Checkpoints store it and ids hash it, so it never changes.
    pub name: &'static str,
    pub incident: Option<IncidentRule>,
    /// The first pattern that fits the subject names the line as a milestone. An empty name is none.
    pub milestones: Vec<(Pattern, &'static str)>,
    /// Whether a milestone that is named after its subject is the creation of a part of an add-on.
    pub is_creation: bool,
    /// Whether only a cluster's very first boot writes it.
    pub shows_new_cluster: bool,
    /// What it says of a start-up. Such a line changes no boot and no id of the control plane.
    pub signal: Option<Signal>,
    /// Whether it is from a user's rule file.
    pub is_users: bool,
}

/// How lines of one mark are grouped into a span. `{subject}` stands for the line's subject.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct IncidentRule {
    pub kind: IncidentKind,
    pub name: &'static str,
    /// The span is over after this long without another line.
    #[serde(default, deserialize_with = "duration_in_rule")]
    pub quiet: Nanos,
    pub when: Option<Moment>,
    #[serde(default)]
    pub needs_subject: bool,
    #[serde(default)]
    pub attributes: Vec<(&'static str, &'static str)>,
    /// The line ends the span, and its detail is this attribute.
    pub ends_with: Option<&'static str>,
    /// Whether the line's stamp is the true time of what it reports.
    #[serde(default)]
    pub is_exact: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Moment {
    OutsideBoot,
    /// In the minutes after a bootstrap.
    Settling,
}

/// A line that means something.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Note {
    pub marker: &'static Marker,
    /// Who wrote it, or whom a supervisor speaks of. One process may hold several, as k3s does.
    pub component: Option<&'static Program>,
    pub subject: LogText,
    /// An error text, or a new leader.
    pub detail: LogText,
    /// The length of work that ended with this line.
    pub took: Nanos,
    /// The line as it was written, where a span may quote it.
    pub line: Option<Arc<LogText>>,
    pub fault: Option<Box<FaultMatch>>,
    pub recovery: Option<Box<Recovery>>,
    /// Whether its line is in the accounts already, as an operation or another note.
    pub is_second: bool,
}

/// One of the first lines of a process.
pub(crate) static BEGIN: Marker = Marker::new("Begin");
/// The process has said which program it is.
pub(crate) static INTRODUCED: Marker = Marker::new("Introduced");
/// The subject of these two is a cache.
pub(crate) static CACHE_AWAITED: Marker = Marker::new("CacheAwaited");
pub(crate) static CACHE_SYNCED: Marker = Marker::new("CacheSynced");
pub(crate) static STOPPING: Marker = Marker::new("Stopping");
pub(crate) static FATAL: Marker = Marker::exit("Fatal", true);
/// Last words with no stamp of their own, so timed by the line before.
pub(crate) static UNSTAMPED_FATAL: Marker = Marker::exit("UnstampedFatal", false);
/// The same, where they are all that a new run writes: `Error: unknown flag: --insecure-port`.
pub(crate) static REFUSED_FLAG: Marker = Marker::new("RefusedFlag");
/// Only its fault shows that a program died: `Out of memory: Killed process 21 (etcd)`.
pub(crate) static DEATH: Marker = Marker::new("Death");
/// It has only a fault or a recovery, and changes no boot, start-up or id.
pub(crate) static UNMARKED: Marker = Marker::new("Unmarked");

#[rustfmt::skip]
pub(crate) static KNOWN_TO_ENGINES: [&Marker; 9] = [
    &BEGIN, &INTRODUCED, &CACHE_AWAITED, &CACHE_SYNCED, &STOPPING, &FATAL, &UNSTAMPED_FATAL, &REFUSED_FLAG, &DEATH,
];

impl Marker {
    pub const fn new(name: &'static str) -> Marker {
        Marker::with(name, None)
    }

    const fn exit(name: &'static str, is_exact: bool) -> Marker {
        let incident = IncidentRule {
            kind: IncidentKind::Exit,
            name: "fatal error",
            quiet: 0,
            when: Some(Moment::OutsideBoot),
            needs_subject: false,
            attributes: Vec::new(),
            ends_with: None,
            is_exact,
        };
        Marker::with(name, Some(incident))
    }

    const fn with(name: &'static str, incident: Option<IncidentRule>) -> Marker {
        Marker {
            name,
            incident,
            milestones: Vec::new(),
            is_creation: false,
            shows_new_cluster: false,
            signal: None,
            is_users: false,
        }
    }
}

impl Note {
    pub fn new(
        marker: &'static Marker,
        component: Option<&'static Program>,
        detail: LogText,
    ) -> Note {
        Note {
            marker,
            component,
            subject: LogText::default(),
            detail,
            took: 0,
            line: None,
            fault: None,
            recovery: None,
            is_second: false,
        }
    }

    pub fn second(self) -> Note {
        Note {
            is_second: true,
            ..self
        }
    }

    pub fn is(&self, marker: &Marker) -> bool {
        self.marker == marker
    }

    pub fn is_fatal(&self) -> bool {
        self.is(&FATAL) || self.is(&UNSTAMPED_FATAL)
    }

    /// What its mark says of a run.
    pub fn life(&self) -> Option<Life> {
        match self.marker.signal {
            _ if self.fault.as_ref().is_some_and(|fault| fault.is_last_words) => Some(Life::Died),
            Some(Signal::Run(life)) => Some(life),
            _ if self.is(&BEGIN) => Some(Life::Began),
            _ if self.is(&STOPPING) => Some(Life::Stopped),
            _ => (self.is_fatal() || self.is(&DEATH)).then_some(Life::Died),
        }
    }

    pub fn milestone(&self) -> Option<String> {
        let (_, name) =
            (self.marker.milestones.iter()).find(|(pattern, _)| pattern.matches(&self.subject))?;
        (!name.is_empty()).then(|| self.fill(name))
    }

    pub fn fill(&self, template: &str) -> String {
        // `replace` takes longer to prepare its search than a storm's line takes to match.
        let mut parts = template.split('{');
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            filled.extend(
                part.strip_prefix("subject}")
                    .map_or(["{", part], |rest| [&self.subject, rest]),
            );
        }
        filled
    }

    /// Whether it is the line that every boot of its program writes near its end.
    pub fn ends_a_boot(&self) -> bool {
        self.component.and_then(|one| one.boot.as_ref()?.late_line) == Some(self.marker.name)
    }
}

/// Each is made once, so its address tells it from the others.
impl PartialEq for Marker {
    fn eq(&self, other: &Marker) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
