//! Settles the year and zone of one input, and puts its records on the time line.

mod saved;

use std::collections::HashMap;

use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use crate::model::event::{Content, Entry, Event, Record};
use crate::model::limits::STREAMS;
use crate::model::operation::OperationKind;
use crate::model::tally::{Problem, Tally};
use crate::model::time::{DAY, HOUR, MINUTE, Nanos, SECOND, Stamp, TimeOfDay, Wall, Yearless};

/// A wrapper's stamp follows the record's by no more than this, or precedes it by being cut.
const WITNESS_LAG: Nanos = 2 * SECOND;
const OFFSET_CHANGES: usize = 64;

/// What the user said.
#[derive(Clone, Debug, Default)]
pub(crate) struct TimeFlags {
    pub year: Option<i16>,
    pub zone: Option<TimeZone>,
}

/// What the inputs of one cluster tell each other.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedEvidence {
    date: Option<Wall>,
    /// etcd's offset from UTC, and from when it was seen.
    offsets: Vec<(Nanos, Nanos)>,
}

impl SharedEvidence {
    pub fn gather(&mut self, records: &[Record]) {
        self.date = self.date.or_else(|| first_date(records));
        for entry in records.iter().map(|record| &record.entry) {
            if let Stamp::Instant {
                time,
                offset: Some(offset),
            } = entry.logged
                && self
                    .offsets
                    .last()
                    .is_none_or(|&(since, known)| known != offset && time > since)
                && self.offsets.len() < OFFSET_CHANGES
            {
                self.offsets.push((time, offset));
            }
        }
    }
}

/// The first date with a year. A record's own is better than its wrapper's.
pub(crate) fn first_date(records: &[Record]) -> Option<Wall> {
    let own = records
        .iter()
        .find_map(|record| wall_of(record.entry.started));
    own.or_else(|| records.iter().find_map(|record| wall_of(record.witness?)))
}

fn wall_of(stamp: Stamp) -> Option<Wall> {
    match stamp {
        Stamp::Wall(wall) => Some(wall),
        Stamp::Instant { time, offset } => Some(Wall(time + offset.unwrap_or(0))),
        Stamp::TimeOfDay(_) | Stamp::Yearless(_) => None,
    }
}

pub(crate) struct Clock {
    flags: TimeFlags,
    /// When the file was last written, or else the present.
    pub file_time: Nanos,
    /// A date near the next yearless stamp.
    near: Option<Wall>,
    /// The same, as counted on from `--year`.
    near_flag: Option<Wall>,
    /// The last stamp of this input, which can date a bare time of day.
    neighbour: Option<Wall>,
    /// By label: the offset that wrappers showed, or none if their stamps say nothing.
    witnessed: HashMap<u64, Option<Nanos>>,
    /// Whether the paired etcd's offsets apply, once decided.
    follows_etcd: Option<bool>,
    last: Nanos,
    today: Today,
}

/// The day of the last yearless stamp and its midnight, which spare the next one the calendar.
#[derive(Default)]
struct Today((i8, i8), Nanos);

impl Today {
    fn date(&mut self, stamp: Yearless, near: Wall) -> Option<Wall> {
        let day = (stamp.month, stamp.day);
        if self.0 != day || (self.1 - near.0).abs() > 2 * DAY {
            let wall = year_near(stamp, near)?;
            *self = Today(day, wall.0 - stamp.time.0);
        }
        Some(Wall(self.1 + stamp.time.0))
    }
}

impl Clock {
    pub fn new(flags: TimeFlags, file_time: Nanos) -> Clock {
        let witnessed = HashMap::new();
        Clock {
            flags,
            file_time,
            near: None,
            near_flag: None,
            neighbour: None,
            witnessed,
            follows_etcd: None,
            last: 0,
            today: Today::default(),
        }
    }

    /// Turns `records` into events. The more it is given at first, the better it can look ahead.
    pub fn settle(
        &mut self,
        records: &mut Vec<Record>,
        shared: &SharedEvidence,
        tally: &mut Tally,
    ) -> impl ExactSizeIterator<Item = Event> {
        self.near = self.near.or_else(|| first_date(records)).or(shared.date);
        if self.neighbour.is_none() {
            let first = records
                .iter()
                .find(|record| !matches!(record.entry.logged, Stamp::TimeOfDay(_)));
            self.neighbour = first
                .and_then(|record| self.date(record.entry.logged, record, tally))
                .and_then(wall_of);
        }
        records.retain_mut(|record| {
            let is_dated = self.give_dates(record, tally).is_some();
            if !is_dated && record.entry.content != Content::Heard {
                tally.used -= 1;
                tally.drop_record(Problem::UnknownTime, &record.entry.position);
            } else if let Content::Operation(operation) = &record.entry.content
                && operation.kind == OperationKind::Fragment
            {
                tally.note(Problem::MissingHeader, &record.entry.position);
            }
            is_dated
        });
        self.hear_witnesses(records);
        records
            .drain(..)
            .map(|record| self.event(record, shared, tally))
    }

    fn give_dates(&mut self, record: &mut Record, tally: &mut Tally) -> Option<()> {
        let own = wall_of(record.entry.started);
        self.near = own.or(self.near);
        let logged = self.date(record.entry.logged, record, tally)?;
        record.entry.started = self.date(record.entry.started, record, tally)?;
        record.entry.logged = logged;
        self.neighbour = wall_of(logged);
        if let (Some(year), Some(own), Some(logged)) = (self.flags.year, own, self.neighbour)
            && (own.0 - logged.0).abs() > 300 * DAY
        {
            let printed = own.year();
            let warning = format!(
                "--year {year} dates the ordinary lines, but blocks print the year {printed} and keep it."
            );
            tally.assumptions.insert(warning);
        }
        Some(())
    }

    fn date(&mut self, stamp: Stamp, record: &Record, tally: &mut Tally) -> Option<Stamp> {
        match stamp {
            Stamp::Yearless(stamp) => self.year(stamp, tally).map(Stamp::Wall),
            Stamp::TimeOfDay(time) => {
                let witness = record.witness.and_then(|witness| match witness {
                    Stamp::Yearless(stamp) => self.year(stamp, tally),
                    dated => wall_of(dated),
                });
                // A container's clock is often UTC whatever the zone of its runtime's stamps.
                let in_utc = match record.witness {
                    Some(Stamp::Instant { time, .. }) => Some(Wall(time)),
                    _ => None,
                };
                [self.neighbour, witness, in_utc]
                    .into_iter()
                    .flatten()
                    .find_map(|near| day_near(time, near))
                    .map(Stamp::Wall)
            }
            dated => Some(dated),
        }
    }

    fn year(&mut self, stamp: Yearless, tally: &mut Tally) -> Option<Wall> {
        if let Some(year) = self.flags.year {
            let wall = self
                .near_flag
                .map_or(stamp.in_year(year), |near| year_near(stamp, near))?;
            return Some(*self.near_flag.insert(wall));
        }
        let wall = match self.near {
            Some(near) => self.today.date(stamp, near)?,
            None => {
                // A log cannot be newer than its file. Eight years back always reach a leap day.
                let latest = Wall(self.file_time + DAY);
                let years = (0..=8).map(|back| latest.year() - back);
                let wall = years
                    .filter_map(|year| stamp.in_year(year))
                    .find(|wall| wall.0 <= latest.0)?;
                let year = wall.year();
                let warning = format!(
                    "The log names no year: {year} is assumed, from the time of the file. Override with --year."
                );
                tally.assumptions.insert(warning);
                wall
            }
        };
        Some(*self.near.insert(wall))
    }

    /// A wrapper's stamps give the zone if most of them agree. A CI job's stamps, which tell when
    /// a log was printed, do not.
    fn hear_witnesses(&mut self, records: &[Record]) {
        let mut votes: HashMap<u64, Vec<Option<Nanos>>> = HashMap::new();
        for record in records {
            if let Some(difference) = zone_difference(record)
                && !self.witnessed.contains_key(&record.entry.process.label)
            {
                votes
                    .entry(record.entry.process.label)
                    .or_default()
                    .push(as_offset(difference));
            }
        }
        if self.witnessed.len() > STREAMS {
            self.witnessed.clear();
        }
        for (label, votes) in votes {
            let first = votes.iter().flatten().next().copied();
            let agreeing = votes
                .iter()
                .flatten()
                .filter(|vote| first.is_some_and(|first| (*vote - first).abs() % HOUR == 0));
            self.witnessed
                .insert(label, first.filter(|_| 2 * agreeing.count() > votes.len()));
        }
    }

    fn event(&mut self, record: Record, shared: &SharedEvidence, tally: &mut Tally) -> Event {
        let local = [record.entry.logged, record.entry.started]
            .into_iter()
            .find_map(|stamp| match stamp {
                Stamp::Wall(wall) => Some(wall),
                _ => None,
            });
        let offset = local.map_or(0, |wall| self.offset(wall, &record, shared, tally));
        let instant = |stamp: Stamp| {
            stamp.reading()
                - if matches!(stamp, Stamp::Wall(_)) {
                    offset
                } else {
                    0
                }
        };
        let entry = record.entry;
        let is_local = matches!(entry.started, Stamp::Wall(_));
        let (mut logged, mut started) = (instant(entry.logged), instant(entry.started));
        if let Content::Operation(operation) = &entry.content {
            // Daylight saving may have moved the clock while the operation ran.
            let lag = logged - started - operation.duration();
            if is_local && (lag.abs() - HOUR).abs() <= WITNESS_LAG {
                started += HOUR * lag.signum();
            }
            // A stamp may be coarser than the operation, or, for a block that gives its own
            // zone, in another zone altogether.
            let end = started + operation.duration();
            if self.flags.year.is_none() || (logged - end).abs() < DAY {
                logged = if (end..end + MINUTE).contains(&logged) {
                    logged
                } else {
                    end
                };
            }
        }
        self.last = logged;
        Entry {
            id: entry.id,
            logged,
            started,
            process: entry.process,
            position: entry.position,
            content: entry.content,
        }
    }

    /// How far the writer's clock was ahead of UTC at `wall`.
    fn offset(
        &mut self,
        wall: Wall,
        record: &Record,
        shared: &SharedEvidence,
        tally: &mut Tally,
    ) -> Nanos {
        let nanos = |offset: Offset| i64::from(offset.seconds()) * SECOND;
        // When an hour repeats, the log is in its second pass if the first would go back in time.
        let unfold = |before: Nanos, after: Nanos| {
            if wall.0 - before < self.last - MINUTE {
                after
            } else {
                before
            }
        };
        if let Some(zone) = &self.flags.zone {
            return match zone.to_ambiguous_timestamp(wall.civil()).offset() {
                AmbiguousOffset::Unambiguous { offset }
                | AmbiguousOffset::Gap { before: offset, .. } => nanos(offset),
                AmbiguousOffset::Fold { before, after } => unfold(nanos(before), nanos(after)),
            };
        }
        if let Some(Some(known)) = self.witnessed.get_mut(&record.entry.process.label) {
            let seen = zone_difference(record).and_then(as_offset);
            *known = seen
                .filter(|seen| (seen - *known).abs() <= HOUR)
                .unwrap_or(*known);
            return *known;
        }
        if !*self
            .follows_etcd
            .get_or_insert_with(|| follows_etcd(wall, shared, tally))
        {
            return 0;
        }
        let (_, mut offset) = shared.offsets[0];
        for &(since, next) in &shared.offsets[1..] {
            offset =
                if wall.0 - next.max(offset) >= since || wall.0 - next >= since && next > offset {
                    next
                } else {
                    unfold(offset, next)
                };
        }
        offset
    }
}

/// Whether a log that begins at `first` is on the clock of the etcd beside it.
fn follows_etcd(first: Wall, shared: &SharedEvidence, tally: &mut Tally) -> bool {
    let paired = shared.offsets.first().filter(|&&(since, offset)| {
        let (as_local, as_utc) = ((first.0 - offset - since).abs(), (first.0 - since).abs());
        // A container's clock is often UTC whatever the host's is, and then its log fits as it is.
        let fits_as_utc = as_utc < 10 * MINUTE && as_local > as_utc;
        !fits_as_utc && as_local < if offset == 0 { DAY } else { 30 * DAY }
    });
    let assumption = match paired {
        Some((_, 0)) => return true,
        Some((_, offset)) => {
            let offset = Offset::from_seconds((offset / SECOND) as i32).unwrap_or(Offset::UTC);
            format!(
                "Times with no zone are taken to be UTC{offset}, as in etcd's log. Override with --timezone."
            )
        }
        None => "Times with no zone are taken to be UTC. Override with --timezone.".to_owned(),
    };
    tally.assumptions.insert(assumption);
    paired.is_some()
}

/// The writer's clock minus true time, where a record shows both.
fn zone_difference(record: &Record) -> Option<Nanos> {
    let Stamp::Wall(local) = record.entry.logged else {
        return None;
    };
    match (record.entry.started, record.witness, &record.entry.content) {
        (
            Stamp::Instant {
                offset: Some(offset),
                ..
            },
            ..,
        ) => Some(offset),
        (_, Some(Stamp::Instant { time, .. }), _) => Some(local.0 - time),
        _ => None,
    }
}

/// Every zone is a whole number of quarter hours from UTC.
fn as_offset(difference: Nanos) -> Option<Nanos> {
    const QUARTER: Nanos = 15 * MINUTE;
    let offset = (difference + QUARTER / 2).div_euclid(QUARTER) * QUARTER;
    ((difference - offset).abs() <= WITNESS_LAG && offset.abs() <= 14 * HOUR).then_some(offset)
}

fn year_near(stamp: Yearless, near: Wall) -> Option<Wall> {
    let year = near.year();
    let mut walls = [year, year + 1, year - 1]
        .into_iter()
        .filter_map(|year| stamp.in_year(year));
    walls.find(|wall| (wall.0 - near.0).abs() <= 183 * DAY)
}

/// A bare time of day is dated only by a stamp within the hour.
fn day_near(time: TimeOfDay, near: Wall) -> Option<Wall> {
    let distance = (time.0 - near.time_of_day().0 + DAY / 2).rem_euclid(DAY) - DAY / 2;
    (distance.abs() <= HOUR).then_some(Wall(near.0 + distance))
}
