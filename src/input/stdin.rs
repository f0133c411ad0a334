//! The path `-`, which stands for standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub(super) const STDIN: &str = "-";

pub(crate) fn is_stdin(path: &Path) -> bool {
    path == Path::new(STDIN)
}

pub(crate) fn open_file_or_stdin(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    Ok(if is_stdin(path) {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    })
}
