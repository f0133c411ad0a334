//! Names for runs that fit the head of a column.

use std::collections::BTreeSet;

use crate::report::input_name;

/// Longer names give way to one part of the path, where that tells the runs apart.
const COMFORTABLE: usize = 24;

/// A different name for each path, without the folders that all of them share.
pub(super) fn short(paths: &[&str]) -> Vec<String> {
    let parts = |path| -> Vec<&str> {
        input_name(path)
            .split(std::path::is_separator)
            .filter(|part| !part.is_empty())
            .collect()
    };
    let paths: Vec<Vec<&str>> = paths.iter().copied().map(parts).collect();
    let is_shared = |depth: &usize| {
        paths
            .iter()
            .all(|path| path.len() > depth + 1 && path[*depth] == paths[0][*depth])
    };
    let shared = (0..paths.first().map_or(0, Vec::len))
        .take_while(is_shared)
        .count();
    let each = |name: fn(&[&str]) -> String| -> Vec<String> {
        paths.iter().map(|path| name(&path[shared..])).collect()
    };

    let whole = each(|rest| rest.join("/"));
    let first = each(|rest| rest.first().copied().unwrap_or_default().to_owned());
    let last = each(|rest| rest.last().copied().unwrap_or_default().to_owned());
    let distinct = |names: &[String]| names.iter().collect::<BTreeSet<_>>().len();
    let are_siblings = paths.iter().all(|path| path.len() == paths[0].len());
    numbered(
        if whole.iter().all(|name| name.chars().count() <= COMFORTABLE) {
            whole
        } else if are_siblings && distinct(&first) == distinct(&whole) {
            first
        } else if distinct(&last) == distinct(&whole) {
            last
        } else {
            whole
        },
    )
}

/// Tells apart the mentions of one path.
fn numbered(names: Vec<String>) -> Vec<String> {
    let mut taken = BTreeSet::new();
    let free = |name: String| {
        let mut free = name.clone();
        for number in 2.. {
            if taken.insert(free.clone()) {
                break;
            }
            free = format!("{name} ({number})");
        }
        free
    };
    names.into_iter().map(free).collect()
}

#[cfg(test)]
mod tests;
