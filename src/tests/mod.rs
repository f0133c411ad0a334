//! Rules tested from log text to findings, without the binary.

mod causes;
mod components;
mod crash_loops;
mod findings;
mod lost_lines;
mod partial_boots;
mod startups;
mod unrelated;
