use super::*;

#[test]
fn each_form_gives_its_message() {
    const AT: &str = "2026-03-02T12:00:00.5Z";
    #[rustfmt::skip]
    let cases = [
        ("Mar  2 12:00:00 cp-1 systemd[1]: Started a: b", true, false, "", "Started a: b"),
        ("2026-03-02T12:00:00+0100 cp-1 kernel: Linux version 6", true, false, "", "Linux version 6"),
        ("Mar  2 12:00:00 systemd[1]: Started a: b", true, false, "", "Started a: b"),
        ("Mon 2026-03-02 12:00:00 CET cp-1 k3s[7]: up", true, false, "", "up"),
        (r#"Mar 02 12:00:00 cp-1 containerd: time="AT" level=info msg="for \"a\"" id=7"#, true, true, "info", r#"for "a" id=7"#),
        (r#"time="AT" level=fatal msg="one two: \"cut"#, false, true, "fatal", r#"one two: "cut"#),
        (r#"{"level":"error","msg":"failed","error":"EOF","time":"AT"}"#, false, true, "error", r#"failed error="EOF""#),
        (r#"[pod/shop-0/web] time="AT" level=info msg=up"#, true, true, "info", "up"),
        (r#"server_1  | AT time="AT" level=info msg=up"#, false, true, "info", "up"),
        ("ERRO[AT] no: way", false, true, "error", "no: way"),
        ("kern:  notice: [AT]: Linux version 6", false, true, "notice", "Linux version 6"),
        ("[   10.940215] [talos] up", false, false, "", "[talos] up"),
        ("[   2.500000 <    0.100000 >] cp-1 k3s[7]: up at 12:00:00", true, false, "", "up at 12:00:00"),
        ("[14:02:31] ERROR: failed", false, false, "", "ERROR: failed"),
        ("[1] waits", false, false, "", "[1] waits"),
        ("[api-check] waited until 12:00:00 for a thing that never came: no", false, false, "", "[api-check] waited until 12:00:00 for a thing that never came: no"),
    ];
    for (line, has_prefix, has_stamp, level, text) in cases {
        let line = line.replace("AT", AT);
        let plain = Plain::read(&line);
        assert_eq!(!plain.prefix.is_empty(), has_prefix, "{line}");
        assert_eq!(
            plain.stamp,
            stamps::dated(AT).filter(|_| has_stamp),
            "{line}"
        );
        assert_eq!((&*plain.level, &*plain.text), (level, text));
    }
}
