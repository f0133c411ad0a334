//! Open incidents into a checkpoint and back. They are kept as sums, for a storm has many lines.

use std::sync::Arc;

use super::{Incidents, OpenIncident};
use crate::model::finding::Incident;
use crate::model::id::Id;
use crate::model::operation::Timing;
use crate::model::saved::{self, proto};
use crate::model::span::Value;
use crate::model::text::redact;
use crate::rules::Rules;
use proto::attribute::Value as Saved;

impl Incidents {
    pub fn save(&self) -> proto::Assembly {
        let group = |(run, name): &(_, String)| proto::ApiGroup {
            run: Some(proto::Run::from(*run)),
            name: name.clone(),
        };
        proto::Assembly {
            incidents: self.open.iter().map(save).collect(),
            known_groups: self.known_groups.iter().map(group).collect(),
            ..proto::Assembly::default()
        }
    }

    pub fn restore(rules: &'static Rules, assembly: &proto::Assembly) -> Incidents {
        let group = |group: &proto::ApiGroup| Some((group.run?.into(), group.name.clone()));
        let incidents = assembly.incidents.iter().cloned();
        Incidents {
            open: incidents
                .filter_map(|saved| restore(rules, saved))
                .collect(),
            known_groups: assembly.known_groups.iter().filter_map(group).collect(),
        }
    }
}

fn save(OpenIncident { incident, closes }: &OpenIncident) -> proto::Incident {
    let attribute = |(key, value): &(&str, Value<'_>)| proto::Attribute {
        key: (*key).to_owned(),
        value: Some(match value {
            Value::Text(text) => Saved::Text(text.to_string()),
            Value::Int(number) => Saved::Number(*number),
            Value::Bool(flag) => Saved::Flag(*flag),
        }),
    };
    proto::Incident {
        id: incident.id.to_bytes(),
        kind: saved::name_of(incident.kind),
        name: incident.name.clone(),
        start: incident.start,
        end: incident.end,
        closes: *closes,
        is_exact: incident.timing == Timing::Exact,
        count: incident.count,
        error: incident.error.clone(),
        attributes: incident.attributes.iter().map(attribute).collect(),
        process: Some(incident.process.as_ref().into()),
    }
}

fn restore(rules: &'static Rules, saved: proto::Incident) -> Option<OpenIncident> {
    let attribute = |attribute: proto::Attribute| {
        let value = match attribute.value? {
            Saved::Text(text) => text.into(),
            Saved::Number(number) => number.into(),
            Saved::Flag(flag) => Value::Bool(flag),
        };
        // Keys are static. These are few, and read once in the life of the process.
        Some((&*attribute.key.leak(), value))
    };
    let incident = Incident {
        id: Id::from_bytes(&saved.id)?,
        kind: saved::named(&saved.kind)?,
        name: saved.name,
        start: saved.start,
        end: saved.end,
        timing: Timing::exact_if(saved.is_exact),
        count: saved.count,
        error: saved.error.map(|error| redact(&error).into_owned()),
        attributes: saved.attributes.into_iter().filter_map(attribute).collect(),
        process: Arc::new(rules.saved_process(saved.process?)),
        position: saved::position(),
    };
    Some(OpenIncident {
        incident,
        closes: saved.closes,
    })
}
