//! Lines and blocks that arrive in pieces, or not at all.

use super::*;
use crate::model::limits::RECORD_BYTES;
use crate::model::tally::Problem;
use workload::cri;

#[test]
fn a_log_may_be_cut_at_every_byte() {
    let (mut rig, text) = (Rig::new(), requests(0..2));
    assert!(text.contains('µ'));
    for byte in text.bytes() {
        rig.append(LOG, [byte]);
        rig.now += SECOND / 100;
        rig.poll();
    }
    rig.assert_whole(LOG, &text);
}

#[test]
fn wrapped_and_doubled_lines_give_the_spans_of_a_replay() {
    let fold = |line: &str| {
        let characters: Vec<char> = line.chars().collect();
        let pieces = characters.chunks(80).map(String::from_iter);
        pieces.map(|piece| piece + "\n").collect()
    };
    let double = |line: &str| format!("{line}\n{line}\n");
    for change in [fold as fn(&str) -> String, double] {
        let (mut rig, text) = (
            Rig::new(),
            requests(0..3).lines().map(change).collect::<String>(),
        );
        for line in text.split_inclusive('\n') {
            rig.append(LOG, line);
            rig.now += SECOND / 100;
            rig.poll();
        }
        rig.assert_covers(&[(LOG, &text)]);
        assert_eq!(rig.sent.len(), 3 * SPANS_OF_REQUEST);
    }
}

#[test]
fn an_unterminated_last_line_waits_for_its_end() {
    let (mut rig, text) = (Rig::new(), requests(0..1));
    rig.append(LOG, text.trim_end());
    rig.run_for(40 * SECOND);
    assert_eq!(rig.sent.len(), 0);
    rig.assert_whole(LOG, &text);
}

#[test]
fn a_line_that_stays_unterminated_is_read_as_it_is() {
    let mut rig = Rig::new();
    rig.append(LOG, requests(0..1).trim_end());
    rig.run_for(50 * SECOND);
    assert_ne!(rig.sent.len(), 0);
}

#[test]
fn rotations_are_read_while_the_live_file_is_absent() {
    let (mut rig, text) = (Rig::new(), requests(0..2));
    rig.append(&format!("{LOG}.1"), &text);
    rig.assert_whole(LOG, &text);
}

#[test]
fn an_archive_is_not_read_as_a_log() {
    let (mut rig, text) = (Rig::new(), requests(0..2));
    let mut header = tar::Header::new_gnu();
    header.set_size(text.len() as u64);
    let mut archive = tar::Builder::new(Vec::new());
    archive
        .append_data(&mut header, "a.log", text.as_bytes())
        .unwrap();
    rig.append(LOG, archive.into_inner().unwrap());
    rig.run_for(50 * SECOND);
    assert_eq!(rig.sent.len(), 0);
}

#[test]
fn a_word_where_a_tar_has_its_magic_number_makes_no_archive() {
    let text = format!("{}mustard\n{}", "-".repeat(256), requests(0..1));
    let mut rig = Rig::new();
    rig.append(LOG, &text);
    rig.assert_whole(LOG, &text);
}

#[test]
fn a_rotation_may_begin_with_a_skippable_frame_as_those_of_pzstd_do() {
    let mut rig = Rig::new();
    let packed = zstd::encode_all(requests(0..1).as_bytes(), 1).unwrap();
    let skippable = [0x50, 0x2a, 0x4d, 0x18, 4, 0, 0, 0];
    let size = (packed.len() as u32).to_le_bytes();
    rig.append(
        "apiserver.log.1.zst",
        [&skippable[..], &size, &packed].concat(),
    );
    rig.append(LOG, requests(1..2));
    rig.assert_whole(LOG, &requests(0..2));
}

#[test]
fn the_parts_of_a_line_are_joined_across_files_and_around_stdout() {
    let noise = cri(START, "on the other stream", 100).replace("stderr", "stdout");
    let text = cri(START, &requests(0..1), 200);
    let (first, rest) = text.split_at(text.find('\n').unwrap() + 1);
    assert!(first.contains(" P "));
    let mut rig = Rig::new();
    rig.append(&pod("0.log"), first);
    rig.run_for(5 * SECOND);
    rig.rename(&pod("0.log"), &pod("0.log.20260301-100000"));
    rig.append(&pod("0.log"), noise + rest);
    rig.assert_whole(&pod("0.log"), &cri(START, &requests(0..1), usize::MAX));
}

#[test]
fn a_last_part_that_never_ends_is_flushed_by_the_next_run() {
    let whole = cri(START, &requests(0..1), usize::MAX);
    let last_tag = whole.rfind(" F ").unwrap();
    let next = cri(START + 100 * SECOND, &requests(1..2), usize::MAX);
    let mut rig = Rig::new();
    let unended = [&whole[..last_tag], " P ", &whole[last_tag + 3..]];
    rig.append(&pod("0.log"), unended.concat());
    rig.run_for(5 * SECOND);
    rig.append(&pod("1.log"), &next);
    rig.assert_whole(&pod("0.log"), &(whole + &next));
}

#[test]
fn ten_minutes_of_blocked_export_inside_a_block_do_not_split_it() {
    let (mut rig, text) = (Rig::new(), requests(0..2));
    let cut = text.rfind("Trace[1]: ---").unwrap();
    rig.append(LOG, &text[..cut]);
    rig.run_for(5 * SECOND);
    rig.append(LOG, &text[cut..]);
    rig.now += 600 * SECOND;
    rig.assert_whole(LOG, &text);
}

#[test]
fn a_block_that_gets_no_last_line_is_sent_after_a_long_silence() {
    let (mut rig, text) = (Rig::new(), requests(0..1));
    rig.append(LOG, &text[..text.rfind("Trace[0]: [700").unwrap()]);
    rig.run_for(35 * SECOND);
    assert_eq!(rig.sent.len(), SPANS_OF_REQUEST);
    assert_eq!(
        rig.merge.accounts.tally.problems[&Problem::CutBlock].count,
        1
    );
}

#[test]
fn a_block_in_a_format_with_no_last_line_is_sent_within_five_seconds() {
    let text = "I0301 10:00:01.000000       1 trace.go:116] Trace[7]: \"Get\" url:/api/v1/nodes/a \
        (started: 2026-03-01 10:00:00.3 +0000 UTC m=+9.1) (total time: 700ms):\n\
        Trace[7]: [699ms] [699ms] About to write a response\n";
    let mut rig = Rig::new();
    rig.append(LOG, text);
    rig.run_for(4 * SECOND);
    assert_eq!(rig.sent.len(), 2);
    rig.assert_whole(LOG, text);
}

#[test]
fn a_line_past_the_limit_is_counted_and_reading_goes_on() {
    let mut rig = Rig::new();
    rig.append(LOG, requests(0..1) + &"x".repeat(3 * RECORD_BYTES));
    rig.poll();
    rig.append(LOG, "\n".to_owned() + &requests(1..2));
    rig.assert_gives(&[(LOG, &requests(0..2))]);
    let problems = &rig.merge.accounts.tally.problems;
    assert_eq!(problems[&Problem::OversizedRecord].count, 1);
}

#[test]
fn a_hole_of_nuls_and_stray_bytes_are_stepped_over() {
    let mut rig = Rig::new();
    rig.append(LOG, requests(0..1));
    let file = File::options().write(true).open(rig.path(LOG)).unwrap();
    file.set_len(2 * RECORD_BYTES as u64).unwrap();
    rig.poll();
    rig.append(LOG, requests(1..2));
    rig.append(LOG, b"\xff\xfe stray \xc3\n");
    rig.append(LOG, requests(2..3));
    rig.assert_whole(LOG, &requests(0..3));
}

#[test]
fn bare_carriage_returns_end_lines_also_after_a_restart() {
    let mut rig = Rig::new();
    let text = [0..2, 2..4].map(|numbers| requests(numbers).replace('\n', "\r"));
    for part in &text {
        rig.append(LOG, part);
        let checkpoint = rig.stop();
        rig.start(checkpoint);
    }
    rig.assert_covers(&[(LOG, &text.concat())]);
    assert_eq!(rig.sent.distinct().len(), 4 * SPANS_OF_REQUEST);
}
