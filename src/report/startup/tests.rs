use super::*;

#[test]
fn any_path_keeps_every_stage_and_shows_its_longest_alone() {
    let mut random = fastrand::Rng::with_seed(1);
    for stages in 1..200 {
        let stage = |number: i32| Stage {
            name: number.to_string(),
            duration_ms: random.f64().powi(4) * 1e5,
            ..Stage::default()
        };
        let mut path: Vec<Stage> = (0..stages).map(stage).collect();
        let rows = stretches(&path, 15);
        assert!(rows.len() <= 15);
        assert_eq!(rows.concat(), path);
        let alone: Vec<Stage> = rows
            .into_iter()
            .filter(|row| row.len() == 1)
            .flatten()
            .cloned()
            .collect();
        path.sort_by(|a, b| b.duration_ms.total_cmp(&a.duration_ms));
        assert!(path.iter().take(7).all(|long| alone.contains(long)));
    }
}
