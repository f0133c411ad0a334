//! Cites a line briefly, by a pattern that a shell expands to its file.

use crate::model::harmless::Harmless;
use crate::model::order::Order;

/// The length of a citation on one screen.
pub(crate) const CITATION: usize = 52;
/// What is kept of a long folder's name, such as the end of a pod's uid.
const ENDING: usize = 6;
/// A file's own name is kept at both ends.
const FILE_ENDS: (usize, usize) = (24, 14);

/// `logs/*-plane/pods/*a938c2/etcd/0.log:48`, if the path below `folder` is longer than `most`.
pub(super) fn cite(line: &str, folder: &str, most: usize) -> String {
    let line = Harmless(line.strip_prefix(folder).unwrap_or(line)).to_string();
    let mut parts = Vec::from_iter(line.split('/').map(str::to_owned));
    let file = parts.len() - 1;
    let mut longest_first = Vec::from_iter(0..parts.len());
    // The file and its container's folder say most, so they go last.
    longest_first.order_by_key(|&index| {
        (
            index + 1 >= file && parts[index].len() <= FILE_ENDS.0 + FILE_ENDS.1,
            std::cmp::Reverse(parts[index].len()),
        )
    });
    for index in longest_first {
        if parts.join("/").chars().count() <= most {
            break;
        }
        let part = &parts[index];
        let ending = |length| &part[part.floor_char_boundary(part.len().saturating_sub(length))..];
        let short = match part
            .rfind(['-', '_'])
            .filter(|at| (4..=2 * ENDING).contains(&(part.len() - at)))
        {
            _ if index == file => {
                let place = part.rfind(':').map_or(0, |at| part.len() - at);
                format!(
                    "{}*{}",
                    &part[..part.floor_char_boundary(FILE_ENDS.0)],
                    ending(FILE_ENDS.1.max(place + ENDING))
                )
            }
            _ if index + 1 == file && part.len() <= FILE_ENDS.0 => continue,
            Some(at) => format!("*{}", &part[at..]),
            None => format!("*{}", ending(ENDING)),
        };
        if short.len() + 2 < part.len() {
            parts[index] = short;
        }
    }
    parts.join("/")
}

#[cfg(test)]
mod tests;
