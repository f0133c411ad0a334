//! Requests of any speed, reduced to what is counted of them.

use super::operation::OperationKind;
use super::text::redact;
use super::time::Nanos;

/// A few requests that ended at about the same time. They share an event to share its cost.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Load {
    /// `Audit` or `Httplog`.
    source: OperationKind,
    /// Each with where its client starts and its resource starts and ends in `names`.
    samples: Vec<(Sample, [u16; 3])>,
    names: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sample {
    /// Equal for two copies of one record.
    pub fingerprint: u64,
    /// Counted from the time of the event.
    pub end: Nanos,
    /// GKE gives none for a fast request.
    pub duration: Option<Nanos>,
    pub status: Option<u16>,
    pub is_list: bool,
}

/// Requests a second in the moments before a stall, and in the minutes before those.
#[derive(Clone, Debug)]
pub(crate) struct LoadBefore {
    pub per_second: f64,
    pub usual_per_second: f64,
    /// Busiest first.
    pub rises: Vec<Rise>,
}

#[derive(Clone, Debug)]
pub(crate) struct Rise {
    pub client: String,
    pub per_second: f64,
    pub usual_per_second: f64,
    /// The total length of its lists that ended just before the stall.
    pub listing: Nanos,
}

/// The audit log and httplog describe the same requests, so each is counted apart.
#[derive(Default)]
pub(crate) struct BySource<T> {
    pub audit: T,
    pub httplog: T,
}

impl<T> BySource<T> {
    pub fn of(&mut self, load: &Load) -> &mut T {
        match load.source {
            OperationKind::Audit => &mut self.audit,
            _ => &mut self.httplog,
        }
    }

    /// The one that saw more, with its name. An audit policy may leave requests out.
    pub fn fuller(&self, requests: impl Fn(&T) -> u64) -> (&'static str, &T) {
        if requests(&self.httplog) > requests(&self.audit) {
            ("httplog", &self.httplog)
        } else {
            ("audit", &self.audit)
        }
    }
}

impl Sample {
    /// Its start and its end, given the time of its event.
    pub fn times(self, time: Nanos) -> (Nanos, Nanos) {
        let end = time + self.end;
        (end - self.duration.unwrap_or(0), end)
    }
}

impl Load {
    /// More would make the read-ahead, which counts events, hold too much.
    const SAMPLES: usize = 8;

    pub fn new(source: OperationKind) -> Box<Load> {
        Box::new(Load {
            source,
            samples: Vec::with_capacity(Load::SAMPLES),
            names: String::with_capacity(32 * Load::SAMPLES),
        })
    }

    pub fn has_room(&self) -> bool {
        self.samples.len() < Load::SAMPLES
    }

    pub fn add(&mut self, sample: Sample, client: &str, resource: &str) {
        let client = if client.is_empty() {
            "(no user agent)"
        } else {
            client
        };
        let names = [client, resource].map(redact);
        let [client, resource] = names.each_ref().map(|name| super::request::row_name(name));
        let start = self.names.len();
        self.names.extend([client, resource]);
        let bounds = [start, start + client.len(), self.names.len()];
        self.samples.push((sample, bounds.map(|at| at as u16)));
    }

    /// Each with its client and its resource.
    pub fn samples(&self) -> impl Iterator<Item = (Sample, &str, &str)> {
        let name = |start: u16, end: u16| &self.names[start.into()..end.into()];
        (self.samples.iter()).map(move |&(sample, [a, b, c])| (sample, name(a, b), name(b, c)))
    }

    /// `is_kept` is given each with its client.
    pub fn retain(&mut self, mut is_kept: impl FnMut(Sample, &str) -> bool) {
        (self.samples)
            .retain(|&(sample, [a, b, _])| is_kept(sample, &self.names[a.into()..b.into()]));
    }

    pub fn text_bytes(&self) -> usize {
        self.names.len()
    }
}
