use super::*;

#[test]
fn each_packed_byte_earns_room_to_unpack() {
    let budget = Arc::new(Budget::default());
    budget.unpacked.store(FREE_UNPACKED_BYTES, Relaxed);
    io::copy(&mut budget.earning(&[0; 10][..]), &mut io::sink()).unwrap();
    let unpack = |bytes| {
        io::copy(
            &mut budget.spending(io::repeat(0).take(bytes)),
            &mut io::sink(),
        )
    };

    assert_eq!(unpack(10 * MAX_RATIO).unwrap(), 10 * MAX_RATIO);
    assert!(
        unpack(1)
            .unwrap_err()
            .to_string()
            .contains("300 times its size")
    );
}

#[test]
fn the_member_after_the_last_allowed_is_refused() {
    let budget = Budget::default();
    assert!((0..MAX_MEMBERS).all(|_| budget.count_member().is_ok()));
    assert!(
        budget
            .count_member()
            .unwrap_err()
            .to_string()
            .contains("100000 members")
    );
}
