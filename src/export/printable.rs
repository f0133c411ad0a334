//! Makes a server's words fit for a terminal or a log.

use super::destination::Network;
use crate::model::harmless::acts_on_display;

const MAX_BYTES: usize = 500;

/// Shorter values are not credentials, and hiding them would garble ordinary words.
const MIN_SECRET_BYTES: usize = 6;

#[derive(Default)]
pub(super) struct Printable {
    secrets: Vec<String>,
}

impl Printable {
    /// A server may quote the token that it refuses, with or without its `Bearer` prefix.
    pub(super) fn hiding_secrets_of(network: &Network) -> Self {
        let header_values = (network.headers.values())
            .filter_map(|value| value.to_str().ok()?.split_whitespace().last())
            .map(str::to_owned);
        let query_values = (network.url.query_pairs()).map(|(_, value)| value.into_owned());
        let secrets = header_values
            .chain(query_values)
            .filter(|secret| secret.len() >= MIN_SECRET_BYTES)
            .collect();
        Self { secrets }
    }

    /// One line of bounded length, with no secret and no control character.
    pub(super) fn text(&self, untrusted: &str) -> String {
        let mut text = untrusted.to_owned();
        for secret in &self.secrets {
            text = text.replace(secret, "<hidden>");
        }
        if text.len() > MAX_BYTES {
            text.truncate(text.floor_char_boundary(MAX_BYTES));
            text.push('…');
        }
        let words =
            text.split(|character: char| character.is_whitespace() || acts_on_display(character));
        words
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    }
}

#[cfg(test)]
mod tests;
