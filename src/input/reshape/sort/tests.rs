use super::*;

#[test]
fn the_size_of_a_batch_changes_no_order() {
    let stamps = [
        Some(3),
        None,
        Some(3),
        None,
        None,
        Some(1),
        Some(2),
        Some(1),
    ];
    for batch_bytes in [1, 400, BATCH_BYTES] {
        let mut sorter = Sorter::new();
        for (line, stamp) in (1..).zip(stamps) {
            sorter
                .push(
                    &Entry::new(
                        Shape::Line,
                        "text",
                        Place {
                            file: "log".into(),
                            line,
                        },
                    ),
                    stamp,
                )
                .unwrap();
        }
        let stored = sorter.writer.into_inner().unwrap().since(0);
        let batches =
            sort_batches(stored, Order::ByStamp { reverse_ties: true }, batch_bytes).unwrap();
        let mut sorted = Sorted::new(batches, sorter.files).unwrap();

        let lines: Vec<_> = std::iter::from_fn(|| sorted.next_entry().unwrap())
            .map(|entry| entry.place.line)
            .collect();
        assert_eq!(lines, [8, 6, 7, 3, 4, 5, 1, 2]);
    }
}
