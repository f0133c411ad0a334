//! What to do about a fault, in the commands of the distribution and the runtime that the logs show.

use std::collections::BTreeMap;

use super::Rules;
use crate::model::cause::Fault;
use crate::model::process::Process;
use crate::model::reason::NetworkError;

pub(super) type Texts = BTreeMap<&'static str, &'static str>;

#[derive(Default)]
pub(super) struct Commands {
    default: Texts,
    distributions: Vec<Platform>,
    runtimes: Vec<Platform>,
    pub network: Network,
}

/// What to check after a network error, where no rule says more.
#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields, bound = "'de: 'static")]
pub(super) struct Network {
    /// What usually listens on each.
    ports: Texts,
    /// By the failure's first words. `{target}` stands for what was called.
    next: Texts,
}

impl Network {
    pub fn add(&mut self, other: &mut Network) {
        self.ports.append(&mut other.ports);
        self.next.append(&mut other.next);
    }

    /// It holds no log text, so that `compare` can tell it for our own.
    fn text(&self, failure: &str, port: &str) -> Option<String> {
        let target = match self.ports.get(port) {
            Some(usual) => format!("the quoted address, which has the port of {usual}"),
            None => "the quoted address".to_owned(),
        };
        Some(self.next.get(failure)?.replace("{target}", &target))
    }
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Platform {
    name: &'static str,
    names: Vec<&'static str>,
    words: Vec<&'static str>,
    commands: Texts,
}

/// The names of the distributions and runtimes that the logs have shown.
#[derive(Default)]
pub(crate) struct Platforms(Vec<&'static str>);

impl Commands {
    pub fn add(
        &mut self,
        default: &mut Texts,
        distributions: &mut Vec<Platform>,
        runtimes: &mut Vec<Platform>,
    ) {
        self.default.append(default);
        self.distributions.append(distributions);
        self.runtimes.append(runtimes);
    }

    fn text(
        &self,
        fault: &Fault,
        distribution: Option<&Platform>,
        runtime: Option<&Platform>,
    ) -> String {
        let own = distribution.and_then(|distribution| fault.next_on.get(distribution.name));
        let tables = distribution
            .into_iter()
            .chain(runtime)
            .map(|platform| &platform.commands);
        let fill = |text: String, (name, command): (&&str, &&str)| {
            text.replace(&format!("{{{name}}}"), command)
        };
        tables
            .chain([&self.default])
            .flatten()
            .fold(own.unwrap_or(&fault.next).to_string(), fill)
    }
}

impl Platform {
    fn is_shown_by(&self, text: &str) -> bool {
        self.names.contains(&text) || self.words.iter().any(|word| text.contains(word))
    }
}

impl Platforms {
    pub fn save(&self) -> Vec<String> {
        self.0.iter().map(ToString::to_string).collect()
    }

    pub fn restore(rules: &Rules, saved: &[String]) -> Platforms {
        let all = rules
            .advice
            .distributions
            .iter()
            .chain(&rules.advice.runtimes);
        Platforms(
            all.map(|one| one.name)
                .filter(|name| saved.iter().any(|seen| seen == name))
                .collect(),
        )
    }

    pub fn see_process(&mut self, rules: &Rules, process: &Process) {
        let origin = &process.origin;
        let names = [
            &origin.program,
            &origin.namespace,
            &origin.node,
            &process.version,
        ];
        names
            .into_iter()
            .flatten()
            .chain([&process.service])
            .for_each(|name| self.see(rules, name));
    }

    /// `text` is a name, or a line.
    pub fn see(&mut self, rules: &Rules, text: &str) {
        for platform in rules
            .advice
            .distributions
            .iter()
            .chain(&rules.advice.runtimes)
        {
            if !self.0.contains(&platform.name) && platform.is_shown_by(text) {
                self.0.push(platform.name);
            }
        }
    }

    /// `quote` is the deciding line. Where the logs show several runtimes, only it can say which.
    pub fn next(&self, rules: &Rules, fault: &Fault, quote: &str) -> String {
        let (advice, is_seen) = (&rules.advice, |platform: &&Platform| {
            self.0.contains(&platform.name)
        });
        let error = NetworkError::of(quote).filter(|_| fault.names_no_reason());
        if let Some(text) = error.and_then(|error| advice.network.text(error.failure, error.port)) {
            return text;
        }
        let mut runtimes = advice.runtimes.iter().filter(is_seen);
        let only = runtimes.next().filter(|_| runtimes.next().is_none());
        let quoted = advice
            .runtimes
            .iter()
            .find(|runtime| runtime.is_shown_by(quote));
        advice.text(
            fault,
            advice.distributions.iter().find(is_seen),
            quoted.or(only),
        )
    }
}

impl Rules {
    /// Every text that `Platforms::next` can give for the fault.
    pub fn every_advice(&'static self, fault: &Fault) -> impl Iterator<Item = String> {
        let or_none = |list: &'static [Platform]| [None].into_iter().chain(list.iter().map(Some));
        let network = &self.advice.network;
        let of_network = network.next.keys().flat_map(|failure| {
            network
                .ports
                .keys()
                .chain([&""])
                .filter_map(|port| network.text(failure, port))
        });
        or_none(&self.advice.distributions)
            .flat_map(move |distribution| {
                or_none(&self.advice.runtimes)
                    .map(move |runtime| self.advice.text(fault, distribution, runtime))
            })
            .chain(of_network.filter(|_| fault.names_no_reason()))
    }
}
