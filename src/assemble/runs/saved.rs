//! The runs of every program, into a checkpoint and back.

use super::{Run, Runs, Service};
use crate::assemble::saved::References;
use crate::model::cause::Stop;
use crate::model::saved::{proto, time};
use crate::rules::saved::name_of;

impl Runs {
    pub fn save(&self, references: &mut References) -> proto::Evidence {
        let service = |service: &Service| {
            let run = service.run.as_ref().map(|run| proto::Service {
                start: Some(references.save_line(&run.start)),
                up: run.up.as_ref().map(|line| references.save_line(line)),
                end: run.end.as_ref().map(|line| references.save_line(line)),
                writer: run.writer.map(Into::into),
                is_supervised: run.is_supervised,
                error: run.error.clone(),
                has_last_words: run.has_last_words,
                is_reaped: run.is_reaped,
                ..proto::Service::default()
            });
            proto::Service {
                program: name_of(service.program),
                site: Some((&service.site).into()),
                starts: service.starts as u32,
                failures: service.failures as u32,
                since: service.since,
                has_worked: service.has_worked,
                ..run.unwrap_or_default()
            }
        };
        let stop = |stop: &Stop| proto::Stop {
            who: name_of(stop.who),
            site: Some((&stop.site).into()),
            time: stop.time,
            until: stop.until,
            position: Some((&stop.position).into()),
            has_restarted: stop.has_restarted,
            exit: stop.exit,
        };
        proto::Evidence {
            services: self.services.iter().map(service).collect(),
            stops: self.stops.iter().map(stop).collect(),
            ..proto::Evidence::default()
        }
    }

    pub fn restore(saved: &proto::Evidence, references: &References) -> Runs {
        let line = |saved: &Option<proto::Marker>| references.line(saved.as_ref()?);
        let service = |saved: &proto::Service| {
            Some(Service {
                program: references.rules.saved_program(&saved.program)?,
                site: saved.site.clone()?.into(),
                run: line(&saved.start).map(|start| Run {
                    start,
                    writer: saved.writer.map(Into::into),
                    is_supervised: saved.is_supervised,
                    up: line(&saved.up),
                    end: line(&saved.end),
                    error: saved.error.clone(),
                    has_last_words: saved.has_last_words,
                    is_reaped: saved.is_reaped,
                }),
                starts: saved.starts.into(),
                failures: saved.failures.into(),
                since: saved.since.map(time),
                has_worked: saved.has_worked,
            })
        };
        let stop = |saved: &proto::Stop| {
            Some(Stop {
                who: references.rules.saved_program(&saved.who)?,
                site: saved.site.clone()?.into(),
                time: time(saved.time),
                until: time(saved.until),
                position: saved.position.clone()?.into(),
                has_restarted: saved.has_restarted,
                exit: saved.exit.map(time),
            })
        };
        let services = Vec::from_iter(saved.services.iter().filter_map(service));
        let place = |(index, one): (usize, &Service)| {
            Some(((one.program.called, one.site.machine?), index))
        };
        let mut runs = Runs {
            by_machine: services.iter().enumerate().filter_map(place).collect(),
            stops: saved.stops.iter().filter_map(stop).collect(),
            ..Runs::default()
        };
        services.into_iter().for_each(|service| runs.add(service));
        runs
    }
}
