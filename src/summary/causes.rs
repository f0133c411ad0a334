//! Causes as the summary stores them: in sentences, with the chain from each to what it harmed.

use super::proto;
use super::units::{count, duration, listed, milliseconds, rfc3339};
use crate::model::cause::LoggedError;
use crate::model::cause::{Cause, State, Trouble};
use crate::model::time::{Nanos, SECOND};
use crate::rules::Rules;

/// A chain is told this far.
const EFFECTS: usize = 4;
/// Characters of a quote that a terminal shows, and how many of them come before the telling words.
const GIST: usize = 360;
const LEAD_IN: usize = 120;
/// Go wraps an error from the front, so its reason stands in the last of them.
const ENDING: usize = 80;

pub(crate) fn describe(cause: &Cause) -> proto::Cause {
    let fault = cause.root.fault;
    let mut symptoms: Vec<_> = cause
        .effects
        .iter()
        .map(|effect| effect.fault.id.to_owned())
        .collect();
    symptoms.dedup();
    proto::Cause {
        id: fault.id.to_owned(),
        confidence: cause.confidence().to_owned(),
        text: text(cause),
        quote: cause.deciding.quote.to_string(),
        gist: gist(&cause.deciding.quote, cause.deciding.focus),
        lines: cause.lines.iter().map(ToString::to_string).collect(),
        next: cause.next.clone(),
        node: cause.node.clone().unwrap_or_default(),
        start: Some(cause.start)
            .filter(|start| *start > 0)
            .map(rfc3339)
            .unwrap_or_default(),
        duration_ms: milliseconds(cause.end - cause.start),
        is_over: cause.state != State::Standing,
        symptoms,
    }
}

pub(super) fn describe_error(error: &LoggedError) -> proto::LoggedError {
    let time = |time: Nanos| {
        Some(time)
            .filter(|time| *time > 0)
            .map(rfc3339)
            .unwrap_or_default()
    };
    proto::LoggedError {
        program: error.sample.who.called.to_owned(),
        node: error.node.clone().unwrap_or_default(),
        count: error.count,
        first: time(error.first),
        last: time(error.last),
        quote: error.sample.quote.to_string(),
        gist: gist(&error.sample.quote, error.sample.focus),
        lines: vec![error.position.to_string()],
    }
}

/// The fault and what it led to, in one sentence.
pub(crate) fn chain(cause: &Cause) -> String {
    let root = &cause.root;
    let place = match (&cause.node, !cause.is_guess()) {
        (Some(node), true) => format!("On {node}, "),
        (Some(node), false) => format!("Probably, on {node}, "),
        (None, true) => String::new(),
        (None, false) => "Probably ".to_owned(),
    };
    let mut text = match place.as_str() {
        "" => sentence(root.fault.says, root),
        place => place.to_owned() + &fill(root.fault.says, root),
    };
    let effects = &cause.effects[..cause.effects.len().min(EFFECTS)];
    let tell = |alike: &[Trouble]| {
        let effect = &alike[0];
        let is_same =
            effect.who == root.who && root.fault.says.starts_with("{who}") && effects.len() == 1;
        let names: Vec<_> = alike.iter().map(|one| one.who.called.to_owned()).collect();
        let who = if is_same { "it" } else { &listed(&names) };
        fill(
            &effect
                .fault
                .effect
                .unwrap_or(effect.fault.says)
                .replace("{who}", who),
            effect,
        ) + &failures(effect)
    };
    let is_alike = |one: &Trouble, other: &Trouble| {
        one.fault.is_symptom && one.fault == other.fault && one.deaths + other.deaths == 0
    };
    let effects: Vec<_> = effects.chunk_by(is_alike).map(tell).collect();
    match effects.split_last() {
        Some((only, [])) => text += &format!(", so {only}"),
        Some((last, others)) => text += &format!(", so {}, and {last}", others.join(", ")),
        None => {}
    }
    text + "."
}

fn text(cause: &Cause) -> String {
    let (root, mut text) = (&cause.root, chain(cause));
    if root.deaths > 1 {
        text += &format!(" {} exited {} times.", sentence("{who}", root), root.deaths);
    }
    text += &cost(cause);
    if cause.other_nodes > 0 {
        text += &format!(
            " {} had the same fault.",
            count(cause.other_nodes as u64, "other node")
        );
    }
    if let Some(earlier) = &cause.earlier {
        text += &format!(
            " In an earlier attempt, {}.",
            fill(earlier.fault.says, earlier)
        );
    }
    if let Some(stopped) = &cause.stopped {
        text += &format!(
            " {} had been told to stop, and the logs do not say by whom.",
            stopped.called
        );
    }
    text
}

fn failures(effect: &Trouble) -> String {
    let says_so = effect.fault.is_generic();
    match effect.deaths {
        0 => String::new(),
        1 if says_so => String::new(),
        1 => " and failed".to_owned(),
        deaths if says_so => format!(" {deaths} times"),
        deaths => format!(" and failed {deaths} times"),
    }
}

fn cost(cause: &Cause) -> String {
    let (delay, length) = (cause.delay, cause.end - cause.start);
    let time = |nanos: Nanos| duration(milliseconds(nanos));
    let mut text = match delay.waits {
        0 if length < SECOND => String::new(),
        0 if cause.root.fault.is_unknown => format!(" The error went on for {}.", time(length)),
        0 if cause.state == State::Standing => {
            format!(
                " It lasted at least {}, to the end of the log.",
                time(length)
            )
        }
        // Its lines begin after it does, and a client that backs off stops writing them early.
        0 => format!(" It lasted at least {}.", time(length)),
        1 => format!(" The wait was {}.", time(delay.longest)),
        waits if delay.stalls == 0 => format!(
            " {waits} waits took {} in all, the longest {}.",
            time(delay.waited),
            time(delay.longest)
        ),
        waits => format!(" The longest of {waits} waits was {}.", time(delay.longest)),
    };
    if delay.stalls > 0 {
        text += &format!(
            " It cost {} in {}.",
            time(delay.stalled),
            count(delay.stalls, "stall")
        );
    }
    if cause.state == State::Cleared {
        text += " It recovered.";
    }
    text
}

/// Puts the program and the subjects into one of a fault's sentences.
pub(crate) fn fill(template: &str, trouble: &Trouble) -> String {
    let subjects = Vec::from_iter(trouble.subjects.iter().map(|one| one.as_str())).join(", ");
    // Subjects are log text, so they go in last and are not read as part of the template.
    let template = template.replace("{who}", trouble.who.called);
    let optional = template
        .split_once('[')
        .and_then(|(front, rest)| Some((front, rest.split_once(']')?)));
    match optional {
        Some((front, (_, back))) if subjects.is_empty() => [front, back].concat(),
        Some((front, (part, back))) => {
            [front, &part.replace("{subject}", &subjects), back].concat()
        }
        None => template.replace("{subject}", &subjects),
    }
}

/// The same with a capital, unless it begins with a program's own name: `etcd`, but `The kernel`.
pub(crate) fn sentence(template: &str, trouble: &Trouble) -> String {
    let mut text = fill(template, trouble);
    let first = text.split([' ', '\'']).next().unwrap_or_default();
    let is_name = first == trouble.who.called
        || Rules::built_in().program(first).is_some()
        || template.starts_with("{subject}");
    if let Some(letter) = text.get_mut(..1).filter(|_| !is_name) {
        letter.make_ascii_uppercase();
    }
    text
}

/// A line without its stack trace. Of a long one, the part that matched and the end.
fn gist(quote: &str, focus: usize) -> String {
    let line = quote.split(r#","stacktrace":"#).next().unwrap_or(quote);
    let start = match focus.checked_sub(LEAD_IN) {
        Some(start) if line.len() > GIST => line.floor_char_boundary(start.min(line.len() - GIST)),
        _ => 0,
    };
    let front = if start > 0 { "…" } else { "" };
    if line.len() <= start + GIST + 3 {
        return [front, &line[start..]].concat();
    }
    let [end, ending] =
        [start + GIST - ENDING, line.len() - ENDING].map(|at| line.floor_char_boundary(at));
    [front, &line[start..end], " … ", &line[ending..]].concat()
}
