//! The status as Prometheus metrics.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use super::status::Status;
use crate::model::tally::Problem;
use crate::model::time::SECOND;

pub(super) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// The problems that cost a whole record.
const DROPS: [Problem; 3] = [
    Problem::UnreadableRecord,
    Problem::UnknownTime,
    Problem::OversizedRecord,
];

pub(super) fn render(status: &Arc<Status>) -> String {
    let mut registry = Registry::with_prefix("kube_retrace");
    registry.register_collector(Box::new(Figures(status.clone())));
    if let Some(measures) = status.measures.get() {
        measures.clone().register(&mut registry);
    }
    let mut text = String::new();
    // Writing to a string cannot fail.
    let _ = prometheus_client::encoding::text::encode(&mut text, &registry);
    text
}

struct Figures(Arc<Status>);

impl fmt::Debug for Figures {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Figures")
    }
}

impl Collector for Figures {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let status = &self.0;
        let (reading, answers) = (status.reading().clone(), status.ledger.answers());
        #[rustfmt::skip]
        let counters = [
            ("bytes_read", "Bytes of log read, after decompression.", reading.bytes),
            ("records_read", "Records read: used, ignored or dropped.", reading.records),
            ("records_ignored", "Records that say nothing about time.", reading.ignored),
            ("records_late", "Records that came too late to be put in order.", reading.late),
            ("gaps", "Stretches of log that were gone before they were read.", reading.gaps),
            ("spans_sent", "Spans that the back end accepted.", answers.accepted),
            ("spans_rejected", "Spans that the back end refused for good.", answers.rejected),
            ("checkpoints_saved", "Checkpoints written.", status.checkpoints_saved.load(Relaxed)),
            ("checkpoints_failed", "Checkpoints that could not be written.", status.checkpoints_failed.load(Relaxed)),
        ];
        for (name, help, value) in counters {
            let metric = encoder.encode_descriptor(name, help, None, MetricType::Counter)?;
            ConstCounter::new(value).encode(metric)?;
        }

        let count = |problem| (problem, reading.problems.get(&problem).map_or(0, |n| *n));
        let others = reading.problems.keys().filter(|one| !DROPS.contains(one));
        #[rustfmt::skip]
        let families = [
            ("records_dropped", "Records that gave no span.", DROPS.map(count).to_vec()),
            ("problems", "Damage and limits that cost less than a record.", others.copied().map(count).collect()),
        ];
        for (name, help, counts) in families {
            let mut family = encoder.encode_descriptor(name, help, None, MetricType::Counter)?;
            for (problem, value) in counts {
                let labels = [("reason", problem.code())];
                ConstCounter::new(value).encode(family.encode_family(&labels)?)?;
            }
        }

        let help = "Times that a cause of failure or slowness appeared.";
        let mut family = encoder.encode_descriptor("causes", help, None, MetricType::Counter)?;
        // A series that begins at 1 shows no increase.
        for alike in status
            .rules
            .faults
            .chunk_by(|a, b| a.id == b.id)
            .filter(|alike| !alike[0].is_symptom)
        {
            let (id, labels) = (alike[0].id, [("cause", alike[0].id)]);
            let value = status.causes().counts.get(id).copied().unwrap_or(0);
            ConstCounter::new(value).encode(family.encode_family(&labels)?)?;
        }

        let written = status.spans_written.load(Relaxed);
        let pending = written.saturating_sub(answers.accepted + answers.rejected);
        let lag = (status.now() - reading.delivered) as f64 / SECOND as f64;
        #[rustfmt::skip]
        let gauges = [
            ("lag_seconds", "Time since every log was read to its end and its spans answered for.", lag),
            ("spans_pending", "Spans that wait for the back end's answer.", pending as f64),
            ("logs", "Logs being followed.", reading.logs as f64),
            ("unreadable_paths", "Files and folders that cannot be read.", reading.unreadable_paths as f64),
        ];
        for (name, help, value) in gauges {
            let metric = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            ConstGauge::new(value).encode(metric)?;
        }
        Ok(())
    }
}
