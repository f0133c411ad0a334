use super::find;

/// Bell-shaped, with a deviation of about 500.
fn noise(seed: u64, runs: usize) -> Vec<f64> {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut next = || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (state >> 40) as f64 / f64::from(1 << 24) * 1000.0
    };
    (0..runs)
        .map(|_| 10_000.0 + next() + next() + next())
        .collect()
}

#[test]
fn noise_a_drift_and_one_bad_run_are_no_step() {
    let steps = (0..1000).filter(|seed| find(&noise(*seed, 8 + *seed as usize % 30)).is_some());
    assert!(steps.count() <= 5);
    assert_eq!(
        find(&Vec::from_iter((0..20).map(|run| 1000.0 * f64::from(run)))),
        None
    );
    let mut times = noise(1, 12);
    times[11] *= 3.0;
    assert_eq!(find(&times), None);
}

#[test]
fn a_step_is_found_at_its_run() {
    for seed in 0..200 {
        let (mut times, at) = (noise(seed, 16), 4 + seed as usize % 9);
        times[at..].iter_mut().for_each(|time| *time += 5000.0);
        assert_eq!(find(&times).map(|(at, ..)| at), Some(at));
    }
}
