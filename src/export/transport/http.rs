//! OTLP over HTTP/protobuf. opentelemetry-otlp builds each request, but reports any failure as a
//! string and a partial rejection as success. So it gets our client, which keeps the answer.

use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use bytes::Bytes;
use flate2::write::GzEncoder;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue};
use opentelemetry_http::{HttpClient, HttpError};
use opentelemetry_otlp::{RetryPolicy, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::trace::{SpanData, SpanExporter};
use prost::Message;
use url::Url;

use super::connection::{diagnose, root_cause};
use super::{SendResult, Transport, USER_AGENT, http_answer};
use crate::export::destination::{Compression, Network, Protocol};
use crate::export::encode::protobuf::Request;
use crate::export::encode::sdk::SdkEncoder;
use crate::export::error::ExportError;
use crate::export::tls::Tls;
use crate::model::span::Resource;
use crate::sdk::sdk_resource;

const MAX_ANSWER_BYTES: usize = 1024 * 1024;

pub(in crate::export) struct HttpTransport {
    exporter: opentelemetry_otlp::SpanExporter,
    client: Arc<Client>,
}

impl HttpTransport {
    pub(in crate::export) fn new(network: &Network) -> Result<Self, String> {
        let client = Arc::new(Client::new(network).map_err(|error| root_cause(&error))?);
        let exporter = opentelemetry_otlp::SpanExporter::builder()
            .with_http()
            .with_protocol(opentelemetry_otlp::Protocol::HttpBinary)
            .with_endpoint(&network.url[..url::Position::AfterPath])
            .with_retry_policy(RetryPolicy::disabled())
            .with_shared_http_client(client.clone())
            .build()
            .map_err(|error| error.to_string())?;
        Ok(Self { exporter, client })
    }
}

impl Transport for HttpTransport {
    type Encoder = SdkEncoder;

    async fn send(
        &mut self,
        resource: &Resource,
        spans: &[SpanData],
    ) -> Result<SendResult, ExportError> {
        self.exporter.set_resource(&sdk_resource(resource));
        let result = self.exporter.export(spans.to_vec()).await;
        Ok(self.client.swap_outcome(None).unwrap_or_else(|| {
            SendResult::Misconfigured(format!("the request could not be built: {result:?}"))
        }))
    }
}

/// Takes only the body from opentelemetry-otlp, whose settings follow the environment even where
/// a flag overrides it.
#[derive(Debug)]
struct Client {
    http: reqwest::Client,
    url: Url,
    headers: HeaderMap,
    compression: Compression,
    outcome: Mutex<Option<SendResult>>,
}

impl Client {
    fn new(network: &Network) -> reqwest::Result<Self> {
        let tls = (network.tls.as_ref()).map_or_else(Tls::trusting_nobody, |tls| tls.http.clone());
        let http = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .user_agent(USER_AGENT)
            // A redirect may turn the POST into a GET that succeeds, or take our headers elsewhere.
            .redirect(reqwest::redirect::Policy::none())
            .build()?;
        let mut headers = network.headers.clone();
        headers.insert(
            CONTENT_TYPE,
            HeaderValue::from_static("application/x-protobuf"),
        );
        if network.compression == Compression::Gzip {
            headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        }
        Ok(Self {
            http,
            url: network.url.clone(),
            headers,
            compression: network.compression,
            outcome: Mutex::default(),
        })
    }

    fn finish_body(&self, body: Bytes) -> Result<Vec<u8>, HttpError> {
        // The SDK keeps a resource in a hash map, and a resend must not differ by its order.
        let mut request = Request::decode(body)?;
        request.sort_resource();
        let body = request.encode_to_vec();
        if self.compression == Compression::None {
            return Ok(body);
        }
        let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&body)?;
        Ok(gzip.finish()?)
    }

    async fn post(&self, body: Vec<u8>) -> reqwest::Result<SendResult> {
        let request = self
            .http
            .post(self.url.clone())
            .headers(self.headers.clone());
        let mut response = request.body(body).send().await?;
        let mut answer = Vec::new();
        while answer.len() < MAX_ANSWER_BYTES
            && let Some(chunk) = response.chunk().await?
        {
            answer.extend_from_slice(&chunk);
        }
        Ok(http_answer::classify(
            response.status(),
            response.headers(),
            &answer,
        ))
    }

    fn swap_outcome(&self, outcome: Option<SendResult>) -> Option<SendResult> {
        let mut slot = self.outcome.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut slot, outcome)
    }
}

#[async_trait]
impl HttpClient for Client {
    async fn send_bytes(
        &self,
        request: http::Request<Bytes>,
    ) -> Result<http::Response<Bytes>, HttpError> {
        let body = self.finish_body(request.into_body())?;
        let outcome = (self.post(body).await)
            .unwrap_or_else(|error| diagnose(&error.without_url(), Protocol::Http));
        self.swap_outcome(Some(outcome));
        Ok(http::Response::default())
    }
}
