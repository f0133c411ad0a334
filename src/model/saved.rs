//! The messages of `proto/checkpoint.proto`, and the model's types in that form.

use serde::de::{DeserializeOwned, IntoDeserializer, value};

use super::cause::Delay;
use super::id::Id;
use super::origin::{Origin, Place, Position};
use super::process::{RunKey, Site};
use super::time::{DAY, Nanos, Stamp, TimeOfDay, Wall, YEARS, Yearless};

pub(crate) mod proto {
    include!("../../proto/generated/kube_retrace.checkpoint.rs");
}

use proto::stamp::Kind;

/// Checkpoints hold variants by name, so renaming one changes the format.
pub(crate) fn name_of(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}")
}

pub(crate) fn named<T: DeserializeOwned>(name: &str) -> Option<T> {
    T::deserialize(IntoDeserializer::<value::Error>::into_deserializer(name)).ok()
}

/// Some years after the last that is read. The epoch stands for "none yet".
pub(crate) const LATEST: Nanos = (*YEARS.end() as Nanos - 1965) * 366 * DAY;

/// The core adds times and lengths up unchecked, so they come back only as a log can give them.
pub(crate) fn time(saved: Nanos) -> Nanos {
    saved.clamp(0, LATEST)
}

pub(crate) fn length(saved: Nanos) -> Nanos {
    saved.clamp(0, 366 * DAY)
}

/// Stands in for a line's position where that is not saved, because it enters no span.
pub(crate) fn position() -> Position {
    Position {
        place: Place {
            file: "the checkpoint".into(),
            line: 1,
        },
        preceding: 0,
    }
}

impl From<&Origin> for proto::Origin {
    fn from(origin: &Origin) -> Self {
        let origin = origin.clone();
        Self {
            node: origin.node,
            namespace: origin.namespace,
            pod: origin.pod,
            container: origin.container,
            program: origin.program,
            machine: origin.machine,
        }
    }
}

impl From<proto::Origin> for Origin {
    fn from(saved: proto::Origin) -> Self {
        Self {
            node: saved.node,
            namespace: saved.namespace,
            pod: saved.pod,
            container: saved.container,
            program: saved.program,
            machine: saved.machine,
        }
    }
}

impl From<RunKey> for proto::Run {
    fn from(key: RunKey) -> Self {
        Self {
            log: key.input,
            number: key.run,
        }
    }
}

impl From<proto::Run> for RunKey {
    fn from(saved: proto::Run) -> Self {
        Self {
            input: saved.log,
            run: saved.number,
        }
    }
}

impl From<Stamp> for proto::Stamp {
    fn from(stamp: Stamp) -> Self {
        let plain = |kind: Kind, time| Self {
            kind: kind.into(),
            time,
            ..Self::default()
        };
        match stamp {
            Stamp::TimeOfDay(time) => plain(Kind::TimeOfDay, time.0),
            Stamp::Wall(wall) => plain(Kind::Wall, wall.0),
            Stamp::Yearless(stamp) => Self {
                month: stamp.month.into(),
                day: stamp.day.into(),
                ..plain(Kind::Yearless, stamp.time.0)
            },
            Stamp::Instant { time, offset } => Self {
                offset,
                ..plain(Kind::Instant, time)
            },
        }
    }
}

impl From<proto::Stamp> for Stamp {
    fn from(saved: proto::Stamp) -> Self {
        match saved.kind() {
            Kind::TimeOfDay => Stamp::TimeOfDay(TimeOfDay(saved.time)),
            Kind::Wall => Stamp::Wall(Wall(saved.time)),
            Kind::Yearless => Stamp::Yearless(Yearless {
                month: saved.month as i8,
                day: saved.day as i8,
                time: TimeOfDay(saved.time),
            }),
            Kind::Instant => Stamp::Instant {
                time: saved.time,
                offset: saved.offset,
            },
        }
    }
}

impl From<&Position> for proto::Position {
    fn from(Position { place, preceding }: &Position) -> Self {
        Self {
            file: place.file.to_string(),
            line: place.line,
            preceding: *preceding,
        }
    }
}

impl From<proto::Position> for Position {
    fn from(
        proto::Position {
            file,
            line,
            preceding,
        }: proto::Position,
    ) -> Self {
        let file = file.into();
        Self {
            place: Place { file, line },
            preceding,
        }
    }
}

impl From<&Site> for proto::Site {
    fn from(site: &Site) -> Self {
        Self {
            node: site.node.clone(),
            address: site.address.map(|address| address.to_string()),
            instance: site.instance.clone(),
            log: site.input,
            startup: site
                .machine
                .map(|(id, _)| id.to_bytes())
                .unwrap_or_default(),
            machine: site.machine.map_or(0, |(_, index)| index as u64),
        }
    }
}

impl From<proto::Site> for Site {
    fn from(saved: proto::Site) -> Self {
        Self {
            node: saved.node,
            address: saved.address.and_then(|address| address.parse().ok()),
            instance: saved.instance,
            input: saved.log,
            machine: Id::from_bytes(&saved.startup).map(|id| (id, saved.machine as usize)),
        }
    }
}

impl From<Delay> for proto::Delay {
    fn from(
        Delay {
            waits,
            waited,
            longest,
            stalls,
            stalled,
            caught,
        }: Delay,
    ) -> Self {
        Self {
            waits,
            waited,
            longest,
            stalls,
            stalled,
            caught,
        }
    }
}

impl From<proto::Delay> for Delay {
    fn from(saved: proto::Delay) -> Self {
        Self {
            waits: saved.waits,
            waited: length(saved.waited),
            longest: length(saved.longest),
            stalls: saved.stalls,
            stalled: length(saved.stalled),
            caught: saved.caught,
        }
    }
}
