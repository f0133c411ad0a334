//! A stall as the page has it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::words;
use crate::model::finding::{self, Joined, PlacedOperation};
use crate::model::operation::Side;
use crate::model::order::Order;
use crate::model::time::Nanos;
use crate::summary::proto::LoadBefore;
use crate::summary::ranking::{client_of, row_name};
use crate::summary::units::count;

const CLIENTS: usize = 3;

pub(super) struct Stall {
    /// The operations that it caught carry this number.
    pub number: u64,
    pub start: Nanos,
    pub length: Nanos,
    /// `6 operations: kubelet (3), etcd-backup (1), kubectl (1) and 1 more client`
    pub caught: String,
    /// That of its slowest operation.
    pub line: String,
}

impl Stall {
    pub fn new(
        number: u64,
        stall: &finding::Stall,
        operations: &[PlacedOperation],
        joined: &Joined,
    ) -> Stall {
        let members = || stall.members.iter().map(|&member| &operations[member]);
        let (etcd, blocks): (Vec<usize>, Vec<usize>) = stall
            .members
            .iter()
            .flat_map(|&member| joined.under(member).chain([member]))
            .partition(|&index| operations[index].operation.kind.side() == Side::Etcd);
        let requests = members().filter(|placed| {
            placed.operation.kind.side() == Side::Kubernetes && !placed.operation.is_health_check()
        });
        let slowest = members().max_by_key(|placed| {
            (
                !placed.operation.is_health_check(),
                placed.operation.duration(),
            )
        });
        let before = (stall.load_before.as_ref().map(LoadBefore::from))
            .map(|load| format!(". Before it, {}.", words::value(&load.clause())));
        Stall {
            number,
            start: stall.start,
            length: stall.end - stall.start,
            caught: match blocks.len() as u64 {
                0 => count(etcd.len() as u64, "etcd operation"),
                blocks => count(blocks, "operation") + &clients(requests),
            } + &before.unwrap_or_default(),
            line: slowest.map_or(String::new(), |placed| placed.position.to_string()),
        }
    }
}

fn clients<'a>(requests: impl Iterator<Item = &'a PlacedOperation>) -> String {
    let mut counts: BTreeMap<&str, (u64, Nanos)> = BTreeMap::new();
    for placed in requests {
        if let Some(client) = client_of(placed) {
            let (number, longest) = counts.entry(row_name(client)).or_default();
            (*number, *longest) = (*number + 1, placed.operation.duration().max(*longest));
        }
    }
    let mut rows = Vec::from_iter(counts);
    rows.order_by_key(|(_, counted)| Reverse(*counted));
    let named = rows.iter().take(CLIENTS);
    let named: Vec<String> = named
        .map(|(client, (number, _))| format!("{} ({number})", words::name(client)))
        .collect();
    match (named.join(", "), rows.len() - named.len()) {
        (named, _) if named.is_empty() => named,
        (named, 0) => format!(": {named}"),
        (named, more) => format!(": {named} and {}", count(more as u64, "more client")),
    }
}
