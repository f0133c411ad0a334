//! Secrets that show what they are by their own shape.

use std::ops::Range;

use super::scan::{Scan, bare_end};

/// `-----BEGIN`
pub(super) const SHORTEST: usize = 10;
/// No vendor's token is shorter.
const LONG: usize = 20;

/// How the tokens of OpenShift, EKS, Vault, AWS, Google, GitHub, GitLab, Slack, Tailscale, Docker
/// Hub and age begin.
#[rustfmt::skip]
const PREFIXES: [&str; 18] = [
    "sha256~", "k8s-aws-v1.", "hvs.", "hvb.", "AKIA", "ASIA", "ya29.", "AIza", "ghp_", "gho_", "ghs_",
    "github_pat_", "glpat-", "xoxb-", "xoxp-", "tskey-", "dckr_pat_", "AGE-SECRET-KEY-",
];

/// `{"v":"` in base64. It begins a list's `continue`, which is only a place in that list.
const CONTINUE: &str = "eyJ2Ijoi";

/// Hides the word if it is a token, and returns where that ends.
#[inline]
pub(super) fn token(scan: &mut Scan<'_>, word: Range<usize>) -> Option<usize> {
    let (text, name) = (scan.text, scan.text[word.clone()].trim_end_matches('.'));
    if name.ends_with("-----BEGIN") {
        let start = word.end - "-----BEGIN".len();
        scan.hide(start..pem_end(text, word.end));
        return Some(pem_end(text, word.end));
    } else if name.len() < LONG || name.starts_with(CONTINUE) {
        return None;
    }
    let end = word.start + name.len();
    let range = if name.starts_with("K10") && text[end..].starts_with("::") {
        // k3s and RKE2: `K10<hash of the CA>::server:<password>`
        word.start..bare_end(text, end)
    } else if name.starts_with("eyJ") && name.contains('.')
        || is_bootstrap_token(name)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    {
        word.start..end
    } else if name.starts_with("eyJ") || is_random(name) {
        // The other two characters of base64 split it into several words.
        let is_base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '_' | '-');
        let front = text[..word.start].trim_end_matches(is_base64);
        let is_apart = front.ends_with(['.', ':']);
        let start = if is_apart { word.start } else { front.len() };
        let rest = text[end..].trim_start_matches(is_base64);
        start..text.len() - rest.trim_start_matches('=').len()
    } else {
        return None;
    };
    Some(scan.hide_value(range))
}

/// After `-----END RSA PRIVATE KEY-----`, or at the end of a text that lacks it.
fn pem_end(text: &str, from: usize) -> usize {
    let after = |from: usize, mark: &str| Some(from + text[from..].find(mark)? + mark.len());
    let end = after(from, "-----END").and_then(|label| after(label, "-----"));
    end.unwrap_or(text.len())
}

/// `abcdef.0123456789abcdef`
fn is_bootstrap_token(word: &str) -> bool {
    if word.len() != 23 || word.as_bytes()[6] != b'.' {
        return false;
    }
    let characters = || word[..6].bytes().chain(word[7..].bytes());
    // An Event is named after its object and its time in hex: `master.17a8b3c4d5e6f7a8`.
    let is_event =
        u64::from_str_radix(&word[7..], 16).is_ok_and(|time| (0x13..0x20).contains(&(time >> 56)));
    let is_go_name = characters().any(|byte| byte.is_ascii_uppercase())
        && !characters().any(|byte| byte.is_ascii_digit());
    characters().all(|byte| byte.is_ascii_alphanumeric()) && !is_event && !is_go_name
}

/// Whether a long stretch of it mixes capitals, small letters and digits as only a key does.
/// Kubernetes' names and hashes have no capitals, and Go's `PriorityLevelConfiguration` has few.
/// Rancher's keys have none either, but are longer than any name's hash, and not in hex.
fn is_random(word: &str) -> bool {
    let mut stretches = word
        .as_bytes()
        .split(|byte| matches!(byte, b'.' | b'-' | b'_'))
        .filter(|it| it.len() >= LONG);
    stretches.any(|stretch| {
        let count = |is: fn(&u8) -> bool| stretch.iter().copied().filter(is).count();
        let (small, capitals) = (count(u8::is_ascii_lowercase), count(u8::is_ascii_uppercase));
        let (length, digits) = (stretch.len(), count(u8::is_ascii_digit));
        let is_mixed = 6 * small.min(capitals) >= length
            && 100 * small <= length * if digits > 0 { 65 } else { 55 };
        let is_hex = 4 * count(u8::is_ascii_hexdigit) > 3 * length;
        is_mixed || length >= 2 * LONG && digits >= 4 && !is_hex
    })
}
