//! Takes off a file's compression, and looks at the first bytes under it.

use std::io::{self, BufReader, Cursor, ErrorKind, Read};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use lzma_rust2::XzReader;

use super::limits::{Budget, MAX_XZ_KIB, Spending, one_layer_deeper};
use super::packing::Packing;

const HEAD_BYTES: usize = 8 << 10;

/// A file's decompressed bytes, of which the first are already known.
pub(super) struct Content<R: Read> {
    /// The archives and compression around these bytes.
    pub layers: usize,
    head: Cursor<Vec<u8>>,
    /// A failure met inside the head, held back until the bytes before it have been read.
    failure: Option<io::Error>,
    rest: Layer<R>,
}

/// An enum, not a boxed reader, so that it is `Send` whenever the file is.
enum Layer<R: Read> {
    Plain(R),
    Gzip(Box<Spending<MultiGzDecoder<Content<R>>>>),
    Zstd(Box<Spending<zstd::Decoder<'static, BufReader<Content<R>>>>>),
    Xz(Box<Spending<XzReader<BufReader<Content<R>>>>>),
}

impl<R: Read> Content<R> {
    /// Opens `file`, which already lies inside `layers` layers.
    pub fn open(file: R, layers: usize, budget: &Arc<Budget>) -> io::Result<Content<R>> {
        let mut content = Content::peek(Layer::Plain(file), layers);
        loop {
            let layers = content.layers;
            let inner = match Packing::of(content.head()) {
                Some(Packing::Gzip) => {
                    Layer::Gzip(Box::new(budget.spending(MultiGzDecoder::new(content))))
                }
                Some(Packing::Zstd) => {
                    Layer::Zstd(Box::new(budget.spending(zstd::Decoder::new(content)?)))
                }
                Some(Packing::Xz) => {
                    let decoder =
                        XzReader::new_mem_limit(BufReader::new(content), true, MAX_XZ_KIB);
                    Layer::Xz(Box::new(budget.spending(decoder)))
                }
                _ => return Ok(content),
            };
            content = Content::peek(inner, one_layer_deeper(layers)?);
        }
    }

    fn peek(mut rest: Layer<R>, layers: usize) -> Content<R> {
        let mut head = Vec::with_capacity(HEAD_BYTES);
        let mut start = rest.by_ref().take(HEAD_BYTES as u64);
        let failure = start.read_to_end(&mut head).err();
        Content {
            layers,
            head: Cursor::new(head),
            failure,
            rest,
        }
    }

    pub fn head(&self) -> &[u8] {
        self.head.get_ref()
    }

    /// Whether there is nothing to read, not even a failure.
    pub fn is_empty(&self) -> bool {
        self.head().is_empty() && self.failure.is_none()
    }
}

impl<R: Read> Read for Content<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            0 => self
                .failure
                .take()
                .map_or_else(|| self.rest.read(buffer), Err),
            length => Ok(length),
        }
    }
}

impl<R: Read> Read for Layer<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (format, outcome) = match self {
            Layer::Plain(file) => return file.read(buffer),
            Layer::Gzip(decoder) => ("gzip", decoder.read(buffer)),
            Layer::Zstd(decoder) => ("zstd", decoder.read(buffer)),
            Layer::Xz(decoder) => ("xz", decoder.read(buffer)),
        };
        // The decoders' own words for a truncated file do not say that it is one.
        outcome.map_err(|cause| match cause.kind() {
            ErrorKind::UnexpectedEof => io::Error::other(format!("its {format} data is cut short")),
            _ => cause,
        })
    }
}

#[cfg(test)]
mod tests;
