//! The summary and the slowest requests as one HTML file that makes no request of its own.
//!
//! Everything but the timeline is plain markup. Log text reaches the page only through the
//! template's escaping and the script's `textContent`, and the policy admits no other code.

mod activity;
mod addons;
mod article;
mod chart;
mod citation;
mod headline;
mod longest;
mod marks;
mod pods;
mod request;
mod requests;
mod row;
mod sentences;
mod stall;
mod startup;
mod tables;
mod timeline;
mod waterfall;
mod words;

use askama::Template;
use base64::Engine;
use sha2::{Digest, Sha256};

pub(crate) use article::Article as Cluster;
pub(crate) use requests::Requests;

const STYLE: &str = include_str!("page.css");
const SCRIPT: [&str; 12] = [
    include_str!("script/parts.js"),
    include_str!("script/address.js"),
    include_str!("script/items.js"),
    include_str!("script/search.js"),
    include_str!("script/lanes.js"),
    include_str!("script/viewport.js"),
    include_str!("script/detail.js"),
    include_str!("script/tables.js"),
    include_str!("script/list.js"),
    include_str!("script/explorer.js"),
    include_str!("script/keys.js"),
    include_str!("script/start.js"),
];

#[derive(Template)]
#[template(path = "page.html", config = "src/report/html/askama.toml")]
struct Page<'a> {
    articles: &'a [Cluster],
    /// Runs that gave no record.
    unread: &'a [String],
    style: Inline,
    script: Inline,
}

/// Code in the page, with the hash by which the Content-Security-Policy admits it.
struct Inline {
    text: String,
    hash: String,
}

impl Inline {
    fn new(source: &str) -> Inline {
        // A browser hashes the text after it has normalised line ends, which a checkout may change.
        let text = source.replace('\r', "");
        let hash = base64::engine::general_purpose::STANDARD.encode(Sha256::digest(&text));
        Inline { text, hash }
    }
}

pub(crate) fn page(clusters: &[Cluster], unread: &[String]) -> askama::Result<String> {
    let page = Page {
        articles: clusters,
        unread,
        style: Inline::new(STYLE),
        script: Inline::new(&SCRIPT.join("\n")),
    };
    page.render()
}
