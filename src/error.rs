//! Why a replay gave no result.

use crate::model::failure::InputFailure;

/// Why a replay gave no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A year, a zone or a rule file is not valid.
    #[error("{0}")]
    Setting(String),
    /// The inputs were read, and none is a log that this library knows.
    #[error("no input holds a record of a Kubernetes or etcd log")]
    NoRecords,
    /// The function that receives the spans failed.
    #[error("the spans were not taken")]
    Consumer(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// These inputs could not be read, and no other holds a record.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))]
    Inputs(Vec<InputFailure>),
    /// The function that is told the progress asked to stop.
    #[error("the reading was cancelled")]
    Cancelled,
}
