//! Has opentelemetry-otlp encode the spans of an HTTP export, once.
//!
//! Its exporter reports any failure as a string and a partial rejection as success, and would
//! encode again for each retry. So its client here only takes the body, whose spans are then sent,
//! resent and split as they are.

use std::sync::mpsc;

use async_trait::async_trait;
use bytes::Bytes;
use opentelemetry_http::{HttpClient, HttpError};
use opentelemetry_otlp::{Protocol, RetryPolicy, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::trace::{SpanData, SpanExporter};

use crate::export::encode::protobuf::Request;

pub(super) struct OtlpEncoder {
    exporter: opentelemetry_otlp::SpanExporter,
    bodies: mpsc::Receiver<Bytes>,
}

impl OtlpEncoder {
    pub fn new() -> Result<Self, String> {
        let (sender, bodies) = mpsc::channel();
        let exporter = opentelemetry_otlp::SpanExporter::builder()
            .with_http()
            .with_protocol(Protocol::HttpBinary)
            // Never called. Without it, a bad variable would fail the build where a flag overrides it.
            .with_endpoint("http://localhost")
            .with_retry_policy(RetryPolicy::disabled())
            .with_http_client(BodyTaker(sender))
            .build()
            .map_err(|error| error.to_string())?;
        Ok(Self { exporter, bodies })
    }

    /// Each span's part of the one buffer that they were encoded into.
    pub async fn encode(&mut self, spans: Vec<SpanData>) -> Result<Vec<Bytes>, HttpError> {
        self.exporter.export(spans).await?;
        Ok(Request::spans_in(self.bodies.try_recv()?)?)
    }
}

#[derive(Debug)]
struct BodyTaker(mpsc::Sender<Bytes>);

#[async_trait]
impl HttpClient for BodyTaker {
    async fn send_bytes(
        &self,
        request: http::Request<Bytes>,
    ) -> Result<http::Response<Bytes>, HttpError> {
        self.0.send(request.into_body())?;
        Ok(http::Response::default())
    }
}
