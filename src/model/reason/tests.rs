use super::{NetworkError, innermost};

#[test]
fn a_network_error_gives_its_target_and_its_failure() {
    for (line, parts) in [
        (
            "Get x: dial tcp 192.0.2.1:2379: connect: connection refused",
            "dial 192.0.2.1 2379 connection refused",
        ),
        (
            "dial tcp [::1]:6443: i/o timeout",
            "dial [::1] 6443 i/o timeout",
        ),
        (
            "dial tcp: lookup api.example on 192.0.2.53:53: no such host",
            "lookup api.example  no such host",
        ),
        (
            "read tcp 192.0.2.1:4711->192.0.2.2:443: read: connection reset by peer",
            "read 192.0.2.2 443 connection reset",
        ),
    ] {
        let NetworkError {
            call,
            host,
            port,
            failure,
        } = NetworkError::of(line).unwrap();
        assert_eq!([call, host, port, failure].join(" "), parts);
    }
    assert_eq!(NetworkError::of("read /etc/hosts: permission denied"), None);
}

#[test]
fn each_format_gives_its_reason() {
    let reason = "open /var/a: permission denied";
    for line in [
        r#"E0302 10:00:00.000000 1 a.go:1] "Sync failed" err="mounting: REASON" pod="b: c""#,
        r#"E0302 10:00:00.000000 1 a.go:1] mounting: REASON"#,
        r#"time="2026-03-02T10:00:00Z" level=error msg="mounting: REASON""#,
        r#"{"level":"warn","msg":"failed: twice","error":"a \"b\": REASON"}"#,
        "REASON",
    ] {
        assert_eq!(innermost(&line.replace("REASON", reason)), reason, "{line}");
    }
}
