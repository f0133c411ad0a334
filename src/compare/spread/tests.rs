use super::Spread;

fn outliers(values: &[f64]) -> Vec<usize> {
    Spread::of(&values.iter().copied().map(Some).collect::<Vec<_>>())
        .unwrap()
        .outliers
}

#[test]
fn the_median_leaves_out_missing_values() {
    let spread = Spread::of(&[Some(40.0), None, Some(10.0), Some(20.0), Some(90.0)]).unwrap();
    let figures = (
        spread.median_ms,
        spread.min_ms,
        spread.max_ms,
        spread.mad_ms,
    );
    assert_eq!(figures, (30.0, 10.0, 90.0, 15.0));
    assert!(Spread::of(&[Some(1.0), None, Some(2.0)]).is_none());
}

#[test]
fn an_outlier_is_far_off_by_every_measure() {
    assert_eq!(outliers(&[1000.0, 1010.0, 2000.0, 990.0, 300.0]), [2, 4]);
    assert!(
        outliers(&[1000.0, 1010.0, 2000.0]).is_empty(),
        "too few runs"
    );
    assert!(
        outliers(&[10.0, 10.0, 10.0, 90.0]).is_empty(),
        "under 100 ms"
    );
    assert!(
        outliers(&[5000.0, 5000.0, 5000.0, 5500.0]).is_empty(),
        "under a fifth"
    );
    assert!(
        outliers(&[505.0, 60.0, 42.0, 612.0]).is_empty(),
        "widely spread"
    );
}
