//! What lies beside the evidence changes no cause, and every view tells the same.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::findings::Findings;
use crate::Replay;
use crate::model::testing::seeded;

fn read(path: &str) -> String {
    std::fs::read_to_string(format!("examples/{path}")).unwrap()
}

/// The logs of an etcd and an apiserver that came up.
fn calm() -> [String; 2] {
    let (etcd, apiserver) = (
        read("cluster-1.29/etcd.log"),
        read("cluster-1.29/apiserver.log"),
    );
    let boot = apiserver
        .split_inclusive('\n')
        .take_while(|line| !line.contains("Shutting down"));
    [
        etcd.split_inclusive('\n').take(60).collect(),
        boot.filter(|line| !line.contains("Trace[") && !line.contains("webhook"))
            .collect(),
    ]
}

fn causes(logs: &[(&str, &str)]) -> Vec<String> {
    Findings::of(logs)
        .summary
        .told_causes()
        .iter()
        .map(|cause| cause.id.clone())
        .collect()
}

const REJECTED: &str = r#"{"level":"warn","ts":"2026-03-02T10:00:0N.000Z","caller":"embed/config_logging.go:169","msg":"rejected connection","remote-addr":"192.0.2.9:41821","error":"remote error: tls: bad certificate"}
"#;
const NO_RUNTIME: &str = "2026-03-02T10:00:N0+0000 bad kubelet[7]: E0302 10:00:N0.000000 7 remote_runtime.go:1] dial unix /run/containerd/containerd.sock: connect: connection refused\n";
const PORT_TAKEN: &str = r#"I0302 10:00:00.000000 1 options.go:221] external host was not specified, using 192.0.2.1
I0302 10:00:00.001000 1 server.go:148] Version: v1.30.1
E0302 10:00:00.100000 1 run.go:74] "command failed" err="failed to listen on 0.0.0.0:6443: listen tcp 0.0.0.0:6443: bind: address already in use"
"#;

fn repeated(line: &str) -> String {
    (1..5)
        .map(|digit| line.replace('N', &digit.to_string()))
        .collect()
}

#[rustfmt::skip]
const BYSTANDERS: [(&str, &str); 13] = [
    ("c/journal.log", "2026-12-25T11:42:00+0000 cp-1 kernel: Out of memory: Killed process 77 (apiserver)\n2026-12-25T11:42:00+0000 cp-1 docker[5]: Error: No such container: web\n"),
    ("calico-apiserver.log", "F0302 10:01:40.000000 1 main.go:12] open /etc/app/config.yaml: no such file or directory\n"),
    ("kubelet-csr-approver.log", "F0302 10:01:40.000000 1 main.go:12] open /etc/app/config.yaml: no such file or directory\n"),
    ("kube-system/kube-scheduler-extender-7d9f8b6c5-x2k4q/logs.txt", "F0302 10:01:40.000000 1 main.go:12] open /etc/app/config.yaml: no such file or directory\n"),
    ("pods/kube-system_etcd-backup-29384756-x2k4q_0a/etcd-backup/0.log", "2026-12-25T11:42:00.000000000Z stderr F Error: context deadline exceeded\n"),
    ("a/journal.log", "2026-12-25T11:42:00+0000 cp-1 systemd[1]: etcd-backup.service: Main process exited, code=exited, status=1/FAILURE\n"),
    ("b/journal.log", "2026-12-25T11:42:00+0000 cp-1 docker-compose[77]: Error: open /srv/shop/compose.yaml: no such file or directory\n"),
    ("etcd-backup.log", "Error: context deadline exceeded\n"),
    ("proc/kallsyms", "ffffffff81000000 T NOSPACE_handler\nffffffff81000010 t no_space_left\n"),
    ("manifests/alarm.yaml", "apiVersion: v1\nkind: ConfigMap\ndata:\n  run: etcdctl alarm list | grep NOSPACE\n"),
    ("pods/shop_web-0_0a/web/0.log", "2026-03-02T10:00:01.000000000Z stderr F F0302 10:00:01.000000 1 main.go:1] write /data: no space left on device\n"),
    ("cluster-resources/pods/logs/shop/etcd-0/etcd.log", r#"{"level":"fatal","ts":"2026-03-02T10:00:01Z","caller":"a.go:1","msg":"failed to save","error":"no space left on device"}"#),
    ("dump.txt", "==== START logs for container etcd of pod default/etcd-0 ====\n{\"level\":\"fatal\",\"ts\":\"2026-03-02T10:00:01Z\",\"caller\":\"a.go:1\",\"msg\":\"failed to save\",\"error\":\"no space left on device\"}\n==== END logs for container etcd of pod default/etcd-0 ====\n"),
];

#[test]
fn no_bystander_gives_a_calm_cluster_a_cause() {
    let [etcd, apiserver] = calm();
    for bystander in BYSTANDERS {
        assert_eq!(
            causes(&[
                ("etcd.log", &etcd),
                ("apiserver.log", &apiserver),
                bystander
            ]),
            [""; 0],
            "{bystander:?}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn bystanders_and_calm_lines_change_no_cause(
        (name, log, cause) in select(vec![
            ("etcd.log", repeated(REJECTED), "etcd-tls-mismatch"),
            ("bad.log", repeated(NO_RUNTIME), "runtime-down"),
            ("apiserver.log", PORT_TAKEN.to_owned(), "port-in-use"),
        ]),
        mut logs in subsequence(BYSTANDERS.to_vec(), 0..=BYSTANDERS.len()),
        calm_lines in 0..400,
    ) {
        let calm = |line: &str| {
            let head = line.rfind(r#""msg":"#).or(line.rfind("] ")).map(|at| &line[..at]).unwrap();
            let calm = |number| match head.strip_prefix('{') {
                Some(_) => format!("{}\"msg\":\"calm {number}\"}}\n", head.replace("warn", "info")),
                None => format!("{}] calm {number}\n", head.replace("E0302", "I0302")),
            };
            (0..calm_lines).map(calm).collect::<String>() + line
        };
        let log: String = log.split_inclusive('\n').map(calm).collect();
        logs.push((name, &log));
        prop_assert_eq!(causes(&logs), [cause]);
    }

    #[test]
    fn all_views_count_the_same_deaths(deaths in 1..7_u64, copies in 1..3_usize, has_supervisor: bool) {
        let attempt = |number| {
            let time = format!("10:0{number}:00");
            let line = |program, text: &str| format!("2026-03-02T{time}+0000 cp-1 {program}: {}\n", text.replace("10:00:00", &time));
            let own = PORT_TAKEN.lines().chain(["panic: bind: address already in use"]).map(|text| line(format!("kube-apiserver[{number}]"), text));
            let exit = has_supervisor.then(|| line("systemd[1]".into(), "kube-apiserver.service: Main process exited, code=exited, status=1/FAILURE"));
            own.chain(exit).collect::<String>()
        };
        let log: String = (0..deaths).map(attempt).collect();
        let found = Findings::of(&Vec::from_iter([("a.log", log.as_str()), ("b.log", &log)].into_iter().take(copies)));
        let (summary, counted) = (&found.summary, format!("exited {deaths} times"));
        prop_assert_eq!(summary.failed_boot_count(), deaths);
        prop_assert_eq!(summary.causes[0].text.contains("exited"), deaths > 1);
        prop_assert!(deaths == 1 || summary.causes[0].text.contains(&counted), "{}", summary.causes[0].text);
        let boots = crate::summary::units::count(deaths, "boot") + " failed";
        let tries = if deaths == 1 { "start.".to_owned() } else { format!("start {deaths} times.") };
        prop_assert!(summary.answer.contains(&tries) && summary.lead().headline().contains(&boots));
        prop_assert_eq!(found.spans.iter().filter(|span| span.contains(r#""retrace.kind", Text("fatal")"#)).count() as u64, deaths);
        let records = summary.records.unwrap();
        prop_assert_eq!(records.read, (copies * log.lines().count()) as u64);
        prop_assert_eq!(records.read, records.used + records.ignored + records.dropped);
    }
}

#[test]
fn a_large_cluster_keeps_the_cause_of_one_node() {
    let calm = |number| {
        (
            format!("{number}.log"),
            format!(
                "2026-03-02T10:30:00+0000 node-{number} kubelet[7]: I0302 10:30:00.000000 7 kubelet.go:1] calm\n"
            ),
        )
    };
    let logs: Vec<_> = (0..600)
        .map(calm)
        .chain([("bad.log".to_owned(), repeated(NO_RUNTIME))])
        .collect();
    assert_eq!(
        causes(&Vec::from_iter(
            logs.iter().map(|(name, log)| (name.as_str(), log.as_str()))
        )),
        ["runtime-down"]
    );
}

#[test]
fn a_log_that_is_pasted_twice_has_one_death() {
    let summary = Findings::of(&[("apiserver.log", &PORT_TAKEN.repeat(2))]).summary;
    assert_eq!(summary.failed_boot_count(), 1);
    assert!(
        !summary.causes[0].text.contains("times"),
        "{}",
        summary.causes[0].text
    );
}

#[test]
fn all_views_time_the_bootstrap_that_has_the_apiserver() {
    let ([etcd, apiserver], folder) = (calm(), tempfile::tempdir().unwrap());
    std::fs::write(
        folder.path().join("etcd.log"),
        etcd.replace("T11:4", "T11:3"),
    )
    .unwrap();
    std::fs::write(folder.path().join("apiserver.log"), apiserver).unwrap();
    let summary = Replay::new([folder.path()]).summary().unwrap();
    assert_eq!(summary.time_to_ready().unwrap().as_millis() / 10, 721);
    assert_eq!(
        format!("{summary:#}").matches("eady by 7.22 s").count(),
        3,
        "{summary}"
    );
}

#[test]
fn lines_that_differ_only_in_the_middle_are_two() {
    let line = |name| {
        format!(
            "W0302 10:00:00.000000 1 dispatcher.go:205] Failed calling webhook, failing closed {name}.example.com: connection refused\n"
        )
    };
    assert_eq!(
        Findings::of(&[("apiserver.log", &(line("a") + &line("b")))])
            .incidents
            .len(),
        2
    );
}

#[test]
fn errors_that_differ_only_in_a_path_are_one_series() {
    let line = |second| {
        format!(
            "E0302 10:00:{second:02}.000000 7 kubelet.go:9] cannot frobnicate /var/lib/kubelet/{second}\n"
        )
    };
    let errors = Findings::of(&[("kubelet.log", &(0..60).map(line).collect::<String>())])
        .summary
        .errors;
    assert_eq!(
        Vec::from_iter(errors.iter().map(|one| (one.program.as_str(), one.count))),
        [("kubelet", 60)]
    );
    assert!(errors[0].quote.ends_with("kubelet/0") && errors[0].last.contains("10:00:59"));
}
