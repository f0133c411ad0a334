//! Names the cause of a request that got no OTLP answer.

use std::error::Error;
use std::iter;

use super::SendResult;
use crate::export::destination::Protocol;

/// Reads the errors' text, because HTTP/2 passes on an I/O or TLS error only as a string.
pub(super) fn diagnose(error: &(dyn Error + 'static), protocol: Protocol) -> SendResult {
    let chain = chain(error);
    let says = |phrases: &[&str]| {
        (chain.iter()).any(|text| phrases.iter().any(|phrase| text.contains(phrase)))
    };
    let detail = root_cause(error);
    let misconfigured = |advice: &str| SendResult::Misconfigured(format!("{advice} ({detail})"));
    let unreachable = |advice: &str| SendResult::Unreachable(format!("{advice} ({detail})"));
    let other_protocol = other_protocol(protocol);

    if says(&["Connection refused", "actively refused"]) {
        SendResult::Unreachable("connection refused: nothing is listening there".to_owned())
    } else if says(&["dns error"]) {
        unreachable("the host name does not resolve")
    } else if says(&["tcp connect error"]) {
        unreachable("the host cannot be reached")
    } else if says(&["UnknownIssuer", "BadSignature"]) {
        misconfigured("the server's certificate is not trusted; give its CA with --certificate")
    } else if says(&["invalid peer certificate"]) {
        misconfigured("the server's certificate is not valid")
    } else if says(&["CertificateRequired"]) {
        misconfigured(
            "the server requires a client certificate; give --client-certificate and --client-key",
        )
    } else if says(&[
        "alert: BadCertificate",
        "alert: UnknownCA",
        "alert: Certificate",
        "alert: DecryptError",
    ]) {
        misconfigured("the server refused the client certificate, or needs one")
    } else if says(&["received corrupt message"]) {
        misconfigured("the server does not speak TLS; try http:// instead of https://")
    } else if says(&["NoApplicationProtocol", "HTTP/2 was not negotiated"]) {
        misconfigured(&format!(
            "the server does not speak gRPC; try {other_protocol}"
        ))
    } else if says(&["received fatal alert", "peer is incompatible"]) {
        misconfigured("the TLS handshake failed")
    } else if says(&["invalid HTTP", "frame with invalid size"]) {
        misconfigured(&format!(
            "the server speaks another protocol; try {other_protocol}, or https:// if it uses TLS"
        ))
    } else {
        // A server of the wrong kind often just hangs up, which looks the same as a restart.
        unreachable(&format!(
            "the connection was closed without an answer; if this persists, try {other_protocol}, \
             or check whether the server expects TLS or a client certificate"
        ))
    }
}

pub(super) fn other_protocol(protocol: Protocol) -> &'static str {
    match protocol {
        Protocol::Grpc => "--protocol http/protobuf or the gRPC port (usually 4317)",
        Protocol::Http => "--protocol grpc or the OTLP/HTTP port (usually 4318)",
    }
}

/// The outer errors of these clients say little more than "transport error".
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    chain(error).pop().unwrap_or_default()
}

fn chain(error: &(dyn Error + 'static)) -> Vec<String> {
    iter::successors(Some(error), |&error| error.source())
        .map(ToString::to_string)
        .collect()
}
