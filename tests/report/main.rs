//! `report` of the built binary: the file that it writes, and that file in Chromium.

#[path = "../support/binary.rs"]
mod binary;
mod chromium;
mod file;
#[path = "../support/logs.rs"]
mod logs;
mod pages;
#[path = "../support/shared.rs"]
#[allow(dead_code)]
mod shared;
#[path = "../support/skip.rs"]
mod skip;
#[path = "../support/startups.rs"]
mod startups;
