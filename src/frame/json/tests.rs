use std::collections::BTreeMap;

use proptest::prelude::*;

use super::*;
use crate::model::testing::seeded;

const STRING: &str = r#""(a|bcdefg|µ¢| |!|#|\]|\\"|\\\\|\\u00e9|\\x|\t){0,4}""#;

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn an_object_is_read_as_the_parser_reads_it(
        members in prop::collection::vec(
            (STRING, prop_oneof![6 => STRING, 1 => r#" ?(1|-0\.5e3|01|true|nul|\[1,"a"\]|\{\}|\{)x? ?"#]),
            0..4,
        ),
        blank in "[ \n]?",
        end in r"\}?( |x|\})?",
    ) {
        let members: Vec<_> = members.iter().map(|(key, value)| format!("{blank}{key}{blank}:{blank}{value}")).collect();
        let text = format!("{{{}{end}", members.join(","));
        let own = Object::leading(&text).ok().map(|(object, length)| (BTreeMap::from_iter(object.0), length));
        let parsed = leading::<BTreeMap<Cow<'_, str>, &RawValue>>(&text).ok().map(|(fields, length)| {
            (fields.into_iter().map(|(key, value)| (key, value.get())).collect(), length)
        });
        assert_eq!(own, parsed);
    }

    #[test]
    fn a_go_string_is_read_as_the_parser_reads_it_or_else_as_written(quoted in STRING) {
        let as_written = quoted[1..quoted.len() - 1].to_owned();
        let expected = serde_json::from_str(&quoted).unwrap_or(as_written);
        assert_eq!(go_string(&format!("{quoted} a=\"b\"")), Some((expected.into(), " a=\"b\"")));
        assert_eq!(go_string(&quoted[..quoted.len() - 1]), None);
    }
}
