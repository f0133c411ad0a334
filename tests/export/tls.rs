//! TLS and mutual TLS.

use std::process::Command;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};

use crate::certificates::{Authority, Identity};
use crate::otlp::{EXAMPLE, assert_same_spans, run, spans_of};
use crate::server::{PROTOCOLS, Protocol, Server};

const LOOPBACK: &str = "127.0.0.1";

#[expect(deprecated, reason = "ring is the only provider that is built")]
fn server(protocol: Protocol, identity: &Identity, clients: Option<&Authority>) -> Server {
    let verifier = clients.map_or_else(WebPkiClientVerifier::no_client_auth, |authority| {
        let mut roots = RootCertStore::empty();
        roots
            .add(CertificateDer::from_pem_file(&authority.certificate).unwrap())
            .unwrap();
        WebPkiClientVerifier::builder(Arc::new(roots))
            .build()
            .unwrap()
    });
    let chain = vec![CertificateDer::from_pem_file(&identity.certificate).unwrap()];
    let key = PrivateKeyDer::from_pem_file(&identity.key).unwrap();
    let config = ServerConfig::builder().with_client_cert_verifier(verifier);
    Server::accepting_tls(protocol, config.with_single_cert(chain, key).unwrap())
}

fn trusting(authority: &Authority, mut command: Command) -> Command {
    command.arg("--certificate").arg(&authority.certificate);
    command
}

fn presenting(identity: &Identity, mut command: Command) -> Command {
    command
        .arg("--client-certificate")
        .arg(&identity.certificate);
    command.arg("--client-key").arg(&identity.key);
    command
}

#[test]
fn mutual_tls_works_from_variables() {
    let authority = Authority::new("ours");
    let (identity, client) = (authority.issue(LOOPBACK), authority.issue("client"));
    for protocol in PROTOCOLS {
        let server = server(protocol, &identity, Some(&authority));
        run(server.export().envs([
            ("OTEL_EXPORTER_OTLP_CERTIFICATE", &authority.certificate),
            ("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE", &client.certificate),
            ("OTEL_EXPORTER_OTLP_TRACES_CLIENT_KEY", &client.key),
        ]))
        .succeeded();
        assert_same_spans(&server.accepted(), &spans_of(EXAMPLE));
    }
}

#[test]
fn the_system_roots_are_the_default_and_plain_http_needs_none() {
    let authority = Authority::new("ours");
    let identity = authority.issue(LOOPBACK);
    let no_roots = tempfile::NamedTempFile::new().unwrap();
    for protocol in PROTOCOLS {
        let server = server(protocol, &identity, None);
        run(server.export().env("SSL_CERT_FILE", &authority.certificate)).succeeded();
        let rootless = run(server.export().env("SSL_CERT_FILE", no_roots.path()));
        assert_eq!(rootless.saying("no trusted certificates").code, Some(2));

        let plain = Server::accepting(protocol);
        run(plain.export().env("SSL_CERT_FILE", no_roots.path())).succeeded();
    }
}

#[test]
fn a_bad_server_certificate_is_explained() {
    let (ours, other) = (Authority::new("ours"), Authority::new("other"));
    for (identity, cause) in [
        (
            other.issue(LOOPBACK),
            "not trusted; give its CA with --certificate",
        ),
        (
            ours.issue("elsewhere.test"),
            "not valid for name \"127.0.0.1\"",
        ),
        (ours.issue_until(LOOPBACK, 2001), "expired"),
    ] {
        for protocol in PROTOCOLS {
            let server = server(protocol, &identity, None);
            let run = run(&mut trusting(&ours, server.export()))
                .failed()
                .saying(cause);
            assert!(!run.stderr.contains("retrying") && server.received().is_empty());
        }
    }
}

#[test]
fn a_missing_or_foreign_client_certificate_is_explained() {
    let (ours, other) = (Authority::new("ours"), Authority::new("other"));
    let (identity, stranger) = (ours.issue(LOOPBACK), other.issue("client"));
    for protocol in PROTOCOLS {
        let server = server(protocol, &identity, Some(&ours));
        run(&mut trusting(&ours, server.export()))
            .failed()
            .saying("requires a client certificate");
        run(&mut presenting(&stranger, trusting(&ours, server.export())))
            .failed()
            .saying("refused the client certificate");
    }
}

#[test]
fn a_key_of_another_certificate_is_a_usage_error() {
    let authority = Authority::new("ours");
    let server = server(Protocol::Grpc, &authority.issue(LOOPBACK), None);
    let mismatched = Identity {
        key: authority.issue("another").key,
        ..authority.issue("client")
    };
    let run = run(&mut presenting(
        &mismatched,
        trusting(&authority, server.export()),
    ));
    assert_eq!(run.saying("is not a key for").code, Some(2));
}

#[test]
fn the_wrong_scheme_is_explained() {
    let authority = Authority::new("ours");
    let identity = authority.issue(LOOPBACK);
    for protocol in PROTOCOLS {
        let plain = Server::accepting(protocol);
        let command = protocol.export_to(&format!("https://{}", plain.address));
        run(trusting(&authority, command).args(["--retry-for", "0"]))
            .failed()
            .saying("TLS");

        let secure = server(protocol, &identity, None);
        let mut command = protocol.export_to(&format!("http://{}", secure.address));
        run(command.args(["--retry-for", "0"]))
            .failed()
            .saying("TLS");
    }
}
