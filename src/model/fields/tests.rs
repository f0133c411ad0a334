use crate::model::operation::{NodeKind, Operation, OperationKind};

fn split(text: &str) -> Vec<(&str, &str)> {
    let fields = super::split(text);
    fields.map(|field| field.read(text)).collect()
}

#[test]
fn values_keep_their_commas_and_colons() {
    assert_eq!(
        split("accept:application/json, */*,client:::1,name:,resource:/v1, Resource=pods"),
        [
            ("accept", "application/json, */*"),
            ("client", "::1"),
            ("name", ""),
            ("resource", "/v1, Resource=pods")
        ]
    );
    assert_eq!(split("len:3,err:a,b:c"), [("len", "3"), ("err", "a,b:c")]);
    assert_eq!(split("err:<nil>,b:c"), [("err", "<nil>"), ("b", "c")]);
    assert_eq!(
        split("error:a,b:c,count:0"),
        [("error", "a,b:c"), ("count", "0")]
    );
}

proptest::proptest! {
    #![proptest_config(crate::model::testing::seeded(500))]

    #[test]
    fn a_list_is_stored_and_counted_as_its_fields_are(
        list in "(a:|bc:|,|,,,,,,|µ|<nil>|user-agent:|verb:|err:|://){0,16}",
        times in proptest::sample::select(&[1, 1, 1, 2000][..]),
    ) {
        let list = list.repeat(times);
        let [mut whole, mut apart] = [(); 2].map(|()| Operation::new(OperationKind::Block, None));
        whole.push_listed(NodeKind::Root, "Get", &list);
        apart.push(NodeKind::Root, "Get", split(&list));
        assert!(whole.fields(0).eq(apart.fields(0)));
        let pairs = apart.fields(0).map(|(key, value)| key.len() + value.len());
        assert_eq!([whole.text_bytes(), apart.text_bytes()], ["Get".len() + pairs.sum::<usize>(); 2]);
    }
}

#[test]
fn a_user_agent_cannot_forge_a_field() {
    assert_eq!(
        split("user-agent:x,err:boom,verb:DELETE,verb:GET"),
        [("user-agent", "x,err:boom,verb:DELETE"), ("verb", "GET")]
    );
}
