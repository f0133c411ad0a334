use super::*;

#[test]
fn each_scheme_sorts_oldest_first_under_the_live_name() {
    let schemes: [&[&str]; 7] = [
        &[
            "/c/0.log.20260101-235959.gz",
            "/c/0.log.20260102-000001",
            "/c/0.log",
        ],
        &[
            "/x.log.10.gz",
            "/x.log.2.zst",
            "/x.log.1",
            "/x.log.0",
            "/x.log",
        ],
        &["/x.log-20251231.gz", "/x.log-20260101-1767225600", "/x.log"],
        &["/log/syslog.2.gz", "/log/syslog.1", "/log/syslog"],
        &["/ab12-json.log.2", "/ab12-json.log.1", "/ab12-json.log"],
        &[
            "/api-1-20260102-090000.log",
            "/api-1-20260102-150405.log",
            "/api-1.log",
        ],
        &[
            "/etcd-2026-01-02T09-00-00.000.log.gz",
            "/etcd-2026-01-02T15-04-05.000.log",
            "/etcd.log",
        ],
    ];
    for paths in schemes {
        let parts: Vec<_> = paths.iter().map(|path| Rotation::of(path)).collect();
        assert!(
            parts
                .iter()
                .all(|part| part.live_path == paths[paths.len() - 1]),
            "{parts:?}"
        );
        assert!(
            parts.is_sorted_by(|older, newer| older.age < newer.age),
            "{parts:?}"
        );
    }
}

#[test]
fn numbers_that_name_a_process_or_a_version_are_no_rotation() {
    for path in [
        "/etcd-1.log",
        "/etcd.2.log",
        "/apiserver-1.28",
        "/10.0.0.2",
        "/run-20260102-1/etcd.log",
    ] {
        assert_eq!(
            Rotation::of(path),
            Rotation {
                live_path: path.into(),
                age: Age::Live,
                is_temporary: false
            }
        );
    }
}
