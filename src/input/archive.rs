//! Unpacks the text members of tar and zip archives into a spool.
//!
//! Logs are merged by time, so all members are read at once, which a compressed tar cannot do in
//! place. A member's name is only ever a label: nothing is written under it.

use std::io::{self, BufReader, BufWriter, Read};
use std::sync::Arc;

use jiff::{Timestamp, civil, tz::TimeZone};

use super::content::{Content, Kind};
use super::limits::{Budget, MAX_MEMBER_PATH, one_layer_deeper};
use super::segment::{Body, Found, Head, Label, Segment};
use super::spool::Spool;

/// Unpacks one file on disk, with all the archives inside it.
pub(super) struct Unpacker<'a> {
    pub found: &'a mut Found,
    pub spool: &'a Spool,
    pub budget: &'a Arc<Budget>,
}

impl Unpacker<'_> {
    /// Adds the members of a tar or zip archive. Those before a failure are kept.
    pub fn unpack<R: Read>(&mut self, archive: &Label, mut content: Content<R>) -> io::Result<()> {
        let layers = one_layer_deeper(content.layers)?;
        match content.kind() {
            Kind::Zip => self.unpack_zip(archive, &mut content, layers),
            _ => self.unpack_tar(archive, &mut content, layers),
        }
    }

    fn unpack_tar(
        &mut self,
        archive: &Label,
        bytes: &mut dyn Read,
        layers: usize,
    ) -> io::Result<()> {
        let mut tar = tar::Archive::new(BufReader::new(bytes));
        // Reads on through archives joined by `cat`, and as far as the compression's checksum.
        tar.set_ignore_zeros(true);
        for entry in tar.entries()? {
            let mut entry = entry?;
            self.budget.count_member()?;
            let kind = entry.header().entry_type();
            let modified = entry
                .header()
                .mtime()
                .ok()
                .and_then(|seconds| Timestamp::from_second(seconds.try_into().ok()?).ok());
            let label = member_label(
                archive,
                &String::from_utf8_lossy(&entry.path_bytes()),
                modified,
            )?;
            if kind.is_gnu_sparse() {
                self.add_member(label, &mut self.budget.spending(entry), layers)?;
            } else if kind.is_file() {
                self.add_member(label, &mut entry, layers)?;
            }
        }
        Ok(())
    }

    fn unpack_zip(
        &mut self,
        archive: &Label,
        bytes: &mut dyn Read,
        layers: usize,
    ) -> io::Result<()> {
        // A zip's index is at its end, and neither a pipe nor another archive's member can seek.
        let copy = Spool::new();
        append(bytes, &copy)?;
        let mut zip = zip::ZipArchive::new(BufReader::new(copy.since(0)))?;
        for index in 0..zip.len() {
            self.budget.count_member()?;
            let entry = zip.by_index_data(index)?;
            if !entry.is_file() {
                continue;
            }
            let label = member_label(
                archive,
                &entry.name()?,
                entry.last_modified().and_then(zip_time),
            )?;
            match zip.by_index(index) {
                Ok(member) => self.add_member(label, &mut self.budget.spending(member), layers)?,
                Err(cause) => self.found.fail(label.name, cause.into()),
            }
        }
        Ok(())
    }

    /// Fails only if the whole archive is refused: a damaged member costs no other.
    fn add_member(&mut self, label: Label, bytes: &mut dyn Read, layers: usize) -> io::Result<()> {
        let name = Arc::clone(&label.name);
        let outcome = self.read_member(label, bytes, layers);
        self.budget.check()?;
        if let Err(cause) = outcome {
            self.found.fail(name, cause);
        }
        Ok(())
    }

    fn read_member(&mut self, label: Label, bytes: &mut dyn Read, layers: usize) -> io::Result<()> {
        let mut content = Content::open(bytes, layers, self.budget)?;
        match content.kind() {
            Kind::Tar | Kind::Zip => self.unpack(&label, content),
            Kind::Binary(_) => {
                self.found.passed_over += 1;
                Ok(())
            }
            Kind::Text => {
                let head = Head::of(content.head());
                let start = self.spool.len();
                let outcome = append(&mut content, self.spool);
                // The start of a cut member is worth parsing, the start of a bomb is not.
                self.budget.check()?;
                if self.spool.len() > start {
                    let body = Body::Spooled(self.spool.since(start));
                    self.found.segments.push(Segment { label, head, body });
                } else {
                    self.found.empty.push(label.path);
                }
                outcome
            }
        }
    }
}

fn append(bytes: &mut dyn Read, spool: &Spool) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(64 << 10, spool.clone());
    let outcome = io::copy(bytes, &mut writer);
    writer.into_inner()?;
    outcome.map(drop)
}

fn member_label(archive: &Label, member: &str, modified: Option<Timestamp>) -> io::Result<Label> {
    if member.len() > MAX_MEMBER_PATH {
        return Err(io::Error::other(format!(
            "a member's path is longer than {MAX_MEMBER_PATH} bytes"
        )));
    }
    // PowerShell writes backslashes, and a name must not carry escape codes to the terminal.
    let member = member
        .replace('\\', "/")
        .replace(char::is_control, "\u{fffd}");
    let member = member.trim_start_matches("./").trim_start_matches('/');
    Ok(Label {
        name: format!("{}/{member}", archive.name).into(),
        path: format!("{}/{member}", archive.path),
        modified: modified.and_then(|time| time.as_nanosecond().try_into().ok()),
        named: false,
    })
}

/// Zip times have no zone. UTC is near enough for their one use, which is to suggest a year.
fn zip_time(time: zip::DateTime) -> Option<Timestamp> {
    TimeZone::UTC
        .to_timestamp(civil::DateTime::try_from(time).ok()?)
        .ok()
}
