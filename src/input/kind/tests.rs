use super::*;

#[test]
fn nul_runs_and_colour_codes_are_text_and_noise_is_not() {
    assert!(!is_binary(&[0; 8000]));
    assert!(!is_binary(b"\x1b[31mI\x1b[0m\r\n\0\0\0\tline"));
    assert!(is_binary(&Vec::from_iter(0..=255)));
}
