//! Retries, splitting and rejection.

use tonic::Code;

use crate::otlp::{EXAMPLE, assert_same_spans, run, spans_of};
use crate::server::{PROTOCOLS, Protocol, Reply, Server};

const UNAVAILABLE: Reply = Reply::Fail(Code::Unavailable, 503, "starting up");
const TOO_LARGE: Reply = Reply::Fail(
    Code::ResourceExhausted,
    413,
    "received message larger than max",
);

fn after(first: Reply, protocol: Protocol) -> Server {
    Server::start(
        protocol,
        move |earlier, _| if earlier == 0 { first } else { Reply::Accept },
    )
}

#[test]
fn both_protocols_send_the_same_bytes_and_the_spans_of_the_file() {
    let expected = spans_of(EXAMPLE);
    let [grpc, http] = PROTOCOLS.map(|protocol| {
        let server = Server::accepting(protocol);
        let run = run(&mut server.export()).succeeded();
        assert!(!run.stderr.contains("retrying"), "{}", run.stderr);
        assert_same_spans(&server.accepted(), &expected);
        Vec::from_iter(server.received().into_iter().map(|request| request.body))
    });
    assert!(grpc.iter().all(|body| body.len() < 1024 * 1024));
    let same_batches = grpc.iter().zip(&http).filter(|(grpc, http)| grpc == http);
    assert_eq!(same_batches.count(), grpc.len());
}

#[test]
fn a_passing_failure_is_retried_with_the_same_request() {
    let expected = spans_of(EXAMPLE);
    for protocol in PROTOCOLS {
        for failure in [
            UNAVAILABLE,
            Reply::RetryAfter(0),
            Reply::Page(503),
            Reply::HangUp,
        ] {
            let server = after(failure, protocol);
            run(server.export().args(["--retry-for", "10m"]))
                .succeeded()
                .saying("retrying for up to 600s");
            let received = server.received();
            assert!(received[0].body == received[1].body);
            assert_same_spans(&server.accepted(), &expected);
        }
    }
}

#[test]
fn retries_end_at_the_limit() {
    for protocol in PROTOCOLS {
        let server = Server::start(protocol, |_, _| UNAVAILABLE);
        run(server.export().args(["--retry-for", "500ms"]))
            .failed()
            .saying("retry limit of 500ms")
            .saying("starting up");
    }
}

#[test]
fn a_requested_delay_beyond_the_limit_is_not_cut_short() {
    for protocol in PROTOCOLS {
        let server = after(Reply::RetryAfter(120), protocol);
        run(&mut server.export())
            .failed()
            .saying("retry limit of 60s")
            .saying("asks to wait 120s");
        assert_eq!(server.received().len(), 1);
    }
}

#[test]
fn a_request_that_is_too_large_is_split_until_it_fits() {
    let expected = spans_of(EXAMPLE);
    for protocol in PROTOCOLS {
        let server = Server::start(protocol, |_, spans| match spans.len() {
            ..=10 => Reply::Accept,
            _ => TOO_LARGE,
        });
        run(&mut server.export()).succeeded();
        assert!(server.received().iter().any(|request| !request.accepted));
        assert_same_spans(&server.accepted(), &expected);
    }
}

#[test]
fn only_the_span_that_never_fits_is_rejected() {
    let expected = spans_of(EXAMPLE);
    for protocol in PROTOCOLS {
        let giant = expected[0].clone();
        let server = Server::start(protocol, move |_, spans| match spans.contains(&giant) {
            true => TOO_LARGE,
            false => Reply::Accept,
        });
        run(&mut server.export()).failed().saying("larger than max");
        assert_same_spans(&server.accepted(), &expected[1..]);
    }
}

#[test]
fn a_rejection_is_shown_and_not_retried_and_the_rest_is_sent() {
    let total = spans_of(EXAMPLE).len();
    for protocol in PROTOCOLS {
        for rejection in [
            Reply::Partial(1, "span is\n\x1b[2Jtoo old"),
            Reply::Fail(Code::InvalidArgument, 400, "span is\n\x1b[2Jtoo old"),
        ] {
            let server = after(rejection, protocol);
            let run = run(&mut server.export())
                .failed()
                .saying("span is [2Jtoo old");
            assert!(!run.stderr.contains('\x1b'));
            let sent = server
                .received()
                .into_iter()
                .map(|request| request.spans.len());
            assert_eq!(sent.sum::<usize>(), total);
        }
    }
}

#[test]
fn a_warning_without_a_rejection_is_shown_and_is_no_failure() {
    for protocol in PROTOCOLS {
        let server = after(Reply::Partial(0, "quota nearly used"), protocol);
        run(&mut server.export())
            .succeeded()
            .saying("quota nearly used");
    }
}

#[test]
fn an_answer_is_read_up_to_4_mib_and_a_larger_one_is_no_acknowledgement() {
    let total = spans_of(EXAMPLE).len();
    let words: &str = "late ".repeat(1 << 20).leak();
    for protocol in PROTOCOLS {
        let server = after(Reply::Partial(1, &words[..4_000_000]), protocol);
        let counts = format!("{} accepted, 1 rejected, 0 not sent", total - 1);
        run(&mut server.export()).failed().saying(&counts);

        let server = after(Reply::Partial(1, words), protocol);
        let run = run(&mut server.export()).failed().saying("over 4 MiB");
        let first = server.received()[0].spans.len();
        run.saying(&format!("{} accepted, {first} rejected", total - first));
    }
}

#[test]
fn a_request_that_keeps_timing_out_is_halved() {
    let expected = spans_of(EXAMPLE);
    for protocol in PROTOCOLS {
        let whole = Server::accepting(protocol);
        run(&mut whole.export()).succeeded();
        let sizes = whole
            .received()
            .into_iter()
            .map(|request| request.spans.len());
        let largest = sizes.max().unwrap();
        let server = Server::start(protocol, move |_, spans| match spans.len() < largest {
            true => Reply::Accept,
            false => Reply::Silence,
        });
        let mut export = server.export();
        export.env("OTEL_EXPORTER_OTLP_TIMEOUT", "300");
        run(export.args(["--retry-for", "3m"])).succeeded();
        // On a busy machine, an accepted request may time out too.
        let mut accepted = server.accepted();
        accepted.dedup();
        assert_same_spans(&accepted, &expected);
    }
}

#[test]
fn a_fault_of_the_server_is_retried_only_where_retries_have_no_limit() {
    let expected = spans_of(EXAMPLE);
    for protocol in PROTOCOLS {
        for fault in [Reply::Fail(Code::Internal, 500, "oops"), Reply::Page(408)] {
            let server = after(fault, protocol);
            run(&mut server.export()).failed();
            assert!(server.received()[0].body != server.received()[1].body);

            let server = after(fault, protocol);
            run(server.export().args(["--retry-for", "forever"])).succeeded();
            assert_same_spans(&server.accepted(), &expected);
        }
    }
}
