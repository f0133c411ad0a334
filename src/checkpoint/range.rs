//! Whether a checkpoint's numbers are ones that a log can give. The core adds them up unchecked.

use std::ops::RangeInclusive;

use crate::model::saved::proto::stamp::Kind;
use crate::model::saved::proto::{Assembly, Calendar, Checkpoint, Cursor, Log, Reading, Stamp};
use crate::model::time::{DAY, LONGEST_DURATION, Nanos};

const TIMES: RangeInclusive<Nanos> = 0..=crate::model::saved::LATEST;
const OFFSETS: RangeInclusive<Nanos> = -5 * DAY..=5 * DAY;

pub(super) fn is_in_range(saved: &Checkpoint) -> bool {
    let has_evidence = saved.evidence.iter().all(|evidence| {
        let zones = || evidence.etcd_zones.iter();
        are_times(zones().map(|zone| zone.since).chain(evidence.date))
            && are_offsets(zones().map(|zone| zone.offset).chain(evidence.host_offset))
    });
    has_evidence
        && saved.logs.iter().all(log)
        && saved.assembly.iter().all(assembly)
        && (saved.linkable.iter()).all(|span| are_times([span.start, span.end]))
}

fn log(log: &Log) -> bool {
    let extent = log.extent.iter();
    let ends = extent.flat_map(|extent| extent.oldest.iter().chain(&extent.end));
    ends.chain(&log.cursor).all(cursor)
        && log.reading.iter().all(reading)
        && (log.extent.iter()).all(|extent| extent.before_end_file.iter().all(reading))
        && log.overlap.iter().all(|overlap| {
            can_grow(overlap.bytes) && are_times([overlap.handled_through, overlap.waiting_since])
        })
}

fn cursor(cursor: &Cursor) -> bool {
    let mut prefixes = cursor.read.iter().chain(&cursor.previous);
    can_grow(cursor.line) && prefixes.all(|prefix| can_grow(prefix.length))
}

fn reading(reading: &Reading) -> bool {
    let mut stamps = reading.writers.iter().flat_map(|writer| {
        let lines = writer.first.into_iter().chain(writer.last);
        (lines.flat_map(|line| [line.stamp, line.wrapper_stamp])).chain([writer.began])
    });
    stamps.all(|one| one.is_none_or(stamp))
        && reading.calendar.iter().all(calendar)
        && reading.runs < u32::MAX / 2
        && can_grow(reading.sections)
}

fn stamp(stamp: Stamp) -> bool {
    let is_possible = match stamp.kind() {
        Kind::Instant | Kind::Wall => are_times([stamp.time]),
        Kind::Yearless | Kind::TimeOfDay => are_offsets([stamp.time]),
    };
    is_possible && are_offsets(stamp.offset)
}

fn calendar(calendar: &Calendar) -> bool {
    let dates = [calendar.date, calendar.date_by_flag, calendar.last_stamp];
    are_times(dates.into_iter().flatten().chain([calendar.last_time]))
        && are_offsets(calendar.zones.iter().filter_map(|zone| zone.offset))
}

fn assembly(assembly: &Assembly) -> bool {
    let has_markers = assembly
        .markers
        .iter()
        .chain(&assembly.pod_markers)
        .all(|marker| {
            (0..=LONGEST_DURATION).contains(&marker.took)
                && are_times([marker.time])
                && marker.time > LONGEST_DURATION
        });
    let has_incidents = assembly.incidents.iter().all(|incident| {
        are_times([incident.start, incident.end, incident.closes])
            && incident.start <= incident.end
            && incident.count < u32::MAX / 2
    });
    let times = assembly.last_logged.iter().copied();
    has_markers && has_incidents && are_times(times.chain([assembly.now]))
}

fn are_times(times: impl IntoIterator<Item = Nanos>) -> bool {
    times.into_iter().all(|time| TIMES.contains(&time))
}

fn are_offsets(offsets: impl IntoIterator<Item = Nanos>) -> bool {
    offsets.into_iter().all(|offset| OFFSETS.contains(&offset))
}

fn can_grow(count: u64) -> bool {
    count < 1 << 60
}
