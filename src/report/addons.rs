//! Add-ons for a terminal: when each was created, and the wait before it.

use super::screen::{Bar, Row};
use super::text::Page;
use crate::model::harmless::shortened;
use crate::summary::units::{between, duration};

const LISTED: usize = 20;

impl Page<'_> {
    pub(super) fn addons(&self) -> String {
        let (addons, origin) = (self.summary.shown_addons(), self.summary.addon_origin());
        let Some(last) = addons.last() else {
            return String::new();
        };
        let rows = addons.iter().take(LISTED).map(|addon| {
            let created = between(origin, &addon.created);
            Row {
                name: shortened(&addon.name, 32),
                time: duration(created),
                bar: Bar::of(
                    created - addon.wait_ms,
                    addon.wait_ms,
                    between(origin, &last.created),
                    '█',
                ),
                remark: addon.remarks(origin).join("; "),
                has_failed: false,
            }
        });
        let text = self
            .screen
            .heading("Add-ons: when each was created, and the wait before it")
            + &self.screen.chart(rows, true);
        match addons.len().saturating_sub(LISTED) {
            0 => text,
            more => text + &format!("  The JSON lists {more} more.\n"),
        }
    }
}
