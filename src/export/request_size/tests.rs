use super::*;

#[test]
fn requests_shrink_in_an_outage_and_grow_back_after_it() {
    let mut size = RequestSize::default();
    let sizes = [(); 12].map(|()| {
        size.note_timeout(size.most_spans().min(1000));
        size.most_spans().min(1000)
    });
    assert_eq!(sizes, [1000, 500, 250, 125, 63, 32, 16, 8, 4, 2, 1, 1]);
    (0..80).for_each(|_| size.note_answer());
    assert_eq!(size.most_spans(), 1024);
}
