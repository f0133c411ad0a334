use super::*;
use crate::model::time::MILLISECOND;

#[test]
fn the_time_is_the_last_one_on_the_line() {
    let text = r#"  ---"call failed" err:took 5ms (12:00:00.000)] 654ms (08:00:10.906)]] │"#;
    let Some(Line::Item(item)) = line(text) else {
        panic!("not an item")
    };
    assert_eq!(item.fields, "err:took 5ms (12:00:00.000)]");
    assert_eq!(
        (item.duration, item.indent, item.closes),
        (654 * MILLISECOND, 1, 2)
    );
}
