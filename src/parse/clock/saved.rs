//! What is known of the year and zone, into a checkpoint and back.

use super::{Clock, SharedEvidence};
use crate::model::saved::proto;
use crate::model::time::Wall;

impl Clock {
    pub fn save(&self) -> proto::Calendar {
        let zones = self.zone.by_wrapper.iter();
        proto::Calendar {
            date: self.calendar.near.map(|wall| wall.0),
            date_by_flag: self.calendar.near_flag.map(|wall| wall.0),
            last_stamp: self.calendar.neighbour.map(|wall| wall.0),
            zones: zones
                .map(|(&prefix_hash, &offset)| proto::WrapperZone {
                    prefix_hash,
                    offset,
                })
                .collect(),
            follows_etcd: self.zone.follows_etcd,
            last_time: self.zone.last,
        }
    }

    pub fn restore(&mut self, calendar: &proto::Calendar) {
        self.calendar.near = calendar.date.map(Wall);
        self.calendar.near_flag = calendar.date_by_flag.map(Wall);
        self.calendar.neighbour = calendar.last_stamp.map(Wall);
        let zones = calendar.zones.iter();
        self.zone.by_wrapper = zones.map(|zone| (zone.prefix_hash, zone.offset)).collect();
        self.zone.follows_etcd = calendar.follows_etcd;
        self.zone.last = calendar.last_time;
    }
}

impl SharedEvidence {
    pub fn save(&self) -> proto::DateEvidence {
        let offsets = self.offsets.iter();
        proto::DateEvidence {
            date: self.date.map(|wall| wall.0),
            is_from_cluster: self.has_cluster,
            host_offset: self.host_offset,
            etcd_zones: offsets
                .map(|&(since, offset)| proto::ZoneChange { since, offset })
                .collect(),
        }
    }

    pub fn restore(evidence: &proto::DateEvidence) -> SharedEvidence {
        let changes = evidence.etcd_zones.iter();
        SharedEvidence {
            date: evidence.date.map(Wall),
            has_cluster: evidence.is_from_cluster,
            host_offset: evidence.host_offset,
            offsets: changes.map(|zone| (zone.since, zone.offset)).collect(),
        }
    }
}
