//! How findings leave the assembly.

use super::cause::{Cause, Diagnosis};
use super::event::Event;
use super::finding::{Boot, BootWindow, Bootstrap, Burst, Incident, PlacedOperation};
use super::load::Load;
use super::marker::Note;
use super::pod::PodStart;
use super::startup::Startup;
use super::time::Nanos;

/// Each call does nothing by default, and a pair of observers passes it to both.
macro_rules! observer {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $kind:ty),*);)*) => {
        /// Receives findings as soon as each is whole. Every operation is seen three times: on
        /// arrival, after the join, and in its burst.
        pub(crate) trait Observer {
            /// Whether operations should keep the text that they were read from.
            fn wants_excerpts(&self) -> bool {
                false
            }
            /// Whether it wants each cause as it appears, and a ready start-up without the wait for more nodes.
            fn is_prompt(&self) -> bool {
                false
            }
            $($(#[$doc])* fn $name(&mut self, $(_: $kind),*) {})*
        }

        impl<A: Observer, B: Observer> Observer for (A, B) {
            fn wants_excerpts(&self) -> bool {
                self.0.wants_excerpts() || self.1.wants_excerpts()
            }
            fn is_prompt(&self) -> bool {
                self.0.is_prompt() || self.1.is_prompt()
            }
            $(fn $name(&mut self, $($argument: $kind),*) {
                self.0.$name($($argument),*);
                self.1.$name($($argument),*);
            })*
        }
    };
}

observer! {
    /// An ordinary line that means something, before it becomes part of a finding.
    fn noted(event: &Event, note: &Note);
    /// Requests of any speed. They come before the stall that they may explain.
    fn served(event: &Event, load: &Load);
    fn arrived(operation: &PlacedOperation);
    fn joined(operations: &[PlacedOperation]);
    /// `window_open` says that a boot window which may contain it is still to come.
    fn burst(burst: &Burst, window_open: bool);
    /// Operations of a log that is not the cluster's own. They belong to no stall and no boot.
    fn unrelated(burst: &Burst);
    fn incident(incident: &Incident, window_open: bool);
    fn boot(boot: &Boot);
    /// A boot, already reported, that its bootstrap will count but not hold.
    fn omitted_boot(boot: &Boot);
    fn bootstrap(bootstrap: &Bootstrap);
    fn boot_window(window: &BootWindow);

    fn startup(startup: &Startup);
    fn pod(pod: &PodStart);
    /// A cause as the lines up to `now` show it. Only a prompt observer is told.
    fn appeared(cause: &Cause, now: Nanos);
    /// Everything so far has been reported.
    fn drained();
    /// Comes last, and only in a replay.
    fn diagnosed(diagnosis: &Diagnosis);
}
