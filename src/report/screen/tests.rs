use super::*;

#[test]
fn any_text_fits_any_width_and_a_whole_chart_or_grid_loses_none() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = move |most: usize| -> String {
        (0..random.usize(..most))
            .map(|_| random.choice(['a', 'a', 'a', '漢', ' ']).unwrap())
            .collect()
    };
    let letters = |text: &str| text.matches(['a', '漢']).count();
    for width in (LEAST_WIDTH..200).step_by(3) {
        let screen = Screen::new(width, false);
        let cells = Vec::from_iter((0..4).map(|_| Vec::from_iter((0..6).map(|_| text(90)))));
        let rows = || {
            cells.iter().map(|cells| Row {
                name: cells[0].clone(),
                time: "≤ 12.5 min".into(),
                bar: Bar::of(1.0, 9.0, 10.0, '█'),
                remark: cells[1].clone(),
                has_failed: false,
            })
        };
        let (whole, grid) = (screen.chart(rows(), true), screen.grid(&cells));
        for text in [
            &whole,
            &grid,
            &screen.chart(rows(), false),
            &screen.clipped("Why:  ", PLAIN, &cells.concat().concat(), 2),
        ] {
            assert!(
                text.lines().all(|line| display_width(line) <= width),
                "{width}:\n{text}"
            );
        }
        assert_eq!(
            letters(&whole),
            cells
                .iter()
                .map(|cells| letters(&cells[..2].concat()))
                .sum::<usize>()
        );
        assert!(letters(&grid) >= letters(&cells.concat().concat()));
    }
}
