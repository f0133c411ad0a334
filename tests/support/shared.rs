//! The real logs and their answers, which lie outside the repository.

use std::path::{Path, PathBuf};

use serde_json::Value;

/// A file or folder of `../shared`, or else a skipped test.
pub fn shared(path: &str) -> Option<PathBuf> {
    let path = Path::new("../shared").join(path);
    if !path.exists() {
        crate::skip::skip(&format!("{} is missing", path.display()));
    }
    path.exists().then_some(path)
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}
