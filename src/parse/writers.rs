//! Tells apart the processes that share one input, and the runs of each.

use super::context::Context;
use super::naming;
use super::writer::{Writer, WriterKey};
use crate::frame::Wrapper;
use crate::model::event::Undated;
use crate::model::limits::WRITERS;
use crate::model::origin::{Origin, Position};
use crate::model::process::{Membership, RunKey};
use crate::model::program::Dialect;
use crate::model::saved::proto;
use crate::model::text::LogText;
use crate::rules::{Credit, Rules, membership};

pub(super) struct Writers {
    pub rules: &'static Rules,
    input: u32,
    /// What the file's path says.
    own_origin: Origin,
    /// The same, with what the heading says.
    origin: Origin,
    /// The file's name, or the heading of the section being read.
    title: LogText,
    runs: u32,
    /// The latest used is last.
    writers: Vec<Writer>,
}

impl Writers {
    pub fn new(rules: &'static Rules, input: u32, origin: Origin, title: LogText) -> Writers {
        Writers {
            rules,
            input,
            own_origin: origin.clone(),
            origin,
            title,
            runs: 0,
            writers: Vec::new(),
        }
    }

    /// `kubectl cluster-info dump` names the pod too: `etcd of pod default/etcd-0`.
    pub fn begin_section(&mut self, title: &str) {
        self.title = LogText::new(title);
        let named = self
            .title
            .split_once(" of pod ")
            .and_then(|(container, pod)| Some((container, pod.split_once('/')?)));
        self.origin = named.map_or(self.own_origin.clone(), |(container, (namespace, pod))| {
            let [container, namespace, pod] =
                [container, namespace, pod].map(|name| Some(name.to_owned()));
            let origin = Origin {
                container,
                namespace,
                pod,
                ..Origin::default()
            };
            Origin {
                node: membership::static_pod_node(&origin).map(str::to_owned),
                ..origin
            }
        });
    }

    pub fn save(&self) -> proto::Reading {
        let writers = self.writers.iter().map(Writer::save).collect();
        proto::Reading {
            writers,
            runs: self.runs,
            title: self.title.to_string(),
            ..proto::Reading::default()
        }
    }

    pub fn restore(&mut self, reading: &proto::Reading) {
        self.begin_section(&reading.title);
        let (rules, is_quoted) = (self.rules, self.is_workloads_file());
        self.writers = reading
            .writers
            .iter()
            .map(|saved| Writer::restore(rules, saved.clone(), is_quoted))
            .collect();
        self.runs = reading.runs;
    }

    /// The writer of a record. `output` receives the last heartbeat of any writer that this ends.
    pub fn select(
        &mut self,
        key: WriterKey,
        starts_over: impl Fn(&Writer) -> bool,
        wrapper: &Wrapper<'_>,
        position: impl Fn() -> Position,
        output: &mut Vec<Undated>,
    ) -> &mut Writer {
        let found = self.writers.iter().rposition(|writer| {
            let known = writer.key;
            (known.prefix_hash, known.dialect) == (key.prefix_hash, key.dialect)
                && (key.pid.is_none() || known.pid == key.pid)
        });
        match found {
            Some(index) if !starts_over(&self.writers[index]) => {
                if index + 1 < self.writers.len() {
                    self.writers[index..].rotate_left(1);
                }
            }
            _ => {
                if let Some(ended) = found.or((self.writers.len() == WRITERS).then_some(0)) {
                    self.writers.remove(ended).send_heartbeat(output);
                }
                let writer = self.start(key, wrapper, position());
                // Most logs have one, and a bundle has thousands of logs.
                self.writers.reserve_exact(1);
                self.writers.push(writer);
            }
        }
        self.selected()
    }

    pub fn selected(&mut self) -> &mut Writer {
        self.writers
            .last_mut()
            .expect("the selected writer is last")
    }

    /// Whose a plain line is. Only a name in its prefix or its path settles that, since people paste
    /// the lines of many programs together.
    pub fn credit_plain(&self, prefix: &str, context: Context<'_>) -> Credit {
        let mut same = self
            .writers
            .iter()
            .rev()
            .filter(|one| one.key.prefix_hash == context.prefix_hash)
            .peekable();
        let origin = same.peek().map_or_else(
            || self.origin_of(context.wrapper),
            |writer| writer.process.origin.clone(),
        );
        // `Mar 02 10:00:00 cp-1 smartd: ` has a tag, and Compose's `lab-etcd-1  | ` only a hint.
        let tag = prefix
            .trim_end()
            .strip_suffix(':')
            .and_then(|front| front.rsplit(' ').next()?.split('[').next());
        let name = origin
            .container
            .as_deref()
            .or(origin.program.as_deref())
            .or(tag)
            .and_then(naming::own_name);
        match name.map(|name| self.rules.program(name)) {
            Some(Some(program)) if !program.is_relay => Credit::Known(program),
            Some(None) => Credit::Other,
            _ => {
                let titles = [if tag.is_some() { "" } else { prefix }, &self.title];
                let launched = same.find_map(|writer| writer.credit().known());
                let titled = || {
                    titles
                        .iter()
                        .find_map(|title| naming::from_title(self.rules, title))
                };
                // `backup.sh[5000]: No space left on device`. A script is the cluster's if it runs one of its programs.
                let is_other_script = origin
                    .program
                    .as_deref()
                    .and_then(|name| name.strip_suffix(".sh"))
                    .is_some_and(|name| {
                        !self
                            .rules
                            .programs
                            .iter()
                            .any(|one| name.contains(one.name))
                    });
                match launched {
                    None if is_other_script => Credit::Other,
                    _ => Credit::Presumed(launched.or_else(titled)),
                }
            }
        }
    }

    fn origin_of(&self, wrapper: &Wrapper<'_>) -> Origin {
        wrapper
            .origin(|name| self.rules.program(name).is_some())
            .or(&self.origin)
    }

    /// The one that was selected last.
    pub fn last(&self) -> Option<&Writer> {
        self.writers.last()
    }

    pub fn latest(&mut self, prefix_hash: u64) -> Option<&mut Writer> {
        self.writers
            .iter_mut()
            .rfind(|writer| writer.key.prefix_hash == prefix_hash)
    }

    /// The latest that writes klog's or zap's records. k3s writes plain lines between them.
    pub fn latest_with_records(&mut self, prefix_hash: u64) -> Option<&mut Writer> {
        (self.writers.iter_mut())
            .rfind(|one| one.key.prefix_hash == prefix_hash && one.key.dialect != Dialect::Plain)
    }

    /// Whether a component of the cluster writes behind this prefix.
    pub fn has_component(&self, prefix_hash: u64) -> bool {
        let mut same = self
            .writers
            .iter()
            .filter(|one| one.key.prefix_hash == prefix_hash);
        same.any(|one| one.process.membership == Membership::Cluster)
    }

    pub fn send_heartbeat(&mut self, output: &mut Vec<Undated>) {
        self.writers
            .iter_mut()
            .for_each(|writer| writer.send_heartbeat(output));
    }

    /// Whether the path, or what stands around a line, names a workload as its writer.
    pub fn is_by_workload(&self, wrapper: &Wrapper<'_>) -> bool {
        self.is_workloads_file() || membership::is_workload(self.rules, &self.origin_of(wrapper))
    }

    /// A path with no container may only look like a pod's: `tickets/case-12/logs.txt`.
    fn is_workloads_file(&self) -> bool {
        self.origin.container.is_some() && membership::is_workload(self.rules, &self.origin)
    }

    pub fn start(
        &mut self,
        key: WriterKey,
        wrapper: &Wrapper<'_>,
        first_position: Position,
    ) -> Writer {
        self.runs = self.runs.wrapping_add(1);
        let origin = self.origin_of(wrapper);
        let mut mentions = [
            origin.pod.as_deref(),
            wrapper.hint,
            Some(self.title.as_str()),
        ]
        .into_iter()
        .flatten();
        let named = naming::from_origin(self.rules, &origin, key.dialect).or_else(|| {
            mentions.find_map(|text| naming::from_mention(self.rules, text, key.dialect))
        });
        let run = RunKey {
            input: self.input,
            run: self.runs,
        };
        let mut writer = Writer::new(
            self.rules,
            key,
            run,
            origin.clone(),
            first_position,
            self.is_workloads_file(),
        );
        if let Some((service, evidence)) = named {
            writer.name(service, evidence);
        }
        writer
    }
}
