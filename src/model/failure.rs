//! An input that could not be read to its end.

use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::{error, fmt, io};

/// An input that could not be read to its end. What came before the failure was used.
///
/// ```
/// let summary = kube_retrace::Replay::new(["examples/cluster-1.29", "missing.log"]).summary()?;
/// let failure = &summary.failures()[0];
/// assert_eq!(failure.path(), "missing.log");
/// assert_eq!(failure.cause().kind(), std::io::ErrorKind::NotFound);
/// # Ok::<(), kube_retrace::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct InputFailure {
    name: Arc<str>,
    // A `Summary` holds this and is unwind safe. The cause is only ever read.
    cause: Arc<AssertUnwindSafe<io::Error>>,
}

impl InputFailure {
    pub(crate) fn new(name: Arc<str>, cause: io::Error) -> InputFailure {
        let cause = Arc::new(AssertUnwindSafe(cause));
        InputFailure { name, cause }
    }

    /// The input as messages name it: a path, a member of an archive, or a reader's name.
    pub fn path(&self) -> &Path {
        Path::new(&*self.name)
    }

    /// The error of the system, the decompressor or the reader.
    pub fn cause(&self) -> &io::Error {
        &self.cause
    }
}

impl fmt::Display for InputFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot read {}: {}", self.name, self.cause.0)
    }
}

impl error::Error for InputFailure {
    fn source(&self) -> Option<&(dyn error::Error + 'static)> {
        Some(&self.cause.0)
    }
}
