//! Feeds the spans of some logs to an OpenTelemetry `SpanExporter`. This one prints each root;
//! any other, such as `opentelemetry_otlp`'s, goes in its place.
//!
//! ```sh
//! cargo run --example exporter -- examples/cluster-1.29
//! ```

use kube_retrace::Replay;
use kube_retrace::opentelemetry::trace::SpanId;
use kube_retrace::opentelemetry_sdk::Resource;
use kube_retrace::opentelemetry_sdk::error::OTelSdkResult;
use kube_retrace::opentelemetry_sdk::trace::{SpanData, SpanExporter};

#[derive(Debug, Default)]
struct RootPrinter {
    service: String,
}

impl SpanExporter for RootPrinter {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        for span in batch
            .iter()
            .filter(|span| span.parent_span_id == SpanId::INVALID)
        {
            let duration = span
                .end_time
                .duration_since(span.start_time)
                .unwrap_or_default();
            println!(
                "{} {:?} {:?} {duration:.2?}",
                span.span_context.trace_id(),
                self.service,
                span.name
            );
        }
        Ok(())
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.service = resource
            .get(&"service.name".into())
            .map(|name| name.to_string())
            .unwrap_or_default();
    }
}

fn main() -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let mut exporter = RootPrinter::default();
    let summary = Replay::new(std::env::args_os().skip(1)).spans(|resource, spans| {
        exporter.set_resource(resource);
        runtime.block_on(exporter.export(spans))
    })?;
    summary
        .warnings()
        .for_each(|warning| eprintln!("{warning:?}"));
    Ok(())
}
