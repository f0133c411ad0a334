//! OTLP/JSON lines to a file or to standard output.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::{SendResult, Transport};
use crate::export::encode::json::{JsonEncoder, write_line};
use crate::export::error::ExportError;
use crate::model::span::Resource;

pub(in crate::export) struct FileTransport {
    name: String,
    output: Output,
    /// A line is written with one call, so that a reader of the file rarely sees half of one.
    line: Vec<u8>,
}

enum Output {
    /// Created at the first write, so that a run that fails earlier leaves an old file alone.
    Pending(PathBuf),
    Open(Box<dyn Write + Send>),
}

impl FileTransport {
    pub(in crate::export) fn stdout() -> Self {
        Self {
            name: "standard output".to_owned(),
            output: Output::Open(Box::new(io::stdout())),
            line: Vec::new(),
        }
    }

    pub(in crate::export) fn new(path: PathBuf) -> Result<Self, ExportError> {
        let writable = check_writable(&path);
        let transport = Self {
            name: path.display().to_string(),
            output: Output::Pending(path),
            line: Vec::new(),
        };
        writable.map_err(|cause| transport.error(cause))?;
        Ok(transport)
    }

    pub(in crate::export) fn appending(path: PathBuf) -> Result<Self, ExportError> {
        let mut transport = Self::new(path.clone())?;
        let file = open_to_append(&path).map_err(|cause| transport.error(cause))?;
        transport.output = Output::Open(Box::new(file));
        Ok(transport)
    }

    fn error(&self, cause: io::Error) -> ExportError {
        ExportError::Write {
            destination: self.name.clone(),
            cause: Arc::new(cause),
        }
    }
}

impl Transport for FileTransport {
    type Encoder = JsonEncoder;

    async fn send(
        &mut self,
        resource: &Resource,
        spans: &[Bytes],
    ) -> Result<SendResult, ExportError> {
        self.line.clear();
        write_line(&mut self.line, resource, spans)
            .and_then(|()| self.output.write(&self.line))
            .map_err(|cause| self.error(cause))?;
        Ok(SendResult::ACCEPTED)
    }

    fn close(&mut self) -> Result<(), ExportError> {
        self.output.write(b"").map_err(|cause| self.error(cause))
    }
}

impl Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Pending(path) => {
                *self = Self::Open(Box::new(File::create(path)?));
                self.write(bytes)
            }
            Self::Open(writer) => writer.write_all(bytes).and_then(|()| writer.flush()),
        }
    }
}

/// Ends a line that a killed writer left unfinished, so that it spoils no other.
fn open_to_append(path: &Path) -> io::Result<File> {
    let mut file = File::options().append(true).create(true).open(path)?;
    if file.metadata()?.len() > 0 {
        let (mut written, mut last) = (File::open(path)?, [0]);
        written.seek(SeekFrom::End(-1))?;
        written.read_exact(&mut last)?;
        if last != *b"\n" {
            file.write_all(b"\n")?;
        }
    }
    Ok(file)
}

/// Finds a mistyped path before the logs are read, and changes nothing.
fn check_writable(path: &Path) -> io::Result<()> {
    match path.metadata() {
        // Opening and closing a named pipe would end its reader's input.
        Ok(metadata) if !metadata.is_file() && !metadata.is_dir() => Ok(()),
        Ok(_) => File::options().write(true).open(path).map(drop),
        Err(_) => {
            let folder = path
                .parent()
                .filter(|folder| !folder.as_os_str().is_empty());
            folder.map_or(Ok(()), |folder| folder.metadata().map(drop))
        }
    }
}
