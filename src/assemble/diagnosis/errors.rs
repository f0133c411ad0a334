//! The series of errors that no rule knows. They are kept apart, so that they never push a fault out.

use super::series::Series;
use crate::model::cause::{FaultMatch, State};
use crate::model::limits::MARKS;
use crate::model::origin::Position;
use crate::model::process::Site;
use crate::model::program::{Layer, Program};
use crate::model::time::Nanos;

pub(super) const KEPT: usize = 4 * MARKS;

#[derive(Default)]
pub(super) struct Errors(pub Vec<Series>);

impl Errors {
    /// Returns the first line of a series that had to go while it went on.
    pub fn add(
        &mut self,
        line: &FaultMatch,
        site: &Site,
        position: &Position,
        time: Nanos,
    ) -> Option<Position> {
        let known = self.0.iter().rposition(|one| one.is_of(line, site));
        let oldest = || (0..self.0.len()).min_by_key(|&index| self.0[index].last);
        let gone = (known.is_none() && self.0.len() == KEPT)
            .then(oldest)
            .flatten()
            .map(|index| self.0.swap_remove(index));
        let series = match known {
            Some(index) => &mut self.0[index],
            None => self.0.push_mut(Series::new(0, line, site, position, time)),
        };
        // What a success cleared, or a long silence ended, does not add to a later run of the error.
        if series.cleared.is_some() || time - series.last > super::PAUSE {
            (series.first, series.lines) = (time, 0);
            series.is_sample_stale = true;
        }
        series.add(line, position, time);
        gone.filter(|gone| !gone.line.rule.is_routine && !gone.line.who.name.is_empty())
            .filter(|gone| gone.state(time) == State::Standing)
            .map(|gone| gone.position)
    }

    /// A program that works is past its own errors, and so are the layers that it stands on.
    pub fn clear(&mut self, who: &Program, site: &Site, time: Nanos) {
        for one in &mut self.0 {
            let is_below = one.line.who.layer <= Layer::Runtime && who.layer > Layer::Runtime;
            if one.last <= time && (one.is_by(who, site) || is_below && one.site.shares_node(site))
            {
                one.cleared.get_or_insert(time);
            }
        }
    }
}
