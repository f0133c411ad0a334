//! The etcd keys that a block shows it worked on.

use super::keys::KeyTail;
use crate::model::finding::{PlacedOperation, top_of};
use crate::model::operation::{Operation, OperationKind};
use crate::model::request::{ApiPath, is_storage_call, is_webhook_call};

/// A key that a block worked on.
pub(super) struct Call<'a> {
    pub block: usize,
    pub key: KeyTail<'a>,
    /// The block names only the collection, as a create does, and a record names an object in it.
    pub is_collection: bool,
}

pub(super) fn calls_of(operations: &[PlacedOperation], block: usize) -> Vec<Call<'_>> {
    let operation = &operations[block].operation;
    let is_drawn_request = operation.kind.is_request() && operations[block].is_top();
    if !(operation.kind == OperationKind::Block || is_drawn_request)
        || is_webhook_call(operation.verb(0))
    {
        return Vec::new();
    }
    let storage = (0..operation.nodes.len()).filter(|&node| is_storage_call(operation.verb(node)));
    let mut keys: Vec<_> = storage
        .filter_map(|node| operation.field(node, "key"))
        .map(|key| (KeyTail::logged(key), false))
        .collect();
    let request = &operations[top_of(operations, block)].operation;
    if let Some(mut path) = request.url().and_then(ApiPath::parse) {
        let verb = request.verb(0);
        let audited_name = request.field(0, "name").filter(|_| is_drawn_request);
        path.name = path.name.or(audited_name).or_else(|| refused_name(request));
        match (path.name, verb) {
            (None, "Create") if keys.is_empty() => keys.push((KeyTail::of_path(&path), true)),
            (None, "Create") => {}
            (None, "Delete") => keys.extend(
                [false, true].map(|is_collection| (KeyTail::of_path(&path), is_collection)),
            ),
            _ => keys.push((KeyTail::of_path(&path), false)),
        }
    }
    keys.dedup();
    keys.into_iter()
        .map(|(key, is_collection)| Call {
            block,
            key,
            is_collection,
        })
        .collect()
}

/// The object that a create was refused for: `pods "web" already exists`.
pub(super) fn refused_name(request: &Operation) -> Option<&str> {
    let error = (1..request.nodes.len())
        .find_map(|node| request.error(node)?.strip_suffix("\" already exists"))?;
    error.rsplit('"').next()
}
