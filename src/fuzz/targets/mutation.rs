//! Changes that keep a log's lines whole, which changes of single bytes seldom do.

const NUMBERS: [&str; 13] = [
    "0",
    "-1",
    "-9223372036854775808",
    "59",
    "999",
    "1970",
    "2262",
    "9999",
    "4294967295",
    "9223372036",
    "9223372036854775807",
    "18446744073709551615",
    "1e300",
];

/// Makes one change. `pick` gives a random number below its argument.
pub fn mutate(bytes: &mut Vec<u8>, seeds: &[Vec<u8>], mut pick: impl FnMut(usize) -> usize) {
    let mut lines = lines_of(bytes);
    let seed = lines_of(&seeds[pick(seeds.len())]);
    let (at, to) = (pick(lines.len()), pick(lines.len()));
    let mut line = lines[at].to_vec();
    match pick(8) {
        0 => drop(lines.drain(at..lines.len().min(at + 1 + pick(4)))),
        1 => lines.insert(to, lines[at]),
        2 => lines.swap(at, to),
        3 | 4 => lines.insert(to, seed[pick(seed.len())]),
        kind => {
            let digits = Vec::from_iter((0..line.len()).filter(|&at| line[at].is_ascii_digit()));
            match (kind, digits.get(pick(digits.len().max(1)))) {
                (5, Some(&digit)) => line[digit] = b'0' + pick(10) as u8,
                (6, Some(&digit)) => {
                    let is_digit = |byte: &&u8| byte.is_ascii_digit();
                    let start = digit - line[..digit].iter().rev().take_while(is_digit).count();
                    let end = digit + line[digit..].iter().take_while(is_digit).count();
                    line.splice(start..end, NUMBERS[pick(NUMBERS.len())].bytes());
                }
                _ if line.is_empty() => {}
                // Where a line's stamp or writer is.
                _ => line[pick(lines[at].len().min(8))] = pick(256) as u8,
            }
            lines[at] = &line;
        }
    }
    *bytes = lines.join(&b'\n');
}

pub(super) fn lines_of(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split(|byte| *byte == b'\n').collect()
}
