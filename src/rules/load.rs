//! Reads rule files, looks up the names in them, and says where and why one is wrong.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::advice::{Commands, Network, Platform, Texts};
use super::matcher::Index;
use super::rule::{Author, GROUPS, Rule, Written};
use super::{BUILT_IN, Rules, needles};
use crate::model::cause::{Fault, FaultRule, INSTALLER_FAULTS};
use crate::model::id::Id;
use crate::model::marker::{IncidentRule, KNOWN_TO_ENGINES, Marker};
use crate::model::order::Order;
use crate::model::pattern::Pattern;
use crate::model::program::{Dialect, Layer, Program};
use crate::model::signal::Activity;
use crate::model::wait::KnownWait;

/// A rule may give one value in place of a list for these.
const LISTS: [&str; 8] = [
    "begins",
    "contains",
    "dialect",
    "info_from",
    "pattern",
    "sample",
    "unless",
    "writers",
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, bound = "'de: 'static")]
struct File {
    /// For the rules that name none.
    dialect: Option<Dialect>,
    program: Option<Spanned<Program>>,
    rule: Vec<Spanned<Written>>,
    // Any file may name what these define.
    fault: BTreeMap<&'static str, Spanned<Fault>>,
    wait: BTreeMap<&'static str, Spanned<KnownWait>>,
    work: BTreeMap<&'static str, Activity>,
    patterns: Texts,
    commands: Texts,
    distribution: Vec<Platform>,
    runtime: Vec<Platform>,
    network: Network,
}

/// A file's name and text, for saying where something is wrong.
#[derive(Clone, Copy)]
struct Source<'a> {
    name: &'a str,
    text: &'static str,
    is_users: bool,
}

/// What the files so far have defined.
#[derive(Default)]
struct Loader {
    programs: Vec<&'static Program>,
    faults: BTreeMap<&'static str, &'static Fault>,
    waits: Vec<&'static KnownWait>,
    markers: Vec<&'static Marker>,
    work: BTreeMap<&'static str, Activity>,
    patterns: Texts,
    advice: Commands,
}

/// Rules are never freed, so the same files give the same rules again.
pub(super) fn load_once(files: &[(String, String)]) -> Result<&'static Rules, String> {
    static LOADED: Mutex<Vec<&'static Rules>> = Mutex::new(Vec::new());
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(rules) = loaded.iter().find(|rules| rules.users == hash(files)) {
        return Ok(rules);
    }
    Ok(loaded.push_mut(load(files)?))
}

fn hash(files: &[(String, String)]) -> Option<Id> {
    let id = files
        .iter()
        .fold(Id::of("rules"), |id, (_, text)| id.text(text));
    (!files.is_empty()).then(|| id.finish())
}

pub(super) fn load(users: &[(String, String)]) -> Result<&'static Rules, String> {
    let built_in = BUILT_IN.map(|(name, text)| Source {
        name,
        text,
        is_users: false,
    });
    let own = users.iter().map(|(name, text)| Source {
        name,
        text: text.clone().leak(),
        is_users: true,
    });
    let mut loader = Loader {
        markers: KNOWN_TO_ENGINES.to_vec(),
        ..Loader::default()
    };
    // A rule may name what a later file defines, so all definitions are read first.
    let mut written = Vec::new();
    for source in built_in.into_iter().chain(own) {
        let mut file = source.parse()?;
        let owner = loader.define(&mut file, source)?;
        written.extend(
            file.rule
                .into_iter()
                .map(|rule| (rule, owner, file.dialect, source)),
        );
    }
    let (mut all, mut places) = (Vec::new(), Vec::new());
    for (rule, .., source) in &mut written {
        loader.define_mark(rule.get_mut(), source.is_users);
    }
    // A user's rule wins over a built-in one.
    written.order_by_key(|(.., source)| !source.is_users);
    for (rule, owner, dialect, source) in written {
        let span = rule.span();
        let rule = loader.rule(
            rule.into_inner(),
            owner,
            dialect,
            all.len(),
            source.is_users,
        );
        all.push(rule.map_err(|reason| source.error(&span, &reason))?);
        places.push((source, span));
    }
    let rules = loader.finish(all, hash(users));
    for (index, (source, span)) in places
        .iter()
        .enumerate()
        .filter(|(_, (source, _))| source.is_users)
    {
        rules
            .check_samples(index)
            .map_err(|reason| source.error(span, &reason))?;
    }
    Ok(rules)
}

impl Source<'_> {
    fn parse(self) -> Result<File, String> {
        let describe =
            |error: toml::de::Error| self.error(&error.span().unwrap_or_default(), error.message());
        let mut table = DeTable::parse(self.text).map_err(describe)?;
        table
            .get_mut()
            .iter_mut()
            .for_each(|(key, value)| prepare(value, key.get_ref() == "rule"));
        File::deserialize(toml::de::Deserializer::from(table)).map_err(describe)
    }

    fn error(self, span: &Range<usize>, reason: &str) -> String {
        let line = 1 + self
            .text
            .bytes()
            .take(span.start)
            .filter(|byte| *byte == b'\n')
            .count();
        format!("{}:{line}: {reason}", self.name)
    }
}

/// Makes each string outlive the parse, and each single value of a rule's list a list.
fn prepare(value: &mut Spanned<DeValue<'static>>, is_rule: bool) {
    match value.get_mut() {
        DeValue::String(text @ Cow::Owned(_)) => *text = Cow::Borrowed(text.to_string().leak()),
        DeValue::Array(items) => items.iter_mut().for_each(|item| prepare(item, is_rule)),
        DeValue::Table(table) => {
            for (key, value) in table.iter_mut() {
                prepare(value, false);
                if is_rule && LISTS.contains(&&**key.get_ref()) && !value.get_ref().is_array() {
                    *value.get_mut() = DeValue::Array([value.clone()].into_iter().collect());
                }
            }
        }
        _ => {}
    }
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

fn ensure(holds: bool, reason: impl Into<String>) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| reason.into())
}

pub(super) fn check(pattern: &Pattern) -> Result<(), String> {
    let regex = pattern
        .compile()
        .map_err(|error| format!("`{}` is no valid pattern: {error}", pattern.source))?;
    let mut names = regex.capture_names().flatten();
    names.try_for_each(|name| {
        ensure(
            GROUPS.contains(&name),
            format!("the group `{name}` is none of {}", GROUPS.join(", ")),
        )
    })
}

impl Loader {
    /// Returns the file's program.
    fn define(
        &mut self,
        file: &mut File,
        source: Source<'_>,
    ) -> Result<Option<&'static Program>, String> {
        self.work.append(&mut file.work);
        self.patterns.append(&mut file.patterns);
        self.advice.network.add(&mut file.network);
        self.advice.add(
            &mut file.commands,
            &mut file.distribution,
            &mut file.runtime,
        );
        for (id, wait) in std::mem::take(&mut file.wait) {
            let (span, wait) = (wait.span(), wait.into_inner());
            let patterns = wait
                .phase
                .iter()
                .map(|(_, names)| names)
                .chain([&wait.stage])
                .filter(|_| source.is_users)
                .try_for_each(check);
            ensure(
                !wait.says.is_empty() && (wait.phase.is_some() || !wait.stage.source.is_empty()),
                "a wait needs `says`, and `stage` or `phase`",
            )
            .and(patterns)
            .map_err(|reason| source.error(&span, &reason))?;
            self.waits.push(leak(KnownWait { id, ..wait }));
        }
        let mut faults = Vec::from_iter(std::mem::take(&mut file.fault));
        // One that shares another's id may leave its advice out.
        faults.order_by_key(|(_, fault)| fault.get_ref().next.is_empty());
        for (key, fault) in faults {
            let span = fault.span();
            self.define_fault(key, fault.into_inner())
                .map_err(|reason| source.error(&span, &reason))?;
        }
        let Some(program) = file.program.take() else {
            return Ok(None);
        };
        let (span, mut program) = (program.span(), program.into_inner());
        let is_sound =
            ensure(!program.name.is_empty(), "the program has no `name`").and_then(|()| {
                ensure(
                    !source.is_users || program.boot.is_none(),
                    "only a built-in program has a `boot`",
                )
            });
        is_sound.map_err(|reason| source.error(&span, &reason))?;
        // A user's file may add rules to a built-in program.
        if let Some(known) = self.programs.iter().find(|one| one.name == program.name) {
            return Ok(Some(known));
        } else if program.called.is_empty() {
            program.called = program.name;
        }
        if source.is_users {
            program.mentions.push(program.name);
            program.is_users = true;
        }
        Ok(Some(self.programs.push_mut(leak(program))))
    }

    fn define_fault(&mut self, key: &'static str, mut fault: Fault) -> Result<(), String> {
        if fault.id.is_empty() {
            fault.id = key;
        }
        if let Some(same) = self.faults.get(fault.id).filter(|_| fault.next.is_empty()) {
            (fault.next, fault.next_on) = (same.next, same.next_on.clone());
        }
        let is_id = fault
            .id
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        ensure(is_id, "a fault's name has only letters, digits and `-`")?;
        ensure(
            !fault.says.is_empty() && !fault.next.is_empty(),
            "a fault needs `says` and `next`",
        )?;
        ensure(
            self.faults.insert(key, leak(fault)).is_none(),
            format!("there is a fault `{key}` already"),
        )
    }

    fn define_mark(&mut self, rule: &mut Written, is_users: bool) {
        let name = rule.mark.or(rule.milestone);
        let Some(name) = name.filter(|name| self.marker(name).is_none()) else {
            return;
        };
        let mut signal = rule.signal;
        if let Some(activity) = signal.as_mut().and_then(|signal| signal.activity()) {
            let known = self.work.get(activity.name).copied().unwrap_or_default();
            *activity = Activity {
                name: activity.name,
                ..known
            };
        }
        let mut milestones = std::mem::take(&mut rule.milestones);
        milestones.extend(rule.milestone.map(|name| (Pattern::default(), name)));
        if let Some((name, exact)) = rule.if_rough.zip(rule.incident.as_ref()) {
            let incident = Some(IncidentRule {
                is_exact: false,
                ..exact.clone()
            });
            self.markers.push(leak(Marker {
                incident,
                ..Marker::new(name)
            }));
        }
        self.markers.push(leak(Marker {
            name,
            incident: rule.incident.take(),
            milestones,
            is_creation: rule.is_creation,
            shows_new_cluster: rule.shows_new_cluster,
            signal,
            is_users,
        }));
    }

    fn marker(&self, name: &str) -> Option<&'static Marker> {
        self.markers
            .iter()
            .copied()
            .find(|marker| marker.name == name)
    }

    fn rule(
        &self,
        mut rule: Written,
        owner: Option<&'static Program>,
        dialect: Option<Dialect>,
        order: usize,
        is_users: bool,
    ) -> Result<Rule, String> {
        let (has_needles, is_inferred) = (
            !rule.contains.is_empty(),
            rule.inferred.is_some() && !is_users,
        );
        ensure(
            is_inferred || rule.begins.is_empty() == has_needles,
            "a rule needs either `begins` or `contains`",
        )?;
        ensure(!rule.begins.contains(&""), "`begins` is empty")?;
        let is_long = rule
            .contains
            .iter()
            .all(|needle| needle.len() >= needles::SHORTEST);
        ensure(
            is_long,
            format!("`contains` needs at least {} characters", needles::SHORTEST),
        )?;
        ensure(
            !rule.sample.is_empty() && (is_inferred || rule.near_miss.is_some()),
            "a rule needs a `sample` and a `near_miss`",
        )?;
        for pattern in rule
            .pattern
            .iter_mut()
            .chain(&mut rule.capture)
            .chain(&mut rule.unless)
        {
            if let Some(name) = pattern.source.strip_prefix('@') {
                pattern.source = self
                    .patterns
                    .get(name)
                    .ok_or(format!("there is no pattern `{name}`"))?;
            }
            pattern.ignores_case = has_needles;
            is_users.then(|| check(pattern)).transpose()?;
        }
        let marker = rule
            .mark
            .or(rule.milestone)
            .and_then(|name| self.marker(name));
        let mut of_milestones = marker
            .iter()
            .filter(|_| is_users)
            .flat_map(|marker| &marker.milestones);
        of_milestones.try_for_each(|(pattern, _)| check(pattern))?;
        let named = rule.fault.map(|key| {
            self.faults.get(key).ok_or(format!(
                "there is no fault `{key}`: define it as [fault.{key}]"
            ))
        });
        let fault = named.transpose()?.map(|fault| FaultRule {
            fault,
            proof: rule.proof,
            harms: rule.harms,
            is_guess: rule.guess,
            is_routine: rule.routine,
            inferred: rule.inferred.filter(|_| is_inferred),
            order,
            key: rule
                .sample
                .iter()
                .take(1)
                .chain(&rule.fault)
                .fold(Id::of("rule"), |id, text| id.exact(text))
                .finish(),
        });
        let follows = fault.iter().flat_map(|rule| &rule.fault.follows);
        for id in rule
            .clears
            .iter()
            .flatten()
            .chain(&rule.rules_out)
            .chain(follows)
        {
            ensure(
                *id == INSTALLER_FAULTS || self.faults.contains_key(id),
                format!("there is no fault `{id}`"),
            )?;
        }
        let has_meaning = marker.is_some()
            || fault.is_some()
            || rule.clears.is_some()
            || !rule.rules_out.is_empty();
        ensure(
            has_meaning,
            "a rule needs a `fault`, a `milestone` or `clears`",
        )?;
        if rule.dialect.is_empty() {
            rule.dialect.extend(dialect);
        }
        Ok(Rule {
            owner,
            author: rule
                .by
                .unwrap_or(owner.map_or(Author::Anyone, |_| Author::Owner)),
            marker,
            if_rough: rule.if_rough.and_then(|name| self.marker(name)),
            fault: fault.map(leak),
            has_open_end: rule
                .pattern
                .iter()
                .any(|pattern| pattern.source.contains("(?<rest>")),
            written: rule,
        })
    }

    fn finish(mut self, all: Vec<Rule>, users: Option<Id>) -> &'static Rules {
        self.programs.order_by_key(|program| !program.is_pod());
        let mut faults = Vec::from_iter(self.faults);
        faults.order_by_key(|(key, fault)| (fault.id, *key != fault.id));
        let unnamed = [
            ("a process", Layer::Api),
            ("a controller", Layer::Controller),
            ("the installer", Layer::Installer),
            ("the runtime", Layer::Runtime),
        ];
        leak(Rules {
            index: Index::new(&all, &self.programs, users.is_some()),
            programs: self.programs,
            faults: faults.into_iter().map(|(_, fault)| fault).collect(),
            waits: self.waits,
            markers: self.markers,
            advice: self.advice,
            unnamed: unnamed.map(|(called, layer)| Program {
                called,
                layer,
                ..Program::default()
            }),

            all,
            users,
        })
    }
}
