use super::*;

fn open(bytes: &[u8]) -> io::Result<Content<&[u8]>> {
    Content::open(bytes, 0, &Arc::default())
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

#[test]
fn compression_comes_off_to_the_stated_depth_and_no_further() {
    let packed = (0..8).fold(b"line\n".to_vec(), |bytes, _| zstd(&bytes));
    assert_eq!(
        io::read_to_string(open(&packed).unwrap()).unwrap(),
        "line\n"
    );
    let refusal = open(&zstd(&packed)).err().unwrap();
    assert!(refusal.to_string().contains("more than 8 layers"));
}

#[test]
fn bytes_before_a_cut_come_before_the_failure() {
    let packed = [zstd(b"kept\n"), zstd(b"lost\n")].concat();
    let mut text = Vec::new();
    let failure = open(&packed[..packed.len() - 8])
        .unwrap()
        .read_to_end(&mut text)
        .unwrap_err();
    assert_eq!(text, b"kept\n");
    assert_eq!(failure.to_string(), "its zstd data is cut short");
}
