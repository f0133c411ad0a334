//! One file of a log: found and probed, but not held open.

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, LazyLock};

use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::Timestamp;
use regex::bytes::Regex;

use super::content::Content;
use super::error::InputError;
use super::limits::{Budget, Counted};
use super::rotation::first_stamp;
use super::spool::Slice;

/// What a walk over the user's paths has turned up so far.
#[derive(Default)]
pub(super) struct Found {
    pub segments: Vec<Segment>,
    /// The paths of files that hold nothing.
    pub empty: Vec<String>,
    pub failures: Vec<InputError>,
    pub passed_over: u64,
}

impl Found {
    pub fn fail(&mut self, name: impl Into<Arc<str>>, cause: io::Error) {
        self.failures.push(InputError::new(name, cause));
    }
}

/// What is known of a file before it is opened.
pub(super) struct Label {
    /// The path as the user would type it.
    pub name: Arc<str>,
    /// The whole path, with `/` between its parts, for what its folders tell.
    pub path: String,
    /// In Unix nanoseconds.
    pub modified: Option<i64>,
    /// Whether the user named this very file.
    pub named: bool,
}

pub(super) struct Segment {
    pub label: Label,
    pub head: Head,
    pub body: Body,
}

/// What the first bytes tell where names do not settle the order of files.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Head {
    /// Equal for a file and its compressed twin.
    pub fingerprint: u64,
    /// The RFC 3339 stamp with which the runtime, or `kubectl logs`, began the first line.
    pub starts: Option<Timestamp>,
    /// Whether it begins like the JSON of `show`.
    pub is_summary: bool,
}

impl Head {
    pub fn of(bytes: &[u8]) -> Head {
        let mut hasher = DefaultHasher::new();
        hasher.write(bytes);
        Head {
            fingerprint: hasher.finish(),
            starts: first_stamp(bytes),
            is_summary: begins_summary(bytes),
        }
    }
}

/// The first key is the version, unless some tool has reordered or dropped keys. `start`, `end`
/// and `records` are not among these, because log exports have them too.
fn begins_summary(bytes: &[u8]) -> bool {
    const KEYS: &str = "format_version|inputs|verdict|totals|bootstraps|stalls|longest_stall|\
        slow_periods|attribution|slowest|clients|resources|incidents|problems|assumptions|failures|\
        omissions|answer|causes|unexplained";
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r#"^\s*\{{\s*"({KEYS})""#)).expect("a valid pattern"));
    let mut opening = Vec::new();
    let read = decoded(io::Cursor::new(bytes.to_vec()))
        .take(128)
        .read_to_end(&mut opening);
    read.is_ok() && OPENING.is_match(&opening)
}

pub(super) enum Body {
    /// Possibly compressed.
    File { path: PathBuf, size: u64 },
    /// An archive member, unpacked.
    Spooled(Slice),
    /// A pipe, which can be opened only once. It is already decompressed.
    Stream(Box<dyn Read + Send>),
}

impl Body {
    pub fn size(&self) -> Option<u64> {
        match self {
            Body::File { size, .. } => Some(*size),
            Body::Spooled(slice) => Some(slice.len()),
            Body::Stream(_) => None,
        }
    }

    /// The text as UTF-8. `progress` counts in the units of [`Body::size`].
    pub fn open(self, progress: Arc<AtomicU64>) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Body::File { path, .. } => {
                let budget = Arc::new(Budget::default());
                let file = budget.earning(Counted::new(File::open(path)?, progress));
                decoded(Content::open(file, 0, &budget)?)
            }
            Body::Spooled(slice) => decoded(Counted::new(slice, progress)),
            Body::Stream(stream) => decoded(Counted::new(stream, progress)),
        })
    }
}

fn decoded(bytes: impl Read + Send + 'static) -> Box<dyn Read + Send> {
    Box::new(
        DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes),
    )
}
