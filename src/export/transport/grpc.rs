//! OTLP over gRPC. It calls tonic directly, because opentelemetry-otlp's gRPC exporter reports a
//! partial rejection as success and hides the server's status.

use std::error::Error;

use bytes::Bytes;
use http::HeaderMap;
use http::uri::PathAndQuery;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceResponse;
use tonic::client::Grpc;
use tonic::codec::CompressionEncoding;
use tonic::metadata::MetadataMap;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Status};
use tonic_prost::ProstCodec;
use tonic_types::StatusExt;

use super::connection::{diagnose, root_cause};
use super::{SendResult, Transport, USER_AGENT, says_too_large};
use crate::export::destination::{Compression, Network, Protocol};
use crate::export::encode::protobuf::{ProtobufEncoder, Request};
use crate::export::error::ExportError;
use crate::model::span::Resource;

const METHOD: &str = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";

pub(in crate::export) struct GrpcTransport {
    endpoint: Endpoint,
    headers: HeaderMap,
    compression: Compression,
    /// Kept only after an answer. A connection that timed out may be dead without being closed.
    client: Option<Grpc<Channel>>,
}

impl GrpcTransport {
    pub(in crate::export) fn new(network: &Network) -> Result<Self, String> {
        let endpoint = Endpoint::from_shared(network.url.to_string())
            .and_then(|endpoint| endpoint.user_agent(USER_AGENT))
            .and_then(|endpoint| match &network.tls {
                Some(tls) => endpoint.tls_config(tls.grpc.clone()),
                None => Ok(endpoint),
            })
            .map_err(|error| root_cause(&error))?;
        Ok(Self {
            endpoint,
            headers: network.headers.clone(),
            compression: network.compression,
            client: None,
        })
    }

    fn new_client(&self) -> Grpc<Channel> {
        // The Collector compresses its answer whenever the request was compressed.
        let client =
            Grpc::new(self.endpoint.connect_lazy()).accept_compressed(CompressionEncoding::Gzip);
        match self.compression {
            Compression::Gzip => client.send_compressed(CompressionEncoding::Gzip),
            Compression::None => client,
        }
    }
}

impl Transport for GrpcTransport {
    type Encoder = ProtobufEncoder;

    async fn send(
        &mut self,
        resource: &Resource,
        spans: &[Bytes],
    ) -> Result<SendResult, ExportError> {
        let mut client = self.client.take().unwrap_or_else(|| self.new_client());
        if let Err(error) = client.ready().await {
            return Ok(diagnose(&error, Protocol::Grpc));
        }
        let mut request = tonic::Request::new(Request::new(resource, spans));
        *request.metadata_mut() = MetadataMap::from_headers(self.headers.clone());
        let codec = ProstCodec::<Request, ExportTraceServiceResponse>::default();
        let outcome = match client
            .unary(request, PathAndQuery::from_static(METHOD), codec)
            .await
        {
            Ok(response) => response.into_inner().into(),
            // Only a status that tonic made from a failed connection has a source.
            Err(status) => match status.source() {
                Some(source) => return Ok(diagnose(source, Protocol::Grpc)),
                None => classify(&status),
            },
        };
        self.client = Some(client);
        Ok(outcome)
    }
}

/// Follows the table under "Failures" in the OTLP specification.
fn classify(status: &Status) -> SendResult {
    let (code, message) = (status.code(), status.message());
    let cause = match message {
        "" => format!("gRPC {code:?}"),
        _ => format!("gRPC {code:?}: {message}"),
    };
    let retry_info = status.get_details_retry_info();
    let delay = retry_info.as_ref().and_then(|info| info.retry_delay);

    if let Some(http_status) = plain_http_status(message) {
        let cause = format!("HTTP {http_status} instead of a gRPC answer");
        return match http_status {
            429 | 502..=504 => SendResult::Busy { cause, delay },
            413 => SendResult::TooLarge(cause),
            401 | 403 | 407 => SendResult::access_denied(&cause),
            408 | 500 => SendResult::ServerFault(cause),
            _ => SendResult::wrong_service(Protocol::Grpc, &cause),
        };
    }
    match code {
        // No request of ours is that large, so this is tonic's own limit on the answer.
        Code::OutOfRange if message.ends_with("the limit is: 4194304 bytes") => {
            SendResult::Refused("an answer of over 4 MiB, which was not read".to_owned())
        }
        _ if retry_info.is_none() && says_too_large(message) => SendResult::TooLarge(cause),
        Code::Cancelled
        | Code::DeadlineExceeded
        | Code::Aborted
        | Code::OutOfRange
        | Code::Unavailable
        | Code::DataLoss => SendResult::Busy { cause, delay },
        Code::ResourceExhausted if retry_info.is_some() => SendResult::Busy { cause, delay },
        Code::Unknown if message.starts_with("protocol error: missing grpc-status trailer") => {
            SendResult::Unreachable(cause)
        }
        Code::Unauthenticated | Code::PermissionDenied => SendResult::access_denied(&cause),
        Code::Unimplemented | Code::NotFound => SendResult::wrong_service(Protocol::Grpc, &cause),
        Code::Internal | Code::Unknown => SendResult::ServerFault(cause),
        _ => SendResult::Refused(cause),
    }
}

/// The status with which a proxy or a web server answered. tonic gives it only in its message,
/// and calls any answer with a page `Internal`, even a 503 that should be retried.
fn plain_http_status(message: &str) -> Option<u16> {
    let status = message
        .strip_prefix("grpc-status header missing, mapped from HTTP status code ")
        .or_else(|| {
            let rest = message.strip_prefix("protocol error: ")?;
            Some(rest.split_once("while receiving response with status: ")?.1)
        })?;
    status.get(..3)?.parse().ok()
}

#[cfg(test)]
mod tests;
