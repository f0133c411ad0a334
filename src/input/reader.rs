//! An input that a program hands in as a stream.

use std::io::Read;

use super::segment::Label;

/// It is read once, as a pipe is.
pub(crate) struct NamedReader {
    /// Stands for a path, both in messages and for what a path tells of its log.
    pub name: String,
    pub bytes: Box<dyn Read + Send>,
}

impl NamedReader {
    pub(super) fn label(&self) -> Label {
        Label {
            name: self.name.as_str().into(),
            path: format!("/{}", self.name.trim_start_matches('/')),
            modified: None,
            named: true,
        }
    }
}
