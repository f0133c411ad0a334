//! Why something failed or was slow: the faults of the rule files, a line that shows one, and the
//! causes that the ranking makes of such lines.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

use super::origin::Position;
use super::process::Site;
use super::program::{Layer, Program};
use super::text::LogText;
use super::time::Nanos;
use crate::model::duration::duration_in_rule;

/// One thing that can go wrong. In its sentences, `{who}` is the program and `{subject}` what the
/// line names. Words in square brackets are left out if it names nothing.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Fault {
    /// Users search by it, so it never changes. Several faults may share one.
    pub id: &'static str,
    pub says: &'static str,
    /// How it is told after "so", when another fault explains it.
    pub effect: Option<&'static str>,
    /// What its owner notices, if no program dies of it.
    pub harm: Option<&'static str>,
    pub next: &'static str,
    /// A whole other text, by distribution.
    pub next_on: BTreeMap<&'static str, &'static str>,
    /// Any fault that harms one of these explains it.
    pub needs: Vec<Layer>,
    /// So do these faults.
    pub follows: Vec<&'static str>,
    /// So does any death of the same program: "etcd exited".
    pub follows_death: bool,
    /// So does the error that the same program logged just before it.
    pub follows_own_error: bool,
    /// If set, it is no fault just after its own program, or one of these layers, was told to stop.
    pub follows_stop_of: Option<Vec<Layer>>,
    /// Whether a fault on another node can explain it.
    pub is_cluster_wide: bool,
    /// A symptom is told under its cause, or as an open question.
    pub is_symptom: bool,
    /// Whether it stands for errors that name no fault. Their place in the source tells them apart.
    pub is_unknown: bool,
    /// Whether its program cannot work while it lasts, which is as bad as a death.
    pub is_outage: bool,
    /// Whether many clusters log it all day, so that it is told last.
    pub is_minor: bool,
    /// Whether all that it does is make a start-up slow.
    pub only_delays: bool,
    /// Whether it can explain a fault of a lower layer, as load does.
    pub comes_from_clients: bool,
    /// Whether it kills only a program that had been working.
    pub ends_working_runs: bool,
    /// Whether a success is too weak to clear it if it returns at once. At each start, k3s runs its
    /// data as a cluster of one for a moment, and that elects itself.
    pub relapses: bool,
    /// Whether lines with different subjects are one series, as the paths on a full disk are.
    pub merges_subjects: bool,
    /// If it can hold requests up: of several that fit a stall, the lowest wins.
    pub stall_rank: Option<u8>,
}

/// What a matching line proves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Proof {
    /// The line is the harm.
    #[default]
    Harm,
    /// The program exits after it.
    Fatal,
    /// It matches only a line that the program exits after.
    LastWords,
    /// It is a cause if something fails with it, or if the log is cut to it.
    Suspect,
    /// As `Suspect`, and also once it has gone on for this long and for this many lines.
    Lasting(#[serde(deserialize_with = "duration_in_rule")] Nanos, u32),
    /// It is a cause if it held requests up, or once the time that it lost comes to this much.
    Over(#[serde(deserialize_with = "duration_in_rule")] Nanos),
    /// It takes a second kind of line to say the same.
    Hint,
    /// It adds to a fault that other lines prove.
    Detail,
}

/// A sign that no words state. The engines read it from operations and from timing.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Inference {
    CommitWait,
    SlowInMemory,
    LargeList,
    LoadRose,
    SlowWebhook,
    ShortLife,
    LongPull,
    OtherLastWords,
    ErrorLevel,
}

/// What one rule says of a fault.
#[derive(Debug)]
pub(crate) struct FaultRule {
    pub fault: &'static Fault,
    pub proof: Proof,
    /// What suffers, if not the program that the line is from or about.
    pub harms: Option<Layer>,
    /// The line fits the fault without stating it.
    pub is_guess: bool,
    /// A cluster that is being installed writes it for as long as that takes.
    pub is_routine: bool,
    pub inferred: Option<Inference>,
    /// Its place among the rules.
    pub order: usize,
    /// What checkpoints know it by, since each release has other rules before it.
    pub key: super::id::Id,
}

/// A line that shows a fault, or an error that no rule knows.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FaultMatch {
    pub rule: &'static FaultRule,
    /// For an error that no rule knows, a hash of the place in its program's source. Otherwise 0.
    pub place: u64,
    /// The program that the line is from or about.
    pub who: &'static Program,
    pub subject: LogText,
    pub took: Nanos,
    pub is_last_words: bool,
    /// For a state in an object, how long it had been so.
    pub held: Nanos,
    /// How long its writer's log had gone on before it.
    pub writer_age: Nanos,
    pub quote: LogText,
    /// Where the matching words begin in the quote.
    pub focus: usize,
}

/// A line that shows that a program works, and that some faults are over.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Recovery {
    pub who: &'static Program,
    /// Ids of faults, and `installer` for all of an installer's.
    pub clears: &'static [&'static str],
    /// Those that cannot occur on its node at all.
    pub rules_out: &'static [&'static str],
    /// If it has one, it says nothing of the program: one image has been pulled.
    pub subject: LogText,
}

pub(crate) const INSTALLER_FAULTS: &str = "installer";

/// One fault of one program.
#[derive(Clone, Debug)]
pub(crate) struct Trouble {
    pub fault: &'static Fault,
    pub who: &'static Program,
    pub subjects: Vec<LogText>,
    /// The times that the program exited with it.
    pub deaths: u64,
}

/// A fault that did harm, with all that it led to.
#[derive(Clone, Debug)]
pub(crate) struct Cause {
    pub root: Trouble,
    /// Up the chain.
    pub effects: Vec<Trouble>,
    /// What an earlier attempt of a crash loop died of instead.
    pub earlier: Option<Trouble>,
    /// A program that it needs, and that had been told to stop.
    pub stopped: Option<&'static Program>,
    /// The line that decides it.
    pub deciding: FaultMatch,
    /// When that line was written.
    pub time: Nanos,
    /// What to do, in the commands of the distribution that the logs show.
    pub next: String,
    /// The deciding line comes first.
    pub lines: Vec<Position>,
    pub node: Option<String>,
    /// Those that have the same fault.
    pub other_nodes: usize,
    pub start: Nanos,
    pub end: Nanos,
    pub state: State,
    pub delay: Delay,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(crate) enum State {
    /// It still holds as the log ends.
    Standing,
    /// Its lines end, and nothing says why.
    Faded,
    /// A later success shows that it is over.
    Cleared,
}

/// The time that a fault lost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Delay {
    /// The waits that its own lines measure.
    pub waits: u32,
    pub waited: Nanos,
    pub longest: Nanos,
    pub stalls: u32,
    pub stalled: Nanos,
    /// Operations that it held up, in a stall or not.
    pub caught: u32,
}

/// The errors of one program from one place in its source, or of one rule.
#[derive(Clone, Debug)]
pub(crate) struct LoggedError {
    pub sample: FaultMatch,
    pub position: Position,
    pub node: Option<String>,
    pub count: u32,
    pub first: Nanos,
    pub last: Nanos,
}

/// What the logs say went wrong.
#[derive(Clone, Debug, Default)]
pub(crate) struct Diagnosis {
    /// Root cause first.
    pub causes: Vec<Cause>,
    /// Symptoms whose cause is in no log that was read.
    pub unexplained: Vec<Cause>,
    /// Those that nothing cleared and no cause accounts for, the most telling first.
    pub errors: Vec<LoggedError>,
    pub coverage: super::coverage::Coverage,
    pub stops: Vec<Stop>,
    /// Those that have an object.
    pub nodes: Vec<super::objects::NodeState>,
}

/// A signal to stop. What follows it for a while is the stop, and no fault.
#[derive(Clone, Debug)]
pub(crate) struct Stop {
    pub who: &'static Program,
    pub site: Site,
    pub time: Nanos,
    /// When its aftermath ends.
    pub until: Nanos,
    pub position: Position,
    pub has_restarted: bool,
    /// When it stopped with a fatal line.
    pub exit: Option<Nanos>,
}

impl Cause {
    pub fn is_guess(&self) -> bool {
        self.deciding.rule.is_guess || self.root.fault.is_unknown
    }

    pub fn confidence(&self) -> &'static str {
        if self.is_guess() { "likely" } else { "shown" }
    }
}

impl Stop {
    pub fn is_of(&self, program: &Program, site: &Site) -> bool {
        self.who == program && self.site.shares_server(site)
    }

    pub fn goes_on_at(&self, time: Nanos) -> bool {
        !self.has_restarted && time <= self.until
    }
}

impl Fault {
    /// Whether it is last words that name no reason.
    pub fn is_generic(&self) -> bool {
        self.id == "fatal-error"
    }

    pub fn names_no_reason(&self) -> bool {
        self.is_generic() || self.id == "logged-error"
    }
}

impl FaultMatch {
    /// Stands for a line, where the sign is in no words.
    pub fn inferred(
        rule: &'static FaultRule,
        who: &'static Program,
        subject: &str,
        took: Nanos,
        quote: &str,
    ) -> FaultMatch {
        let (subject, quote) = (LogText::new(subject), LogText::new(quote));
        FaultMatch {
            rule,
            place: 0,
            writer_age: 0,
            held: 0,
            who,
            subject,
            took,
            is_last_words: false,
            quote,
            focus: 0,
        }
    }

    pub fn harms(&self) -> Layer {
        self.rule.harms.unwrap_or(self.who.harms())
    }
}

impl Delay {
    pub fn add(&mut self, other: Delay) {
        self.waits = self.waits.saturating_add(other.waits);
        self.waited = self.waited.saturating_add(other.waited);
        self.longest = self.longest.max(other.longest);
        self.stalls = self.stalls.saturating_add(other.stalls);
        self.stalled = self.stalled.saturating_add(other.stalled);
        self.caught = self.caught.saturating_add(other.caught);
    }
}

/// Each is made once, so its address tells it from the others.
impl PartialEq for Fault {
    fn eq(&self, other: &Fault) -> bool {
        std::ptr::eq(self, other)
    }
}

impl PartialEq for FaultRule {
    fn eq(&self, other: &FaultRule) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id)
    }
}
