//! The library as another program uses it. These tests also run without the default features.

mod reading;
mod released;
#[cfg(feature = "sdk")]
mod spans;
#[path = "../support/startups.rs"]
mod startups;
mod views;

const EXAMPLE: &str = "examples/cluster-1.29";
const APISERVER: &str = include_str!("../../examples/cluster-1.29/apiserver.log");
const ETCD: &str = include_str!("../../examples/cluster-1.29/etcd.log");

/// With its year set, which a stream cannot take from a file's time.
fn replay(paths: &[&str]) -> kube_retrace::Replay {
    kube_retrace::Replay::new(paths).year(2026).unwrap()
}
