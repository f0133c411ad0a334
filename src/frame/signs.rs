//! One search for everything but a record that can change how a line is read. Few lines have any.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{anchor, audit, response};

/// False only if the text has no CRI tag, no audit event, no quoted response and none of etcd's
/// text records.
pub(super) fn any(text: &[u8]) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
        let signs = [
            anchor::CRI_SIGN,
            anchor::ETCD_SIGN,
            audit::SIGNS,
            audit::LEGACY_TAG,
            response::LABEL,
        ];
        Regex::new(&format!("(?-u){}", signs.join("|"))).expect("a valid pattern")
    });
    SIGNS.is_match(text)
}
