//! The real node's logs, written again at their own pace while the follower is killed.

use super::*;
use crate::model::time::MINUTE;

/// Each but the first is named after its cause.
const RECORDINGS: [&str; 10] = [
    "healthy",
    "bad-flag",
    "certificate-expired",
    "cni-not-ready",
    "disk-full",
    "image-pull-failure",
    "oom-kill",
    "port-in-use",
    "runtime-down",
    "swap-on",
];

struct Line {
    time: Nanos,
    file: String,
    text: String,
}

/// In the order in which they were written. kubeadm's have no time, and come last.
fn lines(recording: &str) -> Vec<Line> {
    let packed = File::open(format!("tests/fixtures/real-node/{recording}.tar.zst")).unwrap();
    let mut archive = tar::Archive::new(zstd::Decoder::new(packed).unwrap());
    let mut lines = Vec::new();
    for entry in archive.entries().unwrap().map(Result::unwrap) {
        let file = entry.path().unwrap().to_str().unwrap().to_owned();
        let mut time = 0;
        for text in std::io::read_to_string(entry)
            .unwrap()
            .split_inclusive('\n')
        {
            let stamp = text.split(' ').next().unwrap().parse::<jiff::Timestamp>();
            time = stamp.map_or(time, |stamp| time.max(stamp.as_nanosecond() as Nanos));
            lines.push(Line {
                time,
                file: file.clone(),
                text: text.to_owned(),
            });
        }
    }
    let end = lines.iter().map(|line| line.time).max().unwrap();
    lines
        .iter_mut()
        .filter(|line| line.time == 0)
        .for_each(|line| line.time = end);
    lines.sort_by_key(|line| line.time);
    lines
}

impl Rig {
    /// Polls ever more seldom. No timer is longer than 40 minutes.
    fn wait(&mut self, time: Nanos) {
        let (start, end) = (self.now, self.now + time.min(40 * MINUTE));
        while self.now < end {
            self.now = end.min(self.now + SECOND.max((self.now - start) / 4));
            self.poll();
        }
    }

    /// With no call of `finish`, since a follower's logs never end.
    #[track_caller]
    fn assert_equals_replay(&mut self, case: &str) {
        for _ in 0..4 {
            self.wait(Nanos::MAX);
        }
        let go_on = &mut |_| ControlFlow::Continue(());
        let expected = self
            .replay
            .write_spans(self.replay.plan(), Sent::default(), go_on)
            .1
            .distinct();
        let found = self.sent.distinct();
        let apart = |one: &BTreeMap<String, String>, other: &BTreeMap<String, String>| {
            let own = one.iter().filter(|(id, span)| other.get(*id) != Some(span));
            Vec::from_iter(own.map(|(_, span)| span.clone())).join("\n")
        };
        assert!(
            found == expected,
            "{case}\nonly in the replay:\n{}\nonly sent:\n{}",
            apart(&expected, &found),
            apart(&found, &expected)
        );
    }
}

/// Writes the lines, and calls `each` after every second that has some.
fn play(
    rig: &mut Rig,
    lines: Vec<Line>,
    mut each: impl FnMut(&mut Rig, Nanos),
    mut write: impl FnMut(&mut Rig, &Line),
) {
    let mut last = lines[0].time / SECOND;
    for second in lines.chunk_by(|a, b| a.time / SECOND == b.time / SECOND) {
        let own = second[0].time / SECOND;
        rig.wait((own - std::mem::replace(&mut last, own)) * SECOND);
        second.iter().for_each(|line| write(rig, line));
        rig.poll();
        each(rig, own * SECOND);
    }
}

/// `FOLLOW_SEEDS=50` tries more.
#[test]
fn kills_at_random_bytes_change_no_span() {
    let seeds = std::env::var("FOLLOW_SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    // With 60, a checkpoint follows a last line that is held in case it was wrapped.
    for seed in (0..10 * seeds).chain([60]) {
        let recording = RECORDINGS[seed as usize % RECORDINGS.len()];
        let (mut rig, mut random) = (Rig::new(), fastrand::Rng::with_seed(seed));
        let (case, mut saves) = (format!("{recording}, seed {seed}"), random.fork());
        let checkpoint = RefCell::new(None);
        let save = |rig: &mut Rig| {
            rig.merge
                .save()
                .map(|saved| checkpoint.replace(Some(saved)))
        };
        let kill = |rig: &mut Rig| {
            let accounts = &rig.merge.accounts;
            assert!(
                !accounts.has_damage(),
                "{case}: {} late, {} gaps, {:?}",
                accounts.late,
                accounts.gaps,
                accounts.tally.problems
            );
            rig.merge = Merge::new(
                &rig.replay,
                rig.sent.clone(),
                checkpoint.borrow().clone(),
                rig.now,
            );
            rig.poll();
        };
        let each = |rig: &mut Rig, _| _ = (saves.u32(..4) == 0).then(|| save(rig));
        play(
            &mut rig,
            lines(recording),
            each,
            |rig, Line { file, text, .. }| {
                if random.u32(..200) > 0 {
                    return rig.append(file, text);
                }
                let (before, after) = text.as_bytes().split_at(random.usize(..text.len()));
                rig.append(file, before);
                rig.poll();
                kill(rig);
                rig.append(file, after);
            },
        );
        for _ in 0..4 {
            rig.wait(random.i64(0..4 * MINUTE) >> random.u32(..4));
            save(&mut rig);
            kill(&mut rig);
        }
        rig.assert_equals_replay(&case);
    }
}

#[test]
fn each_fault_is_told_once_and_soon_with_a_trace() {
    for recording in &RECORDINGS[1..] {
        let mut rig = Rig::new();
        play(
            &mut rig,
            lines(recording),
            |_, _| {},
            |rig, line| rig.append(&line.file, &line.text),
        );
        rig.assert_equals_replay(recording);
        let [told] = &rig.merge.take_causes()[..] else {
            panic!("{recording} has not one cause")
        };
        assert_eq!(told.cause.root.fault.id, *recording);
        assert_eq!(rig.sent.count(&format!("{:?}", told.trace.unwrap())), 1);
        // These two are a fault only once they have lasted.
        let least = match *recording {
            "cni-not-ready" => 3 * MINUTE,
            "runtime-down" => 30 * SECOND,
            _ => 0,
        };
        assert!(
            told.time - told.cause.start <= least + 25 * SECOND,
            "{recording}"
        );
    }
}

#[test]
fn a_healthy_start_up_is_sent_within_a_minute_and_with_no_cause() {
    let (mut rig, mut now) = (Rig::new(), 0);
    play(
        &mut rig,
        lines("healthy"),
        |_, time| now = time,
        |rig, line| rig.append(&line.file, &line.text),
    );
    let ready: jiff::Timestamp = "2026-12-29T23:34:05.348Z".parse().unwrap();
    rig.wait(ready.as_nanosecond() as Nanos + 55 * SECOND - now);
    assert_eq!(rig.sent.count("name: \"cluster start\""), 1);
    rig.assert_equals_replay("healthy");
    assert!(rig.merge.take_causes().is_empty());
}

#[test]
fn a_journal_that_comes_after_the_pods_logs_is_counted_as_a_difference() {
    let (mut rig, lines) = (Rig::new(), lines("healthy"));
    for is_journal in [false, true] {
        assert!(!rig.merge.accounts.has_damage());
        for line in lines
            .iter()
            .filter(|line| line.file.ends_with("journal.log") == is_journal)
        {
            rig.append(&line.file, &line.text);
        }
        rig.wait(10 * SECOND);
    }
    assert!(rig.merge.accounts.late > 0 && rig.merge.accounts.has_damage());
}

#[test]
fn an_installers_words_are_a_cause_only_where_no_log_has_one() {
    let (mut rig, lines) = (Rig::new(), lines("disk-full"));
    lines
        .iter()
        .filter(|line| line.file.ends_with("kubeadm.log"))
        .for_each(|line| rig.append(&line.file, &line.text));
    rig.wait(6 * SECOND);
    assert_eq!(rig.merge.save(), None, "a restart would lose them");
    rig.wait(23 * SECOND);
    let told = Vec::from_iter(
        rig.merge
            .take_causes()
            .into_iter()
            .map(|one| (one.cause.root.fault.id, one.trace)),
    );
    assert_eq!(told, [("fatal-error", None)]);
}
