use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::frame::json::Object;
use crate::model::testing::seeded;

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn it_reads_what_a_json_parser_reads_and_nothing_that_is_cut(
        texts in prop::array::uniform4(r#"[\\"{}\[\],:µa\n]{0,12}"#),
        cut: prop::sample::Index,
    ) {
        let [uri, name, agent, body] = texts.map(|text| json!(text));
        let line = format!(
            r#"{HEAD}","level":"Request","auditID":"1","stage":"Panic","requestURI":{uri},"verb":"get","user":{{"extra":{{{name}:[{name}]}}}},"sourceIPs":[{name}],"userAgent":{agent},"requestObject":[{{"stageTimestamp":{body}}},[]],"requestReceivedTimestamp":"a","stageTimestamp":"b","annotations":{{"a":{body}}}}}"#
        );
        let parsed = AuditEvent::of(&Object::leading(&line).unwrap().0);
        assert!(parsed.is_some());
        assert_eq!(AuditEvent::compact(&line), parsed);
        assert_eq!(AuditEvent::compact(&line[..line.floor_char_boundary(cut.index(line.len()))]), None);
    }
}
