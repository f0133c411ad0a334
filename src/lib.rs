//! Says why a Kubernetes cluster was slow or did not come up, from its logs.
//!
//! It reads the logs of the control plane, of the nodes and of the installer, and the audit log.
//! The [`Summary`] has the cause, the start-up's critical path, the boots and the stalls. The same
//! findings become OpenTelemetry spans with their real times.
//!
//! ```
//! use kube_retrace::Replay;
//!
//! let summary = Replay::new(["examples/cluster-1.29"]).timezone("UTC")?.summary()?;
//! assert!(summary.verdict().next().is_some_and(|first| first.contains("ready by 7.36 s")));
//! println!("{summary}");
//! # Ok::<(), kube_retrace::Error>(())
//! ```
//!
//! [`view`] has the boots, stalls and citations of a [`Summary`] as plain data. A [`Reading`] takes
//! streams, tells its progress and can be cancelled. `Replay::spans` hands the spans to any
//! `SpanExporter`; `examples/exporter.rs` shows how.
//!
//! # Features
//!
//! Both are on by default. With neither, the crate reads logs into summaries.
//!
//! - `sdk`: `Replay::spans`, and the `opentelemetry` and `opentelemetry_sdk` crates re-exported.
//! - `cli`: the `kube-retrace` command. It adds nothing to the library.

// The core has parts that only the command uses, or only `follow`, which needs Unix. The full build
// finds what is really unused.
#![cfg_attr(not(all(unix, feature = "cli")), allow(dead_code, unused_imports))]

mod assemble;
#[cfg(all(unix, feature = "cli"))]
mod checkpoint;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod compare;

mod error;
#[cfg(feature = "cli")]
mod export;
#[cfg(all(unix, feature = "cli"))]
mod follow;
mod frame;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod input;
mod layout;
mod model;
mod parse;
mod pipeline;
mod replay;
mod report;
mod rules;
#[cfg(feature = "sdk")]
mod sdk;

mod summary;
#[cfg(test)]
mod tests;

#[cfg(feature = "sdk")]
pub use {opentelemetry, opentelemetry_sdk};

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as cli_main;
pub use error::Error;
pub use model::failure::InputFailure;
pub use replay::{Layout, Progress, Reading, Replay};
pub use report::{Summary, view};

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryManual;
