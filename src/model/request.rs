//! What a request's URL and user agent say.

use super::finding::PlacedOperation;
use super::operation::{Node, NodeKind, Operation, OperationKind, Timing};
use super::program::Layer;
use super::time::SECOND;

const NAME_BYTES: usize = 80;

pub(crate) const STATUS: &str = "http.response.status_code";

/// The parts of `/apis/GROUP/VERSION/namespaces/NAMESPACE/RESOURCE/NAME/SUBRESOURCE`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ApiPath<'a> {
    pub group: &'a str,
    pub namespace: Option<&'a str>,
    pub resource: &'a str,
    pub name: Option<&'a str>,
    pub subresource: Option<&'a str>,
}

impl<'a> ApiPath<'a> {
    /// Whether a request for it lasts as long as its client likes.
    pub fn is_stream(self) -> bool {
        self.resource == "watch"
            || self
                .subresource
                .is_some_and(|name| names_channel(name.as_bytes()))
    }

    pub fn parse(url: &'a str) -> Option<ApiPath<'a>> {
        let mut parts = url.split('/').filter(|part| !part.is_empty());
        let group = match parts.next()? {
            "api" => "",
            "apis" => parts.next()?,
            _ => return None,
        };
        let (resource, name, subresource) = (parts.nth(1)?, parts.next(), parts.next());
        Some(match subresource {
            Some(inner) if resource == "namespaces" && !matches!(inner, "status" | "finalize") => {
                ApiPath {
                    group,
                    namespace: name,
                    resource: inner,
                    name: parts.next(),
                    subresource: parts.next(),
                }
            }
            _ => ApiPath {
                group,
                namespace: None,
                resource,
                name,
                subresource,
            },
        })
    }
}

impl Operation {
    /// The kind of object that it worked on, such as `pods`.
    pub fn resource(&self) -> Option<&str> {
        let logged = self
            .field(0, "resource")
            .map(|resource| resource.rsplit(['=']).next().unwrap_or(resource));
        logged.or_else(|| Some(ApiPath::parse(self.url()?)?.resource))
    }

    /// Whether it lasts as long as its client likes, as `kubectl logs -f` does. That is not slow.
    pub fn is_long_running(&self) -> bool {
        let is_channel = |url: &str| {
            // Parsing the path is slow, so look first for the word anywhere in it.
            url.as_bytes()
                .split(|byte| *byte == b'/')
                .any(names_channel)
                && ApiPath::parse(url)
                    .and_then(|path| path.subresource)
                    .is_some_and(|name| names_channel(name.as_bytes()))
        };
        // A stream that spent most of its time waiting to begin does count as slow.
        let is_long_wait = |(index, step): (usize, &Node)| {
            self.label(index) == "About to write a response"
                && 2 * (step.end - step.start) > self.duration()
        };
        // A `WatchList` block has `verb:WATCH`, but ends once the initial list has been sent.
        let is_watch = self.field(0, "verb") == Some("WATCH") && self.label(0) != "WatchList";
        self.kind == OperationKind::Block
            && (is_watch || self.url().is_some_and(is_channel) || self.may_be_cut_stream())
            && !self.nodes.iter().enumerate().any(is_long_wait)
    }

    /// A header that a pager cut may no longer show a stream. It is taken for one if it outlasts
    /// the apiserver's timeout of 60 s, or is a `Get` that mostly wrote its response.
    fn may_be_cut_stream(&self) -> bool {
        let mostly_writes = |(index, step): (usize, &Node)| {
            matches!(
                self.label(index),
                "Writing http response done" | "Transformed response object"
            ) && 2 * (step.end - step.start) > self.duration()
        };
        self.nodes[0].timing == Timing::Inferred
            && matches!(self.label(0), "Get" | "List")
            && (self.duration() > 61 * SECOND
                || self.label(0) == "Get" && self.nodes.iter().enumerate().any(mostly_writes))
    }

    /// The program that made the request, such as `kubelet`.
    pub fn client(&self) -> Option<&str> {
        self.field(0, "user-agent").map(program_of)
    }

    pub fn status(&self) -> Option<u16> {
        self.field(0, STATUS)?.parse().ok()
    }

    /// Whether it is a request with no block for `/readyz` or the like. Those are slow in every
    /// stall and every boot.
    pub fn is_health_check(&self) -> bool {
        self.kind.is_request() && self.url().is_some_and(is_health_check)
    }

    /// All that a block takes from another record of its request.
    pub fn take_status(&mut self, twin: &Operation) {
        self.add_fields(twin.field(0, STATUS).map(|status| (STATUS, status)));
        self.excerpts.extend_from_slice(&twin.excerpts);
        self.twins.push(twin.kind);
    }

    /// A request takes what it lacks from another record of it, and the fuller set of parts.
    pub fn take_parts(&mut self, twin: &Operation) {
        self.enrich(twin);
        self.twins.push(twin.kind);
        if twin.nodes.len() > self.nodes.len() {
            self.nodes.truncate(1);
            let whole = self.duration();
            for (index, part) in twin.nodes.iter().enumerate().skip(1) {
                let own = self.push(NodeKind::Part, twin.label(index), []);
                let end = part.end.min(whole);
                (own.start, own.end) = ((part.start - (part.end - end)).max(0), end);
                (own.parent, own.timing) = (part.parent, part.timing);
            }
        }
    }

    /// The span name, such as `List pods`. It never holds a URL or an object's name.
    pub fn title(&self) -> String {
        match self.url().and_then(|_| self.resource()) {
            Some(resource) => [self.verb(0), resource].join(" "),
            None if self.is_health_check() => [
                self.verb(0),
                self.url()
                    .unwrap_or_default()
                    .split('?')
                    .next()
                    .unwrap_or_default(),
            ]
            .join(" "),
            None => self.verb(0).to_owned(),
        }
    }

    /// The key that an etcd record read or wrote, which a transaction may give only in a step.
    pub fn etcd_key(&self) -> Option<&str> {
        self.field(0, "range_begin")
            .or_else(|| (0..self.nodes.len()).find_map(|node| self.field(node, "key")))
    }
}

/// A client or a resource as a ranking lists it.
pub(crate) fn row_name(name: &str) -> &str {
    &name[..name.floor_char_boundary(NAME_BYTES)]
}

/// Who waited: the client of a request, or else the process itself.
pub(crate) fn client_of(placed: &PlacedOperation) -> Option<&str> {
    match (placed.operation.url(), placed.process.layer()) {
        (Some(_), _) => placed.operation.client(),
        (None, Some(Layer::Api)) => Some("(internal)"),
        (None, _) => Some(&placed.process.service),
    }
}

/// The `kubelet` of `kubelet/v1.29.4 (linux/amd64)`.
pub(crate) fn program_of(user_agent: &str) -> &str {
    let end = user_agent
        .bytes()
        .position(|byte| matches!(byte, b'/' | b' '));
    &user_agent[..end.unwrap_or(user_agent.len())]
}

pub(crate) fn is_health_check(path: &str) -> bool {
    matches!(path.split('/').nth(1), Some("readyz" | "livez" | "healthz"))
}

fn names_channel(subresource: &[u8]) -> bool {
    matches!(
        subresource,
        b"log" | b"exec" | b"attach" | b"portforward" | b"proxy"
    )
}

/// Whether a block or nested trace with this name is a call to the apiserver's storage layer.
pub(crate) fn is_storage_call(verb: &str) -> bool {
    verb.ends_with(" etcd3") || verb.starts_with("cacher")
}

pub(crate) fn is_webhook_call(verb: &str) -> bool {
    matches!(
        verb,
        "Call mutating webhook" | "Call validating webhook" | "Call conversion webhook"
    )
}

#[cfg(test)]
mod tests;
