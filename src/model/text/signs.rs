//! Finds the parts of a text that are worth walking. A trace's `accept:application/json,verb:GET`
//! has none, and is passed over at about four instructions a byte.

use std::ops::Range;

/// Between the commas around it, whatever a rule looks for must show one of these. A small letter
/// stands for both cases, and a capital for a class in `fits`. A token shows by its capitals or by
/// a run of 16, which is longer than `apiregistration`.
#[rustfmt::skip]
const SIGNS: [&[u8]; 20] = [
    b"M", b"//", b": ", b"O-", b"SC", b"AAAAAAAAAAAAAAAA",
    // From the names that say "secret", and from `Basic`, `Bearer` and `value`.
    b"ass", b"pw", b"key", b"ok", b"ecr", b"aut", b"cre", b"sn", b"sk", b"sas", b"siG", b"cov", b"ear", b"alu",
];

const fn fits(sign: u8, byte: u8) -> bool {
    match sign {
        b'M' => {
            matches!(byte, b'"' | b'&' | b'\'' | b'='..=b'@' | b'[' | b'\\' | b'_' | b'{'..=b'~')
        }
        b'A' => byte.is_ascii_alphanumeric(),
        b'O' => !byte.is_ascii_alphanumeric(),
        b'S' => byte.is_ascii_lowercase(),
        b'C' => byte.is_ascii_uppercase(),
        b'G' => matches!(byte, b'c' | b'g' | b'G'),
        _ => sign == byte.to_ascii_lowercase(),
    }
}

/// The shift-and search gives a bit to each byte of each sign, so there is room for 64. These are
/// the bits that each byte fits, the first bit of each sign, and the last.
const SEARCH: ([u64; 256], u64, u64) = {
    let (mut table, mut firsts, mut lasts, mut sign, mut bit) = ([0; 256], 0, 0, 0, 0);
    while sign < SIGNS.len() {
        let (mut at, length) = (0, SIGNS[sign].len());
        while at < 256 * length {
            table[at % 256] |= (fits(SIGNS[sign][at / 256], at as u8) as u64) << (bit + at / 256);
            at += 1;
        }
        (firsts, lasts) = (firsts | 1 << bit, lasts | 1 << (bit + length - 1));
        (sign, bit) = (sign + 1, bit + length);
    }
    (table, firsts, lasts)
};

/// The first stretch from `from` on that has a sign. It begins at a comma or at `from`.
#[inline]
pub(super) fn next(bytes: &[u8], from: usize) -> Option<Range<usize>> {
    const BLOCK: usize = 16;
    let (table, firsts, lasts) = &SEARCH;
    let mut state = table[usize::from(b',')] & firsts;
    let mut has_sign = |block: &[u8]| {
        let step = |seen, byte: &u8| {
            // Adding is one instruction less than `|`, and carries only after a sign was seen.
            state = (state << 1).wrapping_add(*firsts) & table[usize::from(*byte)];
            seen | state
        };
        block.iter().fold(0, step) & lasts != 0
    };
    let (blocks, rest) = bytes[from..].as_chunks::<BLOCK>();
    let found = blocks.iter().position(|block| has_sign(block));
    let at = from + BLOCK * found.or_else(|| has_sign(rest).then_some(blocks.len()))?;
    let comma = memchr::memrchr(b',', &bytes[from..at]);
    Some(from + comma.unwrap_or(0)..bytes.len().min(at + BLOCK))
}
