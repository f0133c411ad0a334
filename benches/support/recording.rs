//! A stretch of real log that can be written again and again, each time with later times and
//! other numbers. Plain repeats would measure de-duplication.

use std::io::{self, Write};
use std::sync::LazyLock;

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use jiff::fmt::{StdIoWrite, strtime::BrokenDownTime};
use regex::Regex;

/// What changes between copies. Each pattern has one group.
const VARIABLES: [(&str, Kind); 6] = [
    (
        r"^[IWEF](\d{4} [\d:.]{15})",
        Kind::Stamp("%m%d %H:%M:%S%.6f"),
    ),
    (
        r"\((\d\d-\w{3}-\d{4} [\d:.]{12})\)",
        Kind::Stamp("%d-%b-%Y %H:%M:%S%.3f"),
    ),
    (r"\((\d\d:[\d:.]{9})\)", Kind::Stamp("%H:%M:%S%.3f")),
    (
        r"(\d{4}-\d\d-\d\dT[\d:.]{15})Z",
        Kind::Stamp("%Y-%m-%dT%H:%M:%S%.6f"),
    ),
    (r"[Tt]race\[(\d+)\]", Kind::TraceNumber),
    (r#"(?:audit-id:|"auditID":")([0-9a-f]{8})"#, Kind::AuditId),
];

#[derive(Clone, Copy)]
enum Kind {
    Stamp(&'static str),
    TraceNumber,
    AuditId,
}

enum Variable {
    Stamp(&'static str, DateTime),
    TraceNumber(u32),
    AuditId(u32),
}

/// A line with a stamp, and the lines without one that follow it.
pub struct Record {
    pub text: &'static str,
    pub logged: DateTime,
    /// Each variable with the text before it.
    parts: Vec<(&'static str, Variable)>,
    rest: &'static str,
}

/// The records that begin on the given lines of a log. Lines count from 1.
pub fn records(log: &'static str, is_wanted: impl Fn(usize) -> bool) -> Vec<Record> {
    let first_line = Regex::new(r#"(?m)^([IWEF]\d{4} |\{")"#).expect("a valid pattern");
    let mut starts: Vec<_> = first_line.find_iter(log).map(|at| at.start()).collect();
    starts.push(log.len());
    let mut next_line = 1;
    starts
        .windows(2)
        .map(|ends| &log[ends[0]..ends[1]])
        .filter(|text| {
            let line = next_line;
            next_line += text.lines().count();
            is_wanted(line)
        })
        .map(Record::new)
        .collect()
}

impl Record {
    fn new(text: &'static str) -> Record {
        static ANY: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&VARIABLES.map(|(pattern, _)| pattern).join("|")).expect("a valid pattern")
        });
        let (mut parts, mut reached) = (Vec::new(), 0);
        for groups in ANY.captures_iter(text) {
            let (found, (_, kind)) = (groups.iter().skip(1).zip(VARIABLES))
                .find_map(|(found, variable)| Some((found?, variable)))
                .expect("one group has matched");
            let variable = kind.read(found.as_str()).expect("a valid stamp or number");
            parts.push((&text[reached..found.start()], variable));
            reached = found.end();
        }
        let first_stamp = parts.iter().find_map(|(_, variable)| match variable {
            Variable::Stamp(_, time) => Some(*time),
            _ => None,
        });
        let logged = first_stamp.expect("a record has a stamp");
        Record {
            text,
            logged,
            parts,
            rest: &text[reached..],
        }
    }

    pub fn is_block(&self) -> bool {
        self.text.contains("] Trace[")
    }

    /// Writes it `shift` later. No two values of `copy` give the same numbers.
    pub fn write(
        &self,
        shift: SignedDuration,
        copy: u32,
        output: &mut impl Write,
    ) -> io::Result<()> {
        let scramble = copy.wrapping_mul(0x9e37_79b9);
        for (before, variable) in &self.parts {
            output.write_all(before.as_bytes())?;
            match *variable {
                Variable::Stamp(format, time) => BrokenDownTime::from(time + shift)
                    .format(format, StdIoWrite(&mut *output))
                    .map_err(io::Error::other)?,
                // The servers draw them from 31 bits.
                Variable::TraceNumber(number) => {
                    write!(output, "{}", (number ^ scramble) & 0x7fff_ffff)?;
                }
                Variable::AuditId(front) => write!(output, "{:08x}", front ^ scramble)?,
            }
        }
        output.write_all(self.rest.as_bytes())
    }
}

impl Kind {
    fn read(self, text: &str) -> Option<Variable> {
        Some(match self {
            Kind::Stamp(format) => {
                // Most stamps lack the year or the date, and the lab's logs are all of one day.
                let time = BrokenDownTime::parse(format, text).ok()?.to_time().ok()?;
                Variable::Stamp(format, date(2026, 12, 25).to_datetime(time))
            }
            Kind::TraceNumber => Variable::TraceNumber(text.parse().ok()?),
            Kind::AuditId => Variable::AuditId(u32::from_str_radix(text, 16).ok()?),
        })
    }
}
