//! Tells what a file holds from its first bytes, never from its name, and takes off compression.

use std::io::{self, BufReader, Cursor, Read};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;

use super::limits::{Budget, Spending, one_layer_deeper};
use super::packing::Packing;

const HEAD_BYTES: usize = 8 << 10;

/// What is left once all compression is off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Text,
    Tar,
    Zip,
    /// With what to tell a user who expected it to be read.
    Binary(&'static str),
}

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
                _ => return Ok(content),
            };
            content = Content::peek(inner, one_layer_deeper(layers)?);
        }
    }

    fn peek(mut rest: Layer<R>, layers: usize) -> Content<R> {
        let mut head = Vec::with_capacity(HEAD_BYTES);
        let failure = rest
            .by_ref()
            .take(HEAD_BYTES as u64)
            .read_to_end(&mut head)
            .err();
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

    pub fn kind(&self) -> Kind {
        let head = self.head();
        let packing = Packing::of(head);
        match head {
            _ if packing == Some(Packing::Tar) => Kind::Tar,
            _ if packing == Some(Packing::Zip) => Kind::Zip,
            [0xfd, b'7', b'z', b'X', b'Z', ..] => {
                Kind::Binary("it is compressed with xz; pipe it through `xz -dc`")
            }
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
                Kind::Binary("it is compressed with bzip2; pipe it through `bzip2 -dc`")
            }
            _ if head.starts_with(b"LPKSHHRH") => {
                Kind::Binary("it is a binary journal; pipe `journalctl -o json --file` instead")
            }
            _ if is_report(head) => Kind::Binary("it is a report, which only quotes logs"),
            // In UTF-16 a control byte may be half of any character.
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Kind::Text,
            _ if is_binary(head) => {
                Kind::Binary("it is a binary file, not a text log or a gzip, zstd, tar or zip file")
            }
            _ => Kind::Text,
        }
    }
}

/// CI jobs save one beside the logs, and its quotes would be read as faults of their own.
fn is_report(head: &[u8]) -> bool {
    let generator = br#"<meta name="generator" content="kube-retrace">"#;
    head.starts_with(b"<!DOCTYPE html>") && memchr::memmem::find(head, generator).is_some()
}

/// One in ten random bytes is a control character that text has no use for. NULs say nothing:
/// a crash or a `copytruncate` leaves runs of them in a text log.
fn is_binary(head: &[u8]) -> bool {
    let filled = head.iter().filter(|&&byte| byte != 0).count();
    let control = head
        .iter()
        .filter(|byte| matches!(byte, 1..=8 | 14..=26 | 28..=31))
        .count();
    control * 20 > filled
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
        match self {
            Layer::Plain(file) => file.read(buffer),
            Layer::Gzip(decoder) => decoder
                .read(buffer)
                .map_err(|cause| explained("gzip", cause)),
            Layer::Zstd(decoder) => decoder
                .read(buffer)
                .map_err(|cause| explained("zstd", cause)),
        }
    }
}

/// The decoders' own words for a truncated file do not say that it is one.
fn explained(format: &str, cause: io::Error) -> io::Error {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => io::Error::other(format!("its {format} data is cut short")),
        _ => cause,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(bytes: &[u8]) -> io::Result<Content<&[u8]>> {
        Content::open(bytes, 0, &Arc::default())
    }

    fn zstd(bytes: &[u8]) -> Vec<u8> {
        zstd::encode_all(bytes, 1).unwrap()
    }

    #[test]
    fn nul_runs_and_colour_codes_are_text_and_noise_is_not() {
        let holed = [&[0; 20_000][..], b"line\n"].concat();
        assert_eq!(open(&holed).unwrap().kind(), Kind::Text);
        assert_eq!(
            open(b"\x1b[31mI\x1b[0m\r\n\0\0\0\tline").unwrap().kind(),
            Kind::Text
        );
        let noise: Vec<u8> = (0..=255).collect();
        assert!(matches!(open(&noise).unwrap().kind(), Kind::Binary(_)));
    }

    #[test]
    fn compression_comes_off_to_the_stated_depth_and_no_further() {
        let packed = (0..8).fold(b"line\n".to_vec(), |bytes, _| zstd(&bytes));
        assert_eq!(
            io::read_to_string(open(&packed).unwrap()).unwrap(),
            "line\n"
        );
        let refusal = open(&zstd(&packed)).err().unwrap();
        assert!(refusal.to_string().contains("more than 8 layers"));
    }

    #[test]
    fn bytes_before_a_cut_come_before_the_failure() {
        let packed = [zstd(b"kept\n"), zstd(b"lost\n")].concat();
        let mut text = Vec::new();
        let failure = open(&packed[..packed.len() - 8])
            .unwrap()
            .read_to_end(&mut text)
            .unwrap_err();
        assert_eq!(text, b"kept\n");
        assert_eq!(failure.to_string(), "its zstd data is cut short");
    }
}
