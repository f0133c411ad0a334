//! Zones, and clocks that disagree.

use regex::Regex;

use super::*;

fn times(found: &Findings) -> (String, Vec<String>) {
    (only(found).start.clone(), stages(only(found)))
}

#[test]
fn the_runtime_gives_the_zone_of_the_kubelet_and_of_systemd() {
    let mut node = Journal::new("cp-1");
    node.start_runtime(100);
    node.fail_kubelet(2000, 100, "no");
    node.start_kubelet(4100, 200);
    node.register(5000, 200);
    let (path, in_utc) = node.file();
    let expected = times(&findings(&[node.file()]));
    // The host is at +02:00, and its journal was read there, or in UTC.
    let on_host = in_utc
        .replace("T10:", "T12:")
        .replace("Z\"", "+02:00\"")
        .replace("I0301 10:", "I0301 12:");
    for text in [on_host.replace("Mar 01 10:", "Mar 01 12:"), on_host] {
        assert_eq!(times(&findings(&[(path.clone(), text.clone())])), expected);
        let of_unit = |unit| {
            (
                format!("cp-1/{unit}.log"),
                text.split_inclusive('\n')
                    .filter(|line| line.contains(unit))
                    .collect(),
            )
        };
        assert_eq!(
            times(&findings(&["containerd", "kubelet"].map(of_unit))),
            expected
        );
    }
}

#[test]
fn a_journal_in_any_form_gives_the_same_path() {
    let (path, text) = control_plane().file();
    let expected = times(&findings(&[control_plane().file()]));
    let prefix = Regex::new(r"(?m)^Mar 01 (\S+) cp-1 (\w+)(\[\d+\]): ").unwrap();
    for form in [
        "Mar  1 $1 cp-1 $2: ",
        "2026-03-01T$1+0000 cp-1 $2$3: ",
        "Sun 2026-03-01 $1 UTC cp-1 $2$3: ",
    ] {
        let text = format!(
            "-- Logs begin at Sun 2026-03-01 --\r\n{}",
            prefix.replace_all(&text, form).replace('\n', "\r\n")
        );
        assert_eq!(
            times(&findings(&[(path.clone(), text)])),
            expected,
            "{form}"
        );
    }
    let entry = Regex::new(r"^Mar 01 (\S+) cp-1 (\w+)\[(\d+)\]: (.*)").unwrap();
    let json = text.lines().map(|line| {
        let (_, [time, program, pid, message]) = entry.captures(line).unwrap().extract();
        let time = format!("2026-03-01T{time}Z").parse::<jiff::Timestamp>().unwrap().as_microsecond().to_string();
        let entry = serde_json::json!({"__REALTIME_TIMESTAMP": time, "_HOSTNAME": "cp-1", "SYSLOG_IDENTIFIER": program, "_PID": pid, "MESSAGE": message});
        format!("{entry}\n")
    });
    assert_eq!(times(&findings(&[(path, json.collect())])), expected);
}

#[test]
fn a_supervisor_whose_clock_is_ahead_is_set_back() {
    let dmesg =
        |time: i64, message| format!("user: warning: [{}]: {message}\n", rfc3339(time + 20_000));
    let dmesg = [
        dmesg(100, "Linux version 6.6.33-talos"),
        dmesg(
            5100,
            "[talos] service[kubelet](Running): Started task kubelet (PID 46) for container kubelet",
        ),
        dmesg(5100, "[talos] boot sequence: done: 5s"),
        dmesg(
            30_100,
            r#"[talos] machine is running and ready {"component": "controller-runtime"}"#,
        ),
    ];
    let kubelet = |time: i64, message| {
        format!(
            "{{\"ts\":{}.5,\"caller\":\"a.go:1\",\"msg\":{message},\"v\":0}}\n",
            1_772_359_200_000 + time
        )
    };
    let kubelet = [
        kubelet(5100, r#""Kubelet version","kubeletVersion":"v1.30.2""#),
        kubelet(5200, r#""Started kubelet""#),
        kubelet(
            9000,
            r#""Successfully registered node","node":{"name":"talos-1"}"#,
        ),
    ];
    let found = Findings::of(&[
        ("192.0.2.1/dmesg.log", &dmesg.concat()),
        ("192.0.2.1/service-logs/kubelet.log", &kubelet.concat()),
    ]);
    let cluster = only(&found);
    assert_eq!(
        (cluster.ready_ms, &*stages(cluster)[0]),
        (Some(30_000.0), "boot machine@talos-1 5000")
    );
    assert!(
        cluster.clock_notes[0].contains("20.0 s ahead"),
        "{:?}",
        cluster.clock_notes
    );
}

#[test]
fn a_node_that_registers_before_the_api_starts_is_said_to_be_behind() {
    let mut behind = Journal::new("worker-1");
    behind.skew = -30_000;
    behind.start_kubelet(27_100, 200);
    behind.register(27_600, 200);
    let found = findings(&bundle(&[control_plane(), behind]));
    assert!(
        only(&found).clock_notes[0].starts_with("worker-1 registered 7.0 s before"),
        "{:?}",
        only(&found).clock_notes
    );
}
