use serde_json::json;

use super::*;

#[test]
fn only_the_response_goes_however_often_it_was_quoted() {
    let response = json!(r#"{"message":"a \"b\" c\\"}\"#);
    let (mut line, mut expected) = (format!("a {LABEL}{response} z"), format!("a {LABEL} z"));
    for _ in 0..3 {
        assert_eq!(without_responses(&line).as_ref(), Some(&expected));
        (line, expected) = (json!(line).to_string(), json!(expected).to_string());
    }
    let cut = format!("{LABEL}\"a b");
    assert_eq!(without_responses(&cut).as_deref(), Some(LABEL));
}
