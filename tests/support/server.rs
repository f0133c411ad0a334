//! A scripted OTLP receiver on loopback.

use std::io::{self, Read};
use std::net::SocketAddr;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Request, Response};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTracePartialSuccess, ExportTraceServiceRequest, ExportTraceServiceResponse,
};
use prost::Message;
use rustls::ServerConfig;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tonic::Code;
use tonic_types::{ErrorDetails, StatusExt};

use crate::otlp::{EXAMPLE, FlatSpan, export, flatten};

type Body = BoxBody<Bytes, std::convert::Infallible>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Grpc,
    Http,
}

pub const PROTOCOLS: [Protocol; 2] = [Protocol::Grpc, Protocol::Http];

impl Protocol {
    pub fn name(self) -> &'static str {
        match self {
            Self::Grpc => "grpc",
            Self::Http => "http/protobuf",
        }
    }

    /// The command that sends the example logs to `url`.
    pub fn export_to(self, url: &str) -> Command {
        let mut command = export(EXAMPLE);
        command.args(["--endpoint", url, "--protocol", self.name()]);
        command
    }
}

#[derive(Clone, Copy)]
pub enum Reply {
    Accept,
    Partial(i64, &'static str),
    /// The code for gRPC, the status for HTTP, and a message.
    Fail(Code, u16, &'static str),
    RetryAfter(u64),
    /// This status and a web page, whatever the protocol.
    Page(u16),
    HangUp,
    Silence,
}

#[derive(Clone)]
pub struct Received {
    pub path: String,
    pub headers: HeaderMap,
    /// The protobuf message, decompressed.
    pub body: Vec<u8>,
    pub spans: Vec<FlatSpan>,
    pub accepted: bool,
}

/// Gets the number of earlier requests, and this request's spans.
type Script = dyn Fn(usize, &[FlatSpan]) -> Reply + Send + Sync;

struct State {
    protocol: Protocol,
    script: Box<Script>,
    received: Mutex<Vec<Received>>,
}

pub struct Server {
    pub address: SocketAddr,
    pub url: String,
    state: Arc<State>,
    _stop_on_drop: oneshot::Sender<()>,
}

impl Server {
    pub fn start(
        protocol: Protocol,
        script: impl Fn(usize, &[FlatSpan]) -> Reply + Send + Sync + 'static,
    ) -> Self {
        Self::listen(protocol, Box::new(script), None)
    }

    pub fn accepting(protocol: Protocol) -> Self {
        Self::start(protocol, |_, _| Reply::Accept)
    }

    pub fn accepting_tls(protocol: Protocol, mut tls: ServerConfig) -> Self {
        let application: &[u8] = if protocol == Protocol::Grpc {
            b"h2"
        } else {
            b"http/1.1"
        };
        tls.alpn_protocols = vec![application.to_vec()];
        Self::listen(
            protocol,
            Box::new(|_, _| Reply::Accept),
            Some(Arc::new(tls)),
        )
    }

    fn listen(protocol: Protocol, script: Box<Script>, tls: Option<Arc<ServerConfig>>) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let received = Mutex::default();
        let state = Arc::new(State {
            protocol,
            script,
            received,
        });
        runtime.spawn(accept(listener, tls, state.clone()));
        let (_stop_on_drop, stopped) = oneshot::channel();
        std::thread::spawn(move || runtime.block_on(stopped));
        let url = format!("{scheme}://{address}");
        Self {
            address,
            url,
            state,
            _stop_on_drop,
        }
    }

    pub fn export(&self) -> Command {
        self.state.protocol.export_to(&self.url)
    }

    pub fn received(&self) -> Vec<Received> {
        self.state.received.lock().unwrap().clone()
    }

    /// Sorted by id.
    pub fn accepted(&self) -> Vec<FlatSpan> {
        let requests = self
            .received()
            .into_iter()
            .filter(|request| request.accepted);
        flatten(requests.flat_map(|request| decode(&request.body).resource_spans))
    }
}

async fn accept(listener: TcpListener, tls: Option<Arc<ServerConfig>>, state: Arc<State>) {
    while let Ok((stream, _)) = listener.accept().await {
        let (tls, state) = (tls.clone(), state.clone());
        tokio::spawn(async move {
            let Some(tls) = tls else {
                return serve(stream, state).await;
            };
            match tokio_rustls::TlsAcceptor::from(tls)
                .accept(stream)
                .into_fallible()
                .await
            {
                Ok(stream) => serve(stream, state).await,
                // Closing with unread bytes would reset the connection and might lose the alert.
                Err((_, mut stream)) => {
                    drop(tokio::io::copy(&mut stream, &mut tokio::io::sink()).await)
                }
            }
        });
    }
}

async fn serve(stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, state: Arc<State>) {
    let (stream, protocol) = (TokioIo::new(stream), state.protocol);
    let service = hyper::service::service_fn(move |request| answer(request, state.clone()));
    // Several tests break the connection on purpose.
    let _ = match protocol {
        Protocol::Grpc => {
            http2::Builder::new(TokioExecutor::new())
                .serve_connection(stream, service)
                .await
        }
        Protocol::Http => {
            http1::Builder::new()
                .serve_connection(stream, service)
                .await
        }
    };
}

async fn answer(request: Request<Incoming>, state: Arc<State>) -> io::Result<Response<Body>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
    let (mut message, compressed) = match state.protocol {
        Protocol::Grpc => (&body[5..], body[0] == 1),
        Protocol::Http => (&body[..], head.headers.contains_key("content-encoding")),
    };
    let mut body = Vec::new();
    match compressed {
        true => flate2::read::GzDecoder::new(message).read_to_end(&mut body)?,
        false => message.read_to_end(&mut body)?,
    };
    let spans = flatten(decode(&body).resource_spans);
    let reply = {
        let mut received = state.received.lock().unwrap();
        let reply = (state.script)(received.len(), &spans);
        received.push(Received {
            path: head.uri.path_and_query().unwrap().to_string(),
            headers: head.headers,
            body,
            spans,
            accepted: matches!(reply, Reply::Accept),
        });
        reply
    };
    let protocol = state.protocol;
    Ok(match reply {
        Reply::Accept => success(protocol, 0, ""),
        Reply::Partial(rejected, message) => success(protocol, rejected, message),
        Reply::Fail(code, status, message) => {
            failure(protocol, tonic::Status::new(code, message), status)
        }
        Reply::RetryAfter(seconds) => {
            let details = ErrorDetails::with_retry_info(Some(Duration::from_secs(seconds)));
            let status =
                tonic::Status::with_error_details(Code::ResourceExhausted, "slow down", details);
            let mut response = failure(protocol, status, 429);
            response.headers_mut().insert("retry-after", seconds.into());
            response
        }
        Reply::Page(status) => {
            let mut response = response(status, "text/html", b"<!doctype html><p>Hello".to_vec());
            response
                .headers_mut()
                .insert("location", "/login".parse().unwrap());
            response
        }
        Reply::HangUp => return Err(io::Error::other("hanging up")),
        Reply::Silence => std::future::pending().await,
    })
}

fn decode(body: &[u8]) -> ExportTraceServiceRequest {
    ExportTraceServiceRequest::decode(body).unwrap()
}

/// Like the Collector's, it has a `partial_success` even when that is empty.
fn success(protocol: Protocol, rejected_spans: i64, message: &str) -> Response<Body> {
    let error_message = message.to_owned();
    let partial_success = Some(ExportTracePartialSuccess {
        rejected_spans,
        error_message,
    });
    let message = ExportTraceServiceResponse { partial_success }.encode_to_vec();
    if protocol == Protocol::Http {
        return response(200, "application/x-protobuf", message);
    }
    let frame = [&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat();
    let mut trailers = HeaderMap::new();
    tonic::Status::ok("").add_header(&mut trailers).unwrap();
    response(200, "application/grpc", frame)
        .map(|body| body.with_trailers(async { Some(Ok(trailers)) }).boxed())
}

fn failure(protocol: Protocol, status: tonic::Status, http_status: u16) -> Response<Body> {
    if protocol == Protocol::Http {
        let message = status.message().to_owned();
        let body = tonic_types::Status {
            message,
            ..Default::default()
        };
        return response(http_status, "application/x-protobuf", body.encode_to_vec());
    }
    let mut response = response(200, "application/grpc", Vec::new());
    status.add_header(response.headers_mut()).unwrap();
    response
}

fn response(status: u16, content_type: &str, body: Vec<u8>) -> Response<Body> {
    let head = Response::builder()
        .status(status)
        .header("content-type", content_type);
    head.body(Full::from(body).boxed()).unwrap()
}
