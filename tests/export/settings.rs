//! Flags and variables, as the server sees them.

use crate::otlp::{EXAMPLE, assert_same_spans, export, run, spans_of};
use crate::server::{PROTOCOLS, Protocol, Server};

fn encoding(server: &Server) -> Option<String> {
    let headers = server.received().remove(0).headers;
    let encoding = headers
        .get("grpc-encoding")
        .or(headers.get("content-encoding"))?;
    Some(encoding.to_str().unwrap().to_owned())
}

#[test]
fn variables_alone_configure_an_export() {
    let expected = spans_of(EXAMPLE);
    for protocol in PROTOCOLS {
        let server = Server::accepting(protocol);
        run(export(EXAMPLE).envs([
            ("OTEL_EXPORTER_OTLP_ENDPOINT", &*server.address.to_string()),
            ("OTEL_EXPORTER_OTLP_INSECURE", "true"),
            ("OTEL_EXPORTER_OTLP_PROTOCOL", protocol.name()),
            ("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip"),
            ("OTEL_EXPORTER_OTLP_HEADERS", "general=unused"),
            (
                "OTEL_EXPORTER_OTLP_TRACES_HEADERS",
                "tenant=a%20b%2520, key=c=",
            ),
        ]))
        .succeeded();
        assert_same_spans(&server.accepted(), &expected);
        assert_eq!(encoding(&server).as_deref(), Some("gzip"));
        let headers = server.received().remove(0).headers;
        assert_eq!(headers["tenant"], "a b%20");
        assert_eq!(headers["key"], "c=");
        assert!(!headers.contains_key("general"));
        assert!(
            headers["user-agent"]
                .as_bytes()
                .starts_with(b"kube-retrace/")
        );
    }
}

#[test]
fn flags_override_variables() {
    for protocol in PROTOCOLS {
        let (server, unused) = (Server::accepting(protocol), Server::accepting(protocol));
        let mut command = server.export();
        command
            .args(["--compression", "none", "--header", "tenant=flag"])
            .envs([
                ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", &*unused.url),
                ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/json"),
                ("OTEL_EXPORTER_OTLP_TRACES_COMPRESSION", "gzip"),
                ("OTEL_EXPORTER_OTLP_TRACES_HEADERS", "tenant=variable"),
            ]);
        run(&mut command).succeeded();
        assert!(unused.received().is_empty());
        assert_eq!(encoding(&server), None);
        let headers = server.received().remove(0).headers;
        assert_eq!(Vec::from_iter(headers.get_all("tenant")), ["flag"]);
    }
}

#[test]
fn secrets_in_the_url_are_sent_but_not_shown() {
    let server = Server::accepting(Protocol::Http);
    let url = format!("http://me:hunter2@{}/otlp?key=hunter2", server.address);
    let run = run(&mut Protocol::Http.export_to(&url)).succeeded();
    let request = server.received().remove(0);
    assert_eq!(request.path, "/otlp/v1/traces?key=hunter2");
    assert_eq!(request.headers["authorization"], "Basic bWU6aHVudGVyMg==");
    assert!(!(run.stdout + &run.stderr).contains("hunter2"));
}

#[test]
fn a_bad_variable_is_a_usage_error() {
    let server = Server::accepting(Protocol::Http);
    let run = run(server.export().env("OTEL_EXPORTER_OTLP_TIMEOUT", "soon"));
    assert_eq!(run.saying("OTEL_EXPORTER_OTLP_TIMEOUT").code, Some(2));
    assert!(server.received().is_empty());
}

fn resource_with(variables: &[(&str, &str)]) -> (String, String) {
    let mut command = export(EXAMPLE);
    let run = run(command
        .args(["--output", "-"])
        .envs(variables.iter().copied()))
    .succeeded();
    let (resource, _) = run.stdout.split_once("scopeSpans").unwrap();
    (resource.to_owned(), run.stderr)
}

#[test]
fn resource_attributes_are_percent_decoded() {
    let (resource, _) = resource_with(&[(
        "OTEL_RESOURCE_ATTRIBUTES",
        "a%3Db=0, a%3Db = prod%20eu%2C1+%C3%A9,",
    )]);
    let attribute = r#"{"key":"a=b","value":{"stringValue":"prod eu,1+é"}}"#;
    assert!(resource.contains(attribute), "{resource}");
}

#[test]
fn malformed_resource_attributes_are_left_out_whole_with_a_warning() {
    let (plain, _) = resource_with(&[]);
    for value in ["a=1,broken,b=2", "a=1,=2", "a=1,b=%FF"] {
        let (resource, messages) = resource_with(&[("OTEL_RESOURCE_ATTRIBUTES", value)]);
        assert_eq!(resource, plain);
        let warning = "warning: OTEL_RESOURCE_ATTRIBUTES is ignored: entry 2";
        assert!(messages.contains(warning), "{messages}");
    }
}

#[test]
fn variables_about_the_sdk_of_this_process_change_nothing() {
    let variables = [
        ("OTEL_SERVICE_NAME", "job"),
        ("OTEL_RESOURCE_ATTRIBUTES", "service.name=job"),
        ("OTEL_SDK_DISABLED", "true"),
        ("OTEL_TRACES_EXPORTER", "none"),
    ];
    let server = Server::accepting(Protocol::Http);
    run(server.export().envs(variables)).succeeded();
    assert_same_spans(&server.accepted(), &spans_of(EXAMPLE));
}
