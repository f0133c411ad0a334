//! The form in which `component/` describes each program of a cluster.

use std::fmt;

use super::marker::{Marker, Note};
use super::operation::Operation;
use super::process::Process;
use super::signal::{NodeMilestone, Rank};
use super::time::Nanos;

/// All that is known of one program.
pub(crate) struct Component {
    /// Its `service.name`, and the name of its container or unit.
    pub name: &'static str,
    /// What checkpoints of the first release call it, if not `name`.
    pub saved_as: Option<&'static str>,
    pub tier: Tier,
    pub dialect: Dialect,
    /// Words in a file name or line prefix that suggest it.
    pub mentions: &'static [&'static str],
    /// Source files that its klog headers name, and few other programs' do.
    pub source_files: &'static [&'static str],
    /// Whether it is the likely writer of a slow operation.
    pub writes: fn(&Operation) -> bool,
    /// What its version number holds, as in `v1.29.1+k3s1`.
    pub version_tag: Option<&'static str>,
    pub lines: &'static [Line],
    /// Its lines that are neither klog's nor zap's.
    pub plain_lines: &'static [Line],
    /// How the names and descriptions of its systemd units begin.
    pub units: &'static [&'static str],
    /// How the names of its pods and containers begin, besides `name`.
    pub aliases: &'static [&'static str],
    /// Its place in a start-up, if anything waits for it.
    pub rank: Option<Rank>,
    /// What a node reaches when the runtime has started its container.
    pub started: Option<NodeMilestone>,
    /// Last words that mean only that it has not been configured yet.
    pub unconfigured: &'static [&'static str],
    /// How to draw its boot in the `bootstrap`.
    pub boot: Option<BootRules>,
}

/// A component's place in the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tier {
    /// The machine's own software, whose lines have only the journal's stamps.
    Host,
    /// A tool that sets a cluster up.
    Installer,
    /// One process that runs several components.
    Distribution,
    /// A daemon on every node.
    Node,
    /// A pod that the cluster needs, outside the control plane.
    AddOn,
    /// It works while it holds a lease that has its name.
    Controller,
    /// What the API keeps its data in.
    Store,
    Api,
}

/// The family of formats that a program logs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// klog's text or JSON.
    Klog,
    /// zap's JSON or console form, or capnslog before it.
    Zap,
    /// logrus, or text with no format of its own.
    Plain,
}

/// One wording of a marker.
pub(crate) struct Line {
    /// How the message begins. Checkpoints store it for `BEGIN` lines.
    pub prefix: &'static str,
    pub marker: &'static Marker,
    /// Must match too. Its groups are `subject`, `name` (added to the subject after a slash),
    /// `detail`, `took`, `version`, `instance` and `member` (the writer's id among its peers).
    /// An empty group `rest` makes the rest of the line
    /// the detail, without the cost of matching it. A `^` stands for the end of the prefix.
    pub pattern: &'static str,
    pub author: Author,
    /// The dialect that it comes in besides its component's, because a library has its own logger.
    pub also_in: Option<Dialect>,
    /// What it means instead when its stamp is in whole seconds.
    pub if_rough: Option<&'static Marker>,
    /// Whether a process that was told to stop writes it too, and then means nothing by it.
    pub is_part_of_stop: bool,
    /// A message that it matches. For zap, the record from the value of `msg` on.
    #[cfg_attr(
        not(any(test, fuzzing)),
        expect(dead_code, reason = "the table test runs it")
    )]
    pub sample: &'static str,
}

/// Who can have written a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Author {
    /// Only the component that lists it.
    Owner,
    AnyOf(Tier),
    Anyone,
    /// A supervisor, of the component whose unit is the subject.
    Supervisor,
}

pub(crate) struct BootRules {
    pub phases: &'static [PhaseRule],
    /// What it cannot come up without, for the name of a phase that waited.
    pub needs: &'static str,
    /// A line that every boot writes near its end. Alone, it shows that the start is missing.
    pub late_line: Option<&'static Marker>,
    pub readiness: fn(&BootSoFar<'_>, &Note) -> Sign,
    /// How long it may be silent and still be booting.
    pub patience: fn(&BootSoFar<'_>) -> Nanos,
}

/// A phase, and the line that ends it.
pub(crate) struct PhaseRule {
    pub name: &'static str,
    /// None for the last phase, which readiness ends.
    pub ends_at: Option<&'static Marker>,
    /// Whether the last such line ends it, rather than the first.
    pub repeats: bool,
    /// Whether the line counts only once the phase before has ended.
    pub is_strictly_next: bool,
    /// The first minor version that logs the line.
    pub since_minor: u32,
    /// Whether it does nothing but connect to what the component needs.
    pub is_connecting: bool,
    /// Whether only a boot writes the line, so that a log which lacks the start is drawn from it.
    pub proves_boot: bool,
}

/// A boot before its latest line.
pub(crate) struct BootSoFar<'a> {
    pub process: &'a Process,
    pub seen: &'a [&'static Marker],
    /// From its last sign of progress to this line.
    pub silence: Nanos,
}

/// What a line shows of a boot, beyond ending a phase.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sign {
    Nothing,
    StillBooting,
    /// A failed call to what it needs. Late in a boot, that does not show that it is still booting.
    CallFailed {
        is_still_booting: bool,
    },
    Ready,
    /// Ready, unless a better sign follows at once.
    ProbablyReady,
    /// It will serve no one but the process that holds it, so it is never called ready.
    Temporary,
    /// The boot is over, and how it ended is not known.
    Over,
}

impl Component {
    /// One that writes klog, and that nothing but its name identifies.
    pub const fn new(name: &'static str, tier: Tier) -> Component {
        Component {
            name,
            saved_as: None,
            tier,
            dialect: Dialect::Klog,
            mentions: &[],
            source_files: &[],
            writes: |_| false,
            version_tag: None,
            lines: &[],
            plain_lines: &[],
            units: &[],
            aliases: &[],
            rank: None,
            started: None,
            unconfigured: &[],
            boot: None,
        }
    }

    /// Whether the API is down without it.
    pub fn serves_api(&self) -> bool {
        match self.tier {
            Tier::Store | Tier::Api => true,
            Tier::Host
            | Tier::Installer
            | Tier::Distribution
            | Tier::Node
            | Tier::AddOn
            | Tier::Controller => false,
        }
    }

    /// Whether these last words say only that nobody has configured it yet.
    pub fn is_unconfigured(&self, words: &str) -> bool {
        self.unconfigured.iter().any(|known| words.contains(known))
    }

    /// Whether it runs on a node, outside any pod.
    pub fn is_daemon(&self) -> bool {
        matches!(self.tier, Tier::Distribution | Tier::Node)
    }

    /// Any program may write a plain line.
    pub fn speaks(&self, dialect: Dialect) -> bool {
        dialect == self.dialect || dialect == Dialect::Plain
    }
}

/// Each is a static, so its address tells it from the others.
impl PartialEq for Component {
    fn eq(&self, other: &Component) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Component {}

impl fmt::Debug for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Line {
    pub const fn by(self, author: Author) -> Line {
        Line { author, ..self }
    }

    pub const fn unless_stopping(self) -> Line {
        Line {
            is_part_of_stop: true,
            ..self
        }
    }
}

pub(crate) const fn line(
    marker: &'static Marker,
    prefix: &'static str,
    pattern: &'static str,
    sample: &'static str,
) -> Line {
    Line {
        prefix,
        marker,
        pattern,
        author: Author::Owner,
        also_in: None,
        if_rough: None,
        is_part_of_stop: false,
        sample,
    }
}

/// A phase that ends at the first line with the marker.
pub(crate) const fn phase(name: &'static str, ends_at: &'static Marker) -> PhaseRule {
    PhaseRule {
        ends_at: Some(ends_at),
        ..until_ready(name)
    }
}

pub(crate) const fn until_ready(name: &'static str) -> PhaseRule {
    PhaseRule {
        name,
        ends_at: None,
        repeats: false,
        is_strictly_next: false,
        since_minor: 0,
        is_connecting: false,
        proves_boot: false,
    }
}

impl BootSoFar<'_> {
    pub fn has(&self, marker: &Marker) -> bool {
        self.seen.contains(&marker)
    }
}
