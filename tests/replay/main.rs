//! `show` and `export --output` of the built binary: what spans and words a log gives.

#[path = "../support/audit.rs"]
mod audit;
#[path = "../support/binary.rs"]
mod binary;
mod boots;
mod bundles;
mod cases;
mod causes;
mod copies;
mod corpus;
mod damage;
mod filters;
mod fleet;
mod forms;
mod harness;
mod joins;
mod journals;
mod lab;
mod layouts;
mod list_limits;
#[path = "../support/logs.rs"]
mod logs;
mod newer_forms;
mod pods;
mod real_node;
mod released;
mod reported;
mod requests;
mod requests_recorded;
mod scraps;
mod screens;
mod secrets;
mod settling;
#[path = "../support/shared.rs"]
mod shared;
mod show;
#[path = "../support/skip.rs"]
mod skip;
mod startup_views;
#[path = "../support/startups.rs"]
mod startups;
mod subset;
mod terminal;
mod time;
mod verdict;
#[path = "../support/workload.rs"]
mod workload;
mod wrappers;
