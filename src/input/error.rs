//! Why an input, or a part of it, was not read.

use std::io;
use std::sync::Arc;

use crate::model::failure::InputFailure;
use crate::model::origin::Place;

/// A loss of input. Whatever came before it is kept, and reading can go on after it.
#[derive(Debug, thiserror::Error)]
pub(crate) enum InputError {
    /// A path that could not be read to its end.
    #[error("cannot read {name}: {cause}")]
    Unreadable { name: Arc<str>, cause: io::Error },
    /// One entry of an export that was stepped over, like a damaged record of a log.
    #[error("{place}: {reason}")]
    Damage { place: Place, reason: String },
}

impl InputError {
    pub(super) fn new(name: impl Into<Arc<str>>, cause: io::Error) -> InputError {
        InputError::Unreadable {
            name: name.into(),
            cause,
        }
    }
}

impl From<InputError> for InputFailure {
    fn from(error: InputError) -> InputFailure {
        match error {
            InputError::Unreadable { name, cause } => InputFailure::new(name, cause),
            InputError::Damage { place, reason } => {
                InputFailure::new(place.file, io::Error::other(reason))
            }
        }
    }
}
