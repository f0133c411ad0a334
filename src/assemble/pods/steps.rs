//! Decides how a pod's start ended, and fills its time with steps. Time that no line accounts for is
//! `not logged`.

use super::OpenPod;
use crate::model::id::Id;
use crate::model::order::Order;
use crate::model::pod::{PodMark, PodOutcome, PodSign, PodStart, PodStep, Step};
use crate::model::startup::LogLine;
use crate::model::time::{HOUR, LONGEST_BACK_OFF, MILLISECOND, MINUTE, Nanos, SECOND};
use crate::rules::Rules;
use crate::rules::membership;

/// Two sources may differ by this much on one moment, since an object's times are cut to the second.
const SAME: Nanos = 1500 * MILLISECOND;
/// A container that exits sooner than this failed to start.
const FALSE_START: Nanos = 30 * SECOND;
/// A status has only the last change of Ready and the last two runs. One this late may not be the first.
const FIRST_TRY: Nanos = 10 * MINUTE;
/// The kubelet reports a pod with no probe as Ready within this time.
const STATUS_LAG: Nanos = 15 * SECOND;
/// A pod that has waited this long, with a reason, is stuck.
const STUCK: Nanos = 2 * MINUTE;
/// A shorter gap is part of the step before it.
const HANDOVER: Nanos = 200 * MILLISECOND;

impl OpenPod {
    /// None if nothing shows that the pod was starting. `now` is how far the logs go on without it.
    pub(super) fn conclude(mut self, namespace: &str, name: &str, now: Nanos) -> Option<PodStart> {
        self.marks.order_by_key(PodMark::time);
        let node = self
            .lines()
            .find_map(|line| line.process.origin.node.clone());
        let is_deleted = self.has(PodSign::Deleted);
        self.marks.retain(|mark| mark.sign != PodSign::Deleted);
        self.forget_mirror(node.as_deref().is_some_and(|node| name.ends_with(node)));
        let reason = self.reason(now).filter(|_| !is_deleted).cloned();
        let is_timed = self.keep_first_start();
        let running = self.running().filter(|_| is_timed);
        let (outcome, reason) = self.outcome(running, reason)?;
        let running = running.filter(|_| {
            reason
                .as_ref()
                .is_none_or(|reason| awaits_readiness(reason.sign))
        });
        let ready = running
            .filter(|_| reason.is_none())
            .and_then(|running| self.ready(running));
        let first_run = self
            .first(PodSign::Started)
            .map(PodMark::time)
            .or(running)
            .unwrap_or(Nanos::MAX);
        // A static pod's mirror is made after it runs, and a kubelet that restarts takes its pods anew.
        self.marks
            .retain(|mark| !is_early(mark.sign) || mark.time() <= first_run);
        let last = self
            .lines()
            .max_by_key(|line| line.time)
            .or(reason.as_ref().map(|reason| &reason.line))?
            .clone();
        let start = self
            .lines()
            .map(|line| line.time)
            .fold(last.time, Nanos::min);
        let end = match reason {
            Some(_) => last.time,
            None => ready.or(running).unwrap_or(last.time).max(start),
        };
        let steps = fill(self.candidates(running, ready, end), (start, end), &last);
        let id = Id::of("pod start")
            .exact(namespace)
            .exact(name)
            .exact(outcome.name())
            .number(start);
        Some(PodStart {
            id: steps
                .iter()
                .fold(id, |id, step| id.exact(step.step.name()).number(step.end))
                .finish(),
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            // The `-1` of `etcd-cp-1` is its node's, and no ordinal.
            workload: membership::of_system_pod(Rules::built_in(), namespace, name)
                .flatten()
                .filter(|one| one.is_control_plane())
                .map_or(membership::workload(name), |one| one.name)
                .to_owned(),
            node,
            is_system: membership::is_clusters_own(namespace),
            outcome,
            start,
            end,
            running,
            ready,
            line: reason
                .as_ref()
                .map(|reason| &reason.line)
                .or(steps.last().map(|step| &step.line))
                .unwrap_or(&last)
                .clone(),
            reason: reason.map(|reason| reason.words.into()),
            steps,
        })
    }

    /// A static pod is never scheduled. Its mirror in the API may be weeks older than its run, or be
    /// made only once the API answers, and then the kubelet "observes" it running.
    fn forget_mirror(&mut self, is_static: bool) {
        let time = |sign| self.first(sign).map(PodMark::time);
        let taken = time(PodSign::Accepted).or(time(PodSign::Mounting));
        let is_late = time(PodSign::Created)
            .zip(taken)
            .is_some_and(|(created, taken)| created > taken + 2 * SAME);
        if is_static || is_late {
            self.marks.retain(|mark| {
                !matches!(
                    mark.sign,
                    PodSign::Created | PodSign::Scheduled | PodSign::Running
                )
            });
        }
    }

    /// When work on it began anew. The kubelet starts a pod's containers with no pause between them,
    /// so what follows a silence is a restart, or the container of `kubectl debug`.
    fn resumed(&self) -> Option<Nanos> {
        let of_marks = self.marks.iter().filter_map(|mark| {
            let (time, has_failed) = (mark.time(), mark.sign.failed_step().is_some());
            match mark.sign {
                PodSign::Pulling => {
                    let pulled = self.all(PodSign::Pulled).find(|end| end.time() >= time);
                    Some((time, pulled.map_or(time, PodMark::time)))
                }
                PodSign::Pulled | PodSign::Started => Some((time - mark.took, time)),
                sign if has_failed && !awaits_readiness(sign) => {
                    Some((time - mark.took, time + LONGEST_BACK_OFF + MINUTE))
                }
                _ => None,
            }
        });
        let of_works = self
            .works
            .iter()
            .map(|(_, work)| (work.start.time, work.end.time));
        let mut busy = Vec::from_iter(of_marks.chain(of_works));
        busy.order();
        let mut starts = Vec::from_iter(
            self.all(PodSign::Started)
                .filter(|start| !self.is_init(&start.container)),
        );
        let mut seen = std::collections::BTreeSet::new();
        starts.retain(|start| seen.insert(&start.container));
        let containers = self.status.as_ref().map_or(1, |status| status.containers);
        let mut reach = starts.get(containers.checked_sub(1)?)?.time();
        busy.into_iter().find_map(|(start, end)| {
            let is_anew = start - reach > FALSE_START;
            reach = reach.max(end);
            is_anew.then_some(start)
        })
    }

    fn lines(&self) -> impl Iterator<Item = &LogLine> {
        let of_works = self
            .works
            .iter()
            .flat_map(|(_, work)| [&work.start, &work.end]);
        self.marks.iter().map(|mark| &mark.line).chain(of_works)
    }

    fn all(&self, sign: PodSign) -> impl DoubleEndedIterator<Item = &PodMark> + Clone {
        self.marks.iter().filter(move |mark| mark.sign == sign)
    }

    /// Where several sources give that moment, the finest.
    fn first(&self, sign: PodSign) -> Option<&PodMark> {
        let first = self.all(sign).next()?;
        Some(self.finest(first))
    }

    fn finest<'a>(&'a self, mark: &'a PodMark) -> &'a PodMark {
        let is_same = |other: &&PodMark| {
            other.container == mark.container && (other.time() - mark.time()).abs() < SAME
        };
        let same = self.all(mark.sign).filter(is_same);
        same.min_by_key(|other| {
            (
                other.time() % SECOND == 0,
                other.line.is_rough(),
                other.time() != mark.time(),
            )
        })
        .unwrap_or(mark)
    }

    /// The failure that still held at the end.
    fn reason(&self, now: Nanos) -> Option<&PodMark> {
        let failures = || {
            self.marks
                .iter()
                .filter(|mark| mark.sign.failed_step().is_some())
        };
        let last = failures().next_back()?;
        match self.status.as_ref().map(|status| status.outcome) {
            Some(PodOutcome::Ready | PodOutcome::Running) => return None,
            Some(_) => {}
            // No Event says that a probe has passed.
            None if last.line.process.is_object() && awaits_readiness(last.sign) => return None,
            // The kubelet tries again, each time after twice as long. Silence means that it is over.
            None => {
                let lasted = last.time() - failures().next()?.time();
                let is_from_event = last.line.process.is_object();
                let due = if is_from_event {
                    2 * LONGEST_BACK_OFF
                } else {
                    (2 * lasted + 30 * SECOND).min(LONGEST_BACK_OFF + MINUTE)
                };
                if now - last.time() > due {
                    return None;
                }
            }
        }
        let progress = self
            .marks
            .iter()
            .rfind(|mark| mark.sign.failed_step().is_none() && !is_early(mark.sign));
        let since = progress
            .map(PodMark::time)
            .into_iter()
            .chain(self.works.iter().map(|(_, work)| work.start.time))
            .max();
        let is_pending = self.has(PodSign::Scheduled) || self.has(PodSign::Accepted);
        let standing = failures().filter(|mark| match mark.sign.failed_step() {
            Some(Step::Scheduling) => !is_pending,
            // The kubelet may see a container run that has exited already.
            Some(Step::Restart) => {
                self.all(PodSign::Started)
                    .all(|start| start.time() <= mark.time() + SAME)
                    && self
                        .all(PodSign::Ready)
                        .all(|ready| ready.time() < mark.time())
            }
            _ => {
                Some(mark.time() + SAME) > since
                    && (awaits_readiness(mark.sign)
                        || self
                            .all(PodSign::Running)
                            .all(|run| run.time() < mark.time()))
            }
        });
        // `containers with unready status` says least, and a back-off less than the error before it.
        standing.max_by_key(|mark| {
            (
                mark.sign != PodSign::Waits(Step::NotLogged),
                !awaits_readiness(mark.sign),
                matches!(mark.sign, PodSign::Fails(_) | PodSign::Exited),
                !mark.words.to_lowercase().contains("back-off"),
                mark.time(),
            )
        })
    }

    /// Drops what came after the pod had started. False if its first start is not among the marks.
    fn keep_first_start(&mut self) -> bool {
        let taken = self.marks.iter().rfind(|mark| {
            is_early(mark.sign)
                && self
                    .all(PodSign::Started)
                    .all(|start| start.time() >= mark.time())
        });
        let taken = taken.map(PodMark::time);
        let started = self.all(PodSign::Started).next().map(PodMark::time);
        let is_timed = match (&self.status, taken.zip(started)) {
            (Some(status), Some((taken, started))) => {
                let has_waited = self.marks.iter().any(|mark| {
                    mark.sign.failed_step().is_some()
                        && (started - FIRST_TRY..started).contains(&mark.time())
                });
                started - taken
                    <= if status.has_restarted {
                        FIRST_TRY
                    } else {
                        HOUR
                    }
                    || has_waited && !status.has_restarted
            }
            (Some(status), None) => !status.has_restarted,
            // Events expire, so a lone `Started` may be that of a restart.
            (None, _) => {
                taken.is_some()
                    || !self.works.is_empty()
                    || self.has(PodSign::Running)
                    || started.is_none()
            }
        };
        let is_lost = |container: &str| {
            let mut starts = self
                .all(PodSign::Started)
                .filter(|start| *start.container == *container);
            // Only a status gives a mark with no text.
            starts.all(|start| start.line.text.is_none() && start.line.process.is_object())
        };
        let mut lost = self.status.iter().flat_map(|status| &status.lost_runs);
        let is_timed = is_timed && !lost.any(|container| is_lost(container));
        let ended_late = self.marks.iter().find(|end| {
            let began = self
                .all(PodSign::Started)
                .rfind(|start| start.container == end.container && start.time() <= end.time());
            let is_end = end.sign == PodSign::Exited
                || end.sign == PodSign::Finished
                    && self
                        .all(PodSign::Started)
                        .any(|again| again.container == end.container && again.time() > end.time());
            is_end
                && began.is_some_and(|began| end.time() - began.time() >= FALSE_START)
                && !self.is_init(&end.container)
        });
        let until = match is_timed {
            true => ended_late
                .map(PodMark::time)
                .into_iter()
                .chain(self.resumed())
                .fold(Nanos::MAX, Nanos::min),
            false => taken.map_or(0, |taken| taken + 1),
        };
        self.marks.retain(|mark| mark.time() < until);
        self.works.retain(|(_, work)| work.start.time < until);
        is_timed
    }

    /// The runtime does not say so, but only an init container ends before another starts.
    fn is_init(&self, container: &str) -> bool {
        let ends_first = |end: &PodMark| {
            let mut others = self
                .all(PodSign::Started)
                .filter(|start| *start.container != *container);
            self.status.is_none() && others.any(|start| start.time() >= end.time())
        };
        self.init_containers.iter().any(|name| **name == *container)
            || self
                .all(PodSign::Finished)
                .find(|end| *end.container == *container)
                .is_some_and(ends_first)
    }

    /// When its last container started.
    fn running(&self) -> Option<Nanos> {
        let starts = Vec::from_iter(
            self.all(PodSign::Started)
                .filter(|start| !self.is_init(&start.container)),
        );
        let names =
            std::collections::BTreeSet::from_iter(starts.iter().map(|start| &start.container));
        let is_whole = self
            .status
            .as_ref()
            .is_none_or(|status| names.len() >= status.containers);
        let last = starts
            .last()
            .filter(|_| is_whole)
            .map(|last| self.finest(last).time());
        last.or(self.first(PodSign::Running).map(PodMark::time))
    }

    fn ready(&self, running: Nanos) -> Option<Nanos> {
        let ready = self
            .all(PodSign::Ready)
            .find(|ready| ready.time() > running - SAME)?;
        let time = self.finest(ready).time().max(running);
        let probed = self.all(PodSign::Waits(Step::Readiness)).map(PodMark::time);
        let has_failed_since = probed.clone().any(|failed| failed - running < MINUTE)
            && probed
                .clone()
                .any(|failed| (0..FIRST_TRY).contains(&(time - failed)));
        let limit = if self.status.as_ref().is_none_or(|status| status.has_probe) {
            FIRST_TRY
        } else {
            STATUS_LAG
        };
        (time - running <= limit || has_failed_since).then_some(time)
    }

    fn outcome(
        &self,
        running: Option<Nanos>,
        reason: Option<PodMark>,
    ) -> Option<(PodOutcome, Option<PodMark>)> {
        let saved = self.status.as_ref().map(|status| status.outcome);
        let Some(reason) = reason else {
            let outcome = match (saved, running) {
                (Some(outcome @ (PodOutcome::Ready | PodOutcome::Running)), _) => outcome,
                (None, Some(running)) if self.ready(running).is_some() => PodOutcome::Ready,
                (_, Some(_)) => PodOutcome::Running,
                // A kubelet that restarts takes all its pods anew, and starts none.
                (None, None) if self.works.is_empty() && !self.has(PodSign::Scheduled) => {
                    return None;
                }
                _ => PodOutcome::Unknown,
            };
            return Some((outcome, None));
        };
        let is_certain = matches!(reason.sign, PodSign::Fails(_) | PodSign::Exited);
        let first = self
            .marks
            .iter()
            .find(|mark| mark.sign == reason.sign && mark.time() < reason.time());
        let began = first
            .map(PodMark::time)
            .or(running)
            .or(self.status.as_ref().map(|status| status.created));
        // With no reason but `ContainersNotReady`, it may be pulling or running an init container.
        let is_busy = reason.sign == PodSign::Waits(Step::NotLogged) && running.is_none();
        let is_stuck =
            began.is_some_and(|began| reason.time() - began >= if is_busy { HOUR } else { STUCK });
        let may_be_running = saved.is_none()
            && running.is_none()
            && self.works.is_empty()
            && !self.has(PodSign::Scheduled)
            && reason.sign != PodSign::Waits(Step::Scheduling);
        match is_certain || is_stuck {
            _ if may_be_running && !is_certain => None,
            true => Some((PodOutcome::Failed, Some(reason))),
            false => Some((
                PodOutcome::Unknown,
                Some(reason).filter(|reason| reason.sign != PodSign::Waits(Step::NotLogged)),
            )),
        }
    }

    /// Every stretch that a line accounts for. They may overlap.
    fn candidates(&self, running: Option<Nanos>, ready: Option<Nanos>, end: Nanos) -> Vec<PodStep> {
        let stretch = |step, start, end, mark: &PodMark| PodStep {
            step,
            start,
            end,
            line: mark.line.clone(),
            subject: String::new(),
            reason: None,
            is_measured: false,
        };
        let mut all = Vec::from_iter(self.works.iter().map(|(step, work)| PodStep {
            step: *step,
            start: work.start.time,
            end: work.end.time,
            line: work.end.clone(),
            subject: work.subject.clone(),
            reason: None,
            is_measured: true,
        }));
        let progress = self
            .marks
            .iter()
            .filter(|mark| mark.sign.failed_step().is_none())
            .map(|mark| self.finest(mark).time());
        let mut progress = Vec::from_iter(
            progress.chain(
                self.works
                    .iter()
                    .flat_map(|(_, work)| [work.start.time, work.end.time]),
            ),
        );
        progress.order();
        let next = |time: Nanos| {
            progress
                .iter()
                .copied()
                .find(|later| *later > time)
                .unwrap_or(end)
        };
        let taken = self
            .first(PodSign::Scheduled)
            .or(self.first(PodSign::Accepted))
            .or(self.first(PodSign::Mounting));
        if let Some((created, taken)) = self.first(PodSign::Created).zip(taken) {
            all.push(stretch(
                Step::Scheduling,
                created.time(),
                taken.time(),
                taken,
            ));
        }
        // A token's volume is mounted in a moment. Only a failure would show what a longer gap was.
        if let Some(mounting) = self
            .first(PodSign::Mounting)
            .filter(|mark| next(mark.time()) - mark.time() <= 2 * SECOND)
        {
            all.push(stretch(
                Step::Volumes,
                taken.map_or(mounting.time(), PodMark::time),
                next(mounting.time()),
                mounting,
            ));
        }
        // Older kubelets set that condition only after the pull, so it takes an Event to tell the two apart.
        if let Some((sandbox, taken)) = self
            .first(PodSign::SandboxReady)
            .zip(taken)
            .filter(|_| self.works.is_empty())
        {
            let pull = self
                .marks
                .iter()
                .find(|mark| matches!(mark.sign, PodSign::Pulling | PodSign::Pulled));
            let is_apart = self
                .first(PodSign::Started)
                .is_some_and(|start| start.time() - sandbox.time() > SAME);
            if pull.is_some() || is_apart {
                all.push(stretch(
                    Step::Sandbox,
                    taken.time(),
                    pull.map_or(Nanos::MAX, PodMark::time)
                        .min(sandbox.time() + SECOND),
                    sandbox,
                ));
            }
        }
        for mark in &self.marks {
            let is_own =
                |other: &&PodMark| other.container == mark.container && other.time() >= mark.time();
            let time = mark.time();
            match mark.sign {
                PodSign::Pulling => {
                    let pulled = self.all(PodSign::Pulled).find(is_own);
                    let is_measured = pulled.is_some_and(|pulled| pulled.took > 0)
                        || self.works.iter().any(|(step, _)| *step == Step::Pull);
                    let step = if is_measured {
                        Step::PullQueue
                    } else {
                        Step::Pull
                    };
                    all.push(PodStep {
                        subject: mark.words.to_string(),
                        ..stretch(
                            step,
                            time,
                            pulled.map_or(next(time), PodMark::time),
                            pulled.unwrap_or(mark),
                        )
                    });
                }
                PodSign::Pulled => {
                    all.push(PodStep {
                        subject: mark.words.to_string(),
                        is_measured: true,
                        ..stretch(Step::Pull, time - mark.took, time, mark)
                    });
                    if let Some(start) = self.all(PodSign::Started).find(|start| {
                        is_own(start) && start.time() % SECOND != 0 && !start.container.is_empty()
                    }) {
                        all.push(PodStep {
                            subject: mark.container.to_string(),
                            ..stretch(Step::Start, time, self.finest(start).time(), start)
                        });
                    }
                }
                PodSign::Started if self.is_init(&mark.container) => {
                    let ended = self
                        .marks
                        .iter()
                        .filter(is_own)
                        .find(|end| matches!(end.sign, PodSign::Finished | PodSign::Exited));
                    // No Event marks its end, and a sidecar has none.
                    let follower = self.marks.iter().find(|next| {
                        next.time() > time
                            && !next.container.is_empty()
                            && next.container != mark.container
                            && next.sign.failed_step().is_none()
                    });
                    let until = ended
                        .or(follower)
                        .map_or(end, |ended| self.finest(ended).time());
                    all.push(PodStep {
                        subject: mark.container.to_string(),
                        is_measured: ended.is_some(),
                        ..stretch(
                            Step::Init,
                            self.finest(mark).time(),
                            until,
                            ended.unwrap_or(mark),
                        )
                    });
                }
                PodSign::Ready => all.extend(
                    running
                        .zip(ready)
                        .map(|(running, ready)| stretch(Step::Readiness, running, ready, mark)),
                ),
                sign => {
                    let step = match sign.failed_step() {
                        Some(Step::NotLogged) if running.is_some() => Step::Readiness,
                        Some(step) => step,
                        None => continue,
                    };
                    // A back-off lasts until the next try, and the first try began when the step before it ended.
                    let from = match step {
                        Step::Readiness => running.unwrap_or(time),
                        Step::Pull | Step::Start => time - mark.took,
                        _ => progress
                            .iter()
                            .copied()
                            .rfind(|earlier| *earlier <= time)
                            .unwrap_or(time),
                    };
                    let until = if step == Step::Readiness {
                        ready.unwrap_or(end)
                    } else {
                        next(time)
                    };
                    // The kubelet says every two seconds that it lacks a network, and its volumes fail meanwhile.
                    // That is the usual start of a new node's pods, unless it goes on.
                    let is_measured = step == Step::Network && time - from > FALSE_START;
                    let until = if is_measured {
                        until.min(time + 2 * SECOND)
                    } else {
                        until
                    };
                    let reason = Some(mark.words.to_string()).filter(|words| !words.is_empty());
                    all.push(PodStep {
                        reason,
                        is_measured,
                        ..stretch(step, from, until, mark)
                    });
                }
            }
        }
        all
    }
}

/// Whether it comes before a pod's sandbox.
fn is_early(sign: PodSign) -> bool {
    matches!(
        sign,
        PodSign::Created | PodSign::Scheduled | PodSign::Accepted | PodSign::Mounting
    )
}

fn awaits_readiness(sign: PodSign) -> bool {
    matches!(sign, PodSign::Waits(Step::Readiness | Step::NotLogged))
}

/// Gives each moment to the most particular of the stretches that hold it.
fn fill(candidates: Vec<PodStep>, (start, end): (Nanos, Nanos), last: &LogLine) -> Vec<PodStep> {
    let edges = candidates
        .iter()
        .flat_map(|one| [one.start, one.end])
        .filter(|edge| (start..end).contains(edge));
    let mut edges = Vec::from_iter(edges.chain([start, end]));
    edges.order();
    edges.dedup();
    let mut steps: Vec<PodStep> = Vec::new();
    for pair in edges.windows(2) {
        let (from, to) = (pair[0], pair[1]);
        let holding = candidates
            .iter()
            .filter(|one| one.start <= from && to <= one.end && one.step != Step::NotLogged);
        let best = holding.max_by_key(|one| {
            (
                one.is_measured,
                one.step,
                one.reason.is_some(),
                one.line.time,
            )
        });
        let step = best.map_or(Step::NotLogged, |best| best.step);
        let goes_on = |last: &&mut PodStep| {
            let is_same = last.step == step
                && best.is_none_or(|best| {
                    step == Step::Start || best.subject == last.subject || best.subject.is_empty()
                });
            is_same || to - from < HANDOVER && best.is_none_or(|best| !best.is_measured)
        };
        match (steps.last_mut().filter(goes_on), best) {
            (Some(last), _) => {
                last.end = to;
                last.reason = last
                    .reason
                    .take()
                    .or_else(|| best.filter(|best| best.step == last.step)?.reason.clone());
            }
            (None, Some(best)) => steps.push(PodStep {
                start: from,
                end: to,
                ..best.clone()
            }),
            (None, None) => {
                let next = candidates
                    .iter()
                    .filter(|one| one.start >= to)
                    .min_by_key(|one| one.start);
                let line = next.map_or(last, |next| &next.line).clone();
                steps.push(PodStep {
                    step,
                    start: from,
                    end: to,
                    line,
                    subject: String::new(),
                    reason: None,
                    is_measured: false,
                });
            }
        }
    }
    steps
}
