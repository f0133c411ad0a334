//! Requests of any speed, reduced to what is counted of them.

use super::operation::OperationKind;
use super::time::Nanos;

/// A few requests that ended at about the same time. They share an event to share its cost.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Load {
    /// `Audit` or `Httplog`.
    pub source: OperationKind,
    /// Each with the lengths of its client and its resource in `names`.
    samples: Vec<(Sample, u8, u8)>,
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

    pub fn requests(&self) -> usize {
        self.samples.len()
    }

    pub fn has_room(&self) -> bool {
        self.requests() < Load::SAMPLES
    }

    pub fn add(&mut self, sample: Sample, client: &str, resource: &str) {
        let [client, resource] = [client, resource].map(super::request::row_name);
        self.names.extend([client, resource]);
        self.samples
            .push((sample, client.len() as u8, resource.len() as u8));
    }

    /// Each with its client and its resource.
    pub fn samples(&self) -> impl Iterator<Item = (Sample, &str, &str)> {
        let mut rest = self.names.as_str();
        self.samples.iter().map(move |&(sample, client, resource)| {
            let names;
            (names, rest) = rest.split_at(usize::from(client) + usize::from(resource));
            let (client, resource) = names.split_at(client.into());
            (sample, client, resource)
        })
    }

    pub fn text_bytes(&self) -> usize {
        self.names.len()
    }
}
