//! Lines and causes into a checkpoint and back. What names a program or a fault that the rules no
//! longer have is left out.

use std::sync::Arc;

use crate::model::cause::{Cause, FaultMatch, State, Trouble};
use crate::model::event::{Content, Event};
use crate::model::id::Id;
use crate::model::marker::Note;
use crate::model::process::Process;
use crate::model::saved::{self, length, proto, time};
use crate::model::startup::LogLine;
use crate::model::text::LogText;
use crate::rules::{Rules, saved::name_of};

/// The rules and the processes that saved lines refer to.
pub(super) struct References {
    pub rules: &'static Rules,
    pub processes: Vec<Arc<Process>>,
}

impl References {
    pub fn save_line(&mut self, line: &LogLine) -> proto::Marker {
        let known = self
            .processes
            .iter()
            .rposition(|known| *known == line.process);
        let process = known.unwrap_or_else(|| {
            self.processes.push(line.process.clone());
            self.processes.len() - 1
        });
        proto::Marker {
            id: line.id.to_bytes(),
            time: line.time,
            process: process as u32,
            line: line.text.as_ref().map(ToString::to_string),
            position: Some((&line.position).into()),
            ..proto::Marker::default()
        }
    }

    pub fn line(&self, saved: &proto::Marker) -> Option<LogLine> {
        Some(LogLine {
            id: Id::from_bytes(&saved.id)?,
            time: time(saved.time),
            process: self.processes.get(saved.process as usize)?.clone(),
            position: saved
                .position
                .clone()
                .map_or_else(saved::position, Into::into),
            text: saved.line.as_deref().map(|line| LogText::new(line).into()),
        })
    }

    pub fn save_event(&mut self, event: &Event) -> Option<proto::Marker> {
        let Content::Note(note) = &event.content else {
            return None;
        };
        Some(proto::Marker {
            kind: note.marker.name.to_owned(),
            component: (note.component != event.process.component)
                .then(|| note.component.map(name_of).unwrap_or_default()),
            subject: note.subject.to_string(),
            detail: note.detail.to_string(),
            took: note.took,
            fault: note
                .fault
                .as_deref()
                .filter(|fault| fault.is_last_words || note.detail.is_empty())
                .map(Into::into),
            ..self.save_line(&event.into())
        })
    }

    pub fn event(&self, saved: &proto::Marker) -> Option<Event> {
        let line = self.line(saved)?;
        let component = saved
            .component
            .as_deref()
            .map_or(line.process.component, |name| {
                self.rules.saved_program(name)
            });
        Some(Event {
            id: line.id,
            logged: line.time,
            started: line.time,
            process: line.process,
            position: line.position,
            content: Content::Note(Note {
                subject: LogText::new(&saved.subject),
                took: saved.took,
                line: line.text,
                fault: self.fault(&saved.fault).map(Box::new),
                ..Note::new(
                    self.rules.saved_marker(&saved.kind)?,
                    component,
                    LogText::new(&saved.detail),
                )
            }),
        })
    }

    pub fn fault(&self, saved: &Option<proto::FaultLine>) -> Option<FaultMatch> {
        let saved = saved.as_ref()?;
        let (rule, who) = (
            self.rules.saved_rule(saved.rule.as_ref()?)?,
            self.rules.saved_program(&saved.who)?,
        );
        let line =
            FaultMatch::inferred(rule, who, &saved.subject, length(saved.took), &saved.quote);
        Some(FaultMatch {
            place: saved.place,
            is_last_words: saved.is_last_words,
            writer_age: length(saved.writer_age),
            focus: line.quote.floor_char_boundary(saved.focus as usize),
            ..line
        })
    }

    pub fn save_cause(&self, boot: Id, cause: &Cause) -> proto::BootCause {
        let trouble = |trouble: &Trouble| proto::Trouble {
            rule: self
                .rules
                .fault_rules()
                .find(|rule| rule.fault == trouble.fault)
                .map(Into::into),
            who: name_of(trouble.who),
            subjects: trouble.subjects.iter().map(ToString::to_string).collect(),
            deaths: trouble.deaths as u32,
        };
        proto::BootCause {
            boot: boot.to_bytes(),
            chain: [&cause.root]
                .into_iter()
                .chain(&cause.effects)
                .map(trouble)
                .collect(),
            earlier: cause.earlier.as_ref().map(trouble),
            stopped: cause.stopped.map(name_of),
            deciding: Some((&cause.deciding).into()),
            time: cause.time,
            next: cause.next.clone(),
            node: cause.node.clone(),
            other_nodes: cause.other_nodes as u32,
            start: cause.start,
            end: cause.end,
            state: saved::name_of(cause.state),
            delay: Some(cause.delay.into()),
        }
    }

    pub fn cause(&self, saved: &proto::BootCause) -> Option<(Id, Arc<Cause>)> {
        let trouble = |saved: &proto::Trouble| {
            Some(Trouble {
                fault: self.rules.saved_rule(saved.rule.as_ref()?)?.fault,
                who: self.rules.saved_program(&saved.who)?,
                subjects: saved
                    .subjects
                    .iter()
                    .map(|subject| LogText::new(subject))
                    .collect(),
                deaths: saved.deaths.into(),
            })
        };
        let (root, effects) = saved.chain.split_first()?;
        let cause = Cause {
            root: trouble(root)?,
            effects: effects.iter().filter_map(trouble).collect(),
            earlier: saved.earlier.as_ref().and_then(trouble),
            stopped: saved
                .stopped
                .as_ref()
                .and_then(|name| self.rules.saved_program(name)),
            deciding: self.fault(&saved.deciding)?,
            time: time(saved.time),
            next: saved.next.clone(),
            lines: vec![saved::position()],
            node: saved.node.clone(),
            other_nodes: saved.other_nodes as usize,
            start: time(saved.start),
            end: time(saved.end),
            state: saved::named(&saved.state).unwrap_or(State::Faded),
            delay: saved.delay.unwrap_or_default().into(),
        };
        Some((Id::from_bytes(&saved.boot)?, Arc::new(cause)))
    }
}

impl From<&FaultMatch> for proto::FaultLine {
    fn from(line: &FaultMatch) -> Self {
        Self {
            rule: Some(line.rule.into()),
            place: line.place,
            who: name_of(line.who),
            subject: line.subject.to_string(),
            took: line.took,
            is_last_words: line.is_last_words,
            writer_age: line.writer_age,
            quote: line.quote.to_string(),
            focus: line.focus as u64,
        }
    }
}
