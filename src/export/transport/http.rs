//! OTLP over HTTP/protobuf.

use std::io::{self, Write};

use bytes::Bytes;
use flate2::write::GzEncoder;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue};
use opentelemetry_sdk::trace::SpanData;
use prost::Message;
use url::Url;

use super::connection::{diagnose, root_cause};
use super::http_answer::{self, MAX_ANSWER_BYTES};
use super::http_encoding::OtlpEncoder;
use super::{SendResult, Transport, USER_AGENT};
use crate::export::destination::{Compression, Network, Protocol};
use crate::export::encode::protobuf::Request;
use crate::export::encode::sdk::SdkEncoder;
use crate::export::error::ExportError;
use crate::export::tls::Tls;
use crate::model::span::Resource;

pub(in crate::export) struct HttpTransport {
    encoder: OtlpEncoder,
    http: reqwest::Client,
    url: Url,
    headers: HeaderMap,
    compression: Compression,
}

impl Transport for HttpTransport {
    type Encoder = SdkEncoder;

    async fn finish_encoding(&mut self, spans: Vec<SpanData>) -> Result<Vec<Bytes>, ExportError> {
        self.encoder.encode(spans).await.map_err(cannot_encode)
    }

    async fn send(
        &mut self,
        resource: &Resource,
        spans: &[Bytes],
    ) -> Result<SendResult, ExportError> {
        // The resource is not the SDK's, whose hash map would make a resend differ by its order.
        let body = Request::new(resource, spans).encode_to_vec();
        let body = self.compress(body).map_err(cannot_encode)?;
        let outcome = self.post(body).await;
        Ok(outcome.unwrap_or_else(|error| diagnose(&error.without_url(), Protocol::Http)))
    }
}

impl HttpTransport {
    pub(in crate::export) fn new(network: &Network) -> Result<Self, String> {
        let tls = (network.tls.as_ref()).map_or_else(Tls::trusting_nobody, |tls| tls.http.clone());
        let http = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .user_agent(USER_AGENT)
            // A redirect may turn the POST into a GET that succeeds, or take our headers elsewhere.
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .map_err(|error| root_cause(&error))?;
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
            encoder: OtlpEncoder::new()?,
        })
    }

    fn compress(&self, body: Vec<u8>) -> io::Result<Vec<u8>> {
        if self.compression == Compression::None {
            return Ok(body);
        }
        let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&body)?;
        gzip.finish()
    }

    async fn post(&mut self, body: Vec<u8>) -> reqwest::Result<SendResult> {
        let request = self
            .http
            .post(self.url.clone())
            .headers(self.headers.clone());
        let mut response = request.body(body).send().await?;
        let mut answer = Vec::new();
        while answer.len() <= MAX_ANSWER_BYTES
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
}

fn cannot_encode(cause: impl std::fmt::Display) -> ExportError {
    ExportError::Thread(format!("a request could not be encoded: {cause}"))
}
