//! Rules tested from log text to findings, without the binary.

mod components;
mod findings;
mod unrelated;
