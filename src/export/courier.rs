//! Sends batches in order: retries, splits, and writes each answer into the ledger.

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::batch::{Batch, Group};
use super::destination::{Network, RetryLimit};
use super::error::ExportError;
use super::ledger::Ledger;
use super::printable::Printable;
use super::request_size::RequestSize;
use super::transport::{Encoded, SendResult, Transport};
use crate::model::span::Resource;

const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(200))
    .with_max_delay(Duration::from_secs(5))
    .with_jitter()
    .without_max_times();

/// Otherwise one `Retry-After: 86400` would pause `follow` for a day.
const MAX_REQUESTED_DELAY: Duration = Duration::from_secs(300);

/// An attempt that fails this late has timed out somewhere, if only in a proxy.
const SLOW_FAILURE: Duration = Duration::from_secs(5);

/// A span is given up once it has failed this often in a row, with another accepted after each failure.
/// A back end that fails every other request at random then costs one span in a thousand that are sent alone.
const FAILURES_OF_A_SPAN: u32 = 10;

const WARNING_INTERVAL: Duration = Duration::from_secs(30);

/// The settings of a network destination that the courier applies. A file needs none.
#[derive(Default)]
pub(super) struct Policy {
    pub destination: String,
    pub timeout: Option<Duration>,
    pub retry_limit: RetryLimit,
    pub printable: Printable,
}

impl Policy {
    pub(super) fn new(network: &Network) -> Self {
        Self {
            destination: network.to_string(),
            timeout: network.timeout,
            retry_limit: network.retry_limit,
            printable: Printable::hiding_secrets_of(network),
        }
    }
}

pub(super) struct Courier<T: Transport> {
    transport: T,
    policy: Policy,
    ledger: Ledger,
    size: RequestSize,
    server_has_answered: bool,
    last_warning: Option<Instant>,
    /// One that the back end has accepted.
    known_good: Option<(Arc<Resource>, Encoded<T>)>,
    probes: usize,
}

impl<T: Transport> Courier<T> {
    pub(super) fn new(transport: T, policy: Policy, ledger: Ledger) -> Self {
        Self {
            transport,
            policy,
            ledger,
            size: RequestSize::default(),
            server_has_answered: false,
            last_warning: None,
            known_good: None,
            probes: 0,
        }
    }

    /// The error is in the ledger before `batches` closes, which is how the exporter learns of it.
    pub(super) async fn run(
        mut self,
        mut batches: mpsc::Receiver<Batch<Encoded<T>>>,
        mut deadlines: mpsc::Receiver<std::time::Instant>,
    ) {
        let deadline = async {
            // `None` means that the exporter was dropped.
            if let Some(time) = deadlines.recv().await {
                sleep_until(time.into()).await;
            }
        };
        let result = tokio::select! {
            biased;
            () = deadline => Err(ExportError::Deadline),
            result = self.deliver_all(&mut batches) => result,
        };
        // An exporter that was dropped also ends the queue, but its export is not finished.
        let result = match result {
            Ok(()) if !deadlines.is_closed() => self.transport.close(),
            other => other,
        };
        if let Err(error) = result {
            self.ledger.record_error(error);
        }
    }

    async fn deliver_all(
        &mut self,
        batches: &mut mpsc::Receiver<Batch<Encoded<T>>>,
    ) -> Result<(), ExportError> {
        while let Some(batch) = batches.recv().await {
            for group in &batch {
                self.deliver(group, &batch).await?;
            }
            self.ledger.record_batch_end();
        }
        Ok(())
    }

    async fn deliver(
        &mut self,
        group: &Group<Encoded<T>>,
        batch: &[Group<Encoded<T>>],
    ) -> Result<(), ExportError> {
        let mut parts = vec![group.spans.as_slice()];
        let mut retries = Retries::start();
        while let Some(spans) = parts.pop() {
            let (spans, rest) = spans.split_at(spans.len().min(self.size.most_spans()));
            parts.extend((!rest.is_empty()).then_some(rest));
            let (rejected, message) = match self.attempt(&group.resource, spans).await? {
                SendResult::Answered { rejected, message } => (rejected.min(spans.len()), message),
                SendResult::TooLarge(_) if spans.len() > 1 => {
                    let (first, second) = spans.split_at(spans.len() / 2);
                    parts.extend([second, first]);
                    continue;
                }
                // OTLP forbids retrying these, but then an outage would cost `follow` its whole backlog.
                SendResult::ServerFault(cause)
                | SendResult::Refused(cause)
                | SendResult::TooLarge(cause)
                    if self.policy.retry_limit == RetryLimit::Forever
                        && retries.failures + 1 < FAILURES_OF_A_SPAN =>
                {
                    let is_again = std::mem::replace(&mut retries.has_failed, true);
                    if is_again && self.accepts_another(batch).await? {
                        retries.failures += 1;
                    } else {
                        retries.failures = 0;
                        self.wait(&mut retries, &cause, None).await?;
                    }
                    // The first failure may have been the last of an outage.
                    if retries.failures > 1 && spans.len() > 1 {
                        let (first, second) = spans.split_at(spans.len() / 2);
                        parts.extend([second, first]);
                        retries.failures = 0;
                    } else {
                        parts.push(spans);
                    }
                    continue;
                }
                SendResult::ServerFault(message)
                | SendResult::Refused(message)
                | SendResult::TooLarge(message) => (spans.len(), message),
                SendResult::Busy { cause, delay } => {
                    self.wait(&mut retries, &cause, delay).await?;
                    parts.push(spans);
                    continue;
                }
                SendResult::Unreachable(cause) => {
                    self.wait(&mut retries, &cause, None).await?;
                    parts.push(spans);
                    continue;
                }
                SendResult::Misconfigured(cause) => {
                    return Err(ExportError::Send {
                        destination: self.policy.destination.clone(),
                        cause: self.policy.printable.text(&cause),
                    });
                }
            };
            if let Some(span) = spans.last().filter(|_| rejected == 0) {
                self.known_good = Some((group.resource.clone(), span.clone()));
            }
            let message = self.policy.printable.text(&message);
            (self.ledger).record_answer(spans.len() - rejected, rejected, message);
            retries = Retries::start();
        }
        Ok(())
    }

    /// Tells a back end that is down from one that refuses some spans. It sends a span that was accepted
    /// before, or in turn one of those that wait. A span may be sent twice anyway.
    async fn accepts_another(&mut self, batch: &[Group<Encoded<T>>]) -> Result<bool, ExportError> {
        let known = self
            .known_good
            .clone()
            .filter(|_| self.probes.is_multiple_of(2));
        let waiting = batch
            .iter()
            .flat_map(|group| group.spans.iter().map(|span| (&group.resource, span)));
        // A prime stride comes to every part of the batch soon.
        let turn = (self.probes / 2 + 1).wrapping_mul(7919) % waiting.clone().count().max(1);
        let other = || {
            waiting
                .clone()
                .nth(turn)
                .map(|(resource, span)| (resource.clone(), span.clone()))
        };
        let Some((resource, span)) = known.or_else(other) else {
            return Ok(false);
        };
        let answer = self.attempt(&resource, std::slice::from_ref(&span)).await?;
        let is_accepted = matches!(answer, SendResult::Answered { rejected: 0, .. });
        self.probes = if is_accepted { 0 } else { self.probes + 1 };
        if is_accepted {
            self.known_good = Some((resource, span));
        }
        Ok(is_accepted)
    }

    async fn attempt(
        &mut self,
        resource: &Resource,
        spans: &[Encoded<T>],
    ) -> Result<SendResult, ExportError> {
        let limit = self.policy.timeout.unwrap_or(Duration::MAX);
        let started = Instant::now();
        let outcome = match timeout(limit, self.transport.send(resource, spans)).await {
            Ok(outcome) => outcome?,
            Err(_) => SendResult::Unreachable(format!(
                "no answer within {limit:?} (OTEL_EXPORTER_OTLP_TIMEOUT)"
            )),
        };
        if matches!(outcome, SendResult::Answered { .. }) {
            self.size.note_answer();
        } else if started.elapsed() >= limit.min(SLOW_FAILURE) {
            self.size.note_timeout(spans.len());
        }
        self.server_has_answered |= !matches!(outcome, SendResult::Unreachable(_));
        Ok(outcome)
    }

    /// Waits for the next attempt, or gives up.
    async fn wait(
        &mut self,
        retries: &mut Retries,
        cause: &str,
        requested: Option<Duration>,
    ) -> Result<(), ExportError> {
        let destination = &self.policy.destination;
        let mut cause = self.policy.printable.text(cause);
        if let Some(requested) = requested {
            cause += &format!("; the server asks to wait {requested:?}");
        }
        let limit = self.policy.retry_limit.duration(self.server_has_answered);
        let limit = limit.unwrap_or(Duration::MAX);
        let Some(delay) = retries.next_delay(requested, limit) else {
            return Err(ExportError::RetryLimit {
                destination: destination.clone(),
                limit,
                cause,
            });
        };
        if (self.last_warning).is_none_or(|time| time.elapsed() >= WARNING_INTERVAL) {
            self.last_warning = Some(Instant::now());
            match limit {
                Duration::MAX => tracing::warn!("{destination}: {cause}; retrying"),
                _ => tracing::warn!("{destination}: {cause}; retrying for up to {limit:?}"),
            }
        }
        sleep(delay).await;
        Ok(())
    }
}

/// The attempts at one request.
struct Retries {
    started: Instant,
    /// In a row, while the back end accepted other spans.
    failures: u32,
    has_failed: bool,
    backoff: backon::ExponentialBackoff,
}

impl Retries {
    fn start() -> Self {
        Self {
            started: Instant::now(),
            failures: 0,
            has_failed: false,
            backoff: BACKOFF.build(),
        }
    }

    /// Never less than the server requested. `None` if that leaves no attempt within `limit`.
    fn next_delay(&mut self, requested: Option<Duration>, limit: Duration) -> Option<Duration> {
        let remaining = limit.saturating_sub(self.started.elapsed());
        let requested = requested.unwrap_or_default().min(MAX_REQUESTED_DELAY);
        let delay = self.backoff.next()?.max(requested);
        (requested < remaining).then(|| delay.min(remaining))
    }
}

#[cfg(test)]
mod tests;
