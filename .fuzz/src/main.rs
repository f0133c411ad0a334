//! libFuzzer on the target that `FUZZ_TARGET` names. `.fuzz/run` starts it.

#![no_main]

use std::sync::LazyLock;
use std::{env, fs};

use kube_retrace::fuzz::targets::{TARGETS, Target, dictionary, mutate};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    let target = TARGETS.iter().find(|target| target.name == name);
    target.unwrap_or_else(|| panic!("there is no target {name:?}"))
});
static SEEDS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| (TARGET.seeds)());

fn write_seeds() -> std::io::Result<()> {
    let corpus = format!("corpus/{}", TARGET.name);
    fs::create_dir_all(&corpus)?;
    for (number, seed) in SEEDS.iter().enumerate() {
        fs::write(format!("{corpus}/seed-{number}"), seed)?;
    }
    fs::write("corpus/dictionary", dictionary())
}

fuzz_target!(
    init: write_seeds().expect("room for the seeds"),
    |bytes: &[u8]| (TARGET.check)(bytes)
);

fuzz_mutator!(|room: &mut [u8], length: usize, most: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if random.bool() {
        return fuzzer_mutate(room, length, most);
    }
    let mut bytes = room[..length].to_vec();
    mutate(&mut bytes, &SEEDS, |below| random.usize(..below));
    bytes.truncate(most);
    room[..bytes.len()].copy_from_slice(&bytes);
    bytes.len()
});
