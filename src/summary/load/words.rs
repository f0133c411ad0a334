//! The counts of requests as people read them.

use crate::summary::proto::{LoadBefore, Summary, Traffic};
use crate::summary::units::{count, duration};

impl Traffic {
    pub const HEADINGS: [&str; 7] = ["Requests", "A second", "p50", "p90", "p99", "429", "5xx"];

    pub fn cells(&self) -> [String; 7] {
        let took = |percentile: Option<f64>| percentile.map_or("-".to_owned(), duration);
        [
            self.requests.to_string(),
            rate(self.per_second),
            took(self.p50_ms),
            took(self.p90_ms),
            took(self.p99_ms),
            self.throttled.to_string(),
            self.failed.to_string(),
        ]
    }
}

impl LoadBefore {
    /// `load rose from backup (2 to 85 requests a second)`
    pub fn clause(&self) -> String {
        let rises = self.rises.iter().map(|rise| {
            let (from, to) = (rate(rise.usual_per_second), rate(rise.per_second));
            let lists = (rise.listing_ms >= 1000.0)
                .then(|| format!(", with {} spent on lists", duration(rise.listing_ms)));
            format!(
                "{} ({from} to {to} requests a second{})",
                rise.client,
                lists.unwrap_or_default()
            )
        });
        match rises.collect::<Vec<_>>().join(" and ") {
            rises if rises.is_empty() => "no client's request rate stood out".to_owned(),
            rises => format!("load rose from {rises}"),
        }
    }
}

impl Summary {
    pub fn load_sentences(&self) -> Option<String> {
        let load = self.load.as_ref()?;
        let all = load.all.as_ref()?;
        let source = if load.source == "audit" {
            "The audit log"
        } else {
            "httplog"
        };
        let (requests, rate) = (count(all.requests, "request"), rate(all.per_second));
        let mut text = format!("{source} has {requests}, {rate} a second, without watches. ");
        text += &match all.p50_ms.zip(all.p99_ms) {
            Some((median, most)) => format!("Half took up to {}, and 99% up to {}.", duration(median), duration(most)),
            None => "GKE gives a request's length only if it has latency annotations, so a slow one may be missing.".to_owned(),
        };
        if all.throttled + all.failed > 0 {
            text += &format!(" {} got 429, and {} a 5xx.", all.throttled, all.failed);
        }
        if let checks @ 1.. = self.totals.unwrap_or_default().health_checks {
            text += &format!(
                " The slowest operations leave out {}.",
                count(checks, "slow health check")
            );
        }
        Some(text)
    }
}

fn rate(per_second: f64) -> String {
    match per_second {
        0.0 | 9.95.. => format!("{per_second:.0}"),
        0.095.. => format!("{per_second:.1}"),
        _ => "<0.1".to_owned(),
    }
}
