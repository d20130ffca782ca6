use std::ops::Range;

use received::Received;

fn after(chunks: &[Range<u64>]) -> Received {
    let mut received = Received::default();
    for chunk in chunks {
        received.insert(chunk.clone());
    }
    received
}

#[test]
fn at_first_everything_is_missing() {
    assert_eq!(after(&[]).missing(5), [0..5]);
    assert!(after(&[]).missing(0).is_empty());
}

#[test]
fn chunks_out_of_order_are_sorted() {
    assert_eq!(after(&[8..9, 0..2, 4..6]).ranges(), [0..2, 4..6, 8..9]);
}

#[test]
fn a_chunk_joins_both_neighbours_that_it_touches() {
    assert_eq!(after(&[0..2, 4..6, 2..4]).ranges(), [0..6]);
}

#[test]
fn only_new_bytes_are_counted() {
    let mut received = after(&[2..4, 6..8, 10..14]);
    assert_eq!(received.insert(3..11), 4);
    assert_eq!(received.insert(5..9), 0);
    assert_eq!(received.ranges(), [2..14]);
}

#[test]
fn an_empty_or_backward_range_changes_nothing() {
    let mut received = after(&[0..2]);
    assert_eq!(received.insert(5..5), 0);
    assert_eq!(received.insert(Range { start: 9, end: 1 }), 0);
    assert_eq!(received.ranges(), [0..2]);
}

#[test]
fn nothing_beyond_the_size_is_missing() {
    assert_eq!(after(&[0..2, 8..9, 12..14]).missing(5), [2..5]);
}

#[test]
fn the_largest_offsets_do_not_overflow() {
    let mut received = after(&[10..u64::MAX]);
    assert_eq!(received.missing(u64::MAX), [0..10]);
    assert_eq!(received.insert(0..u64::MAX), 10);
    assert_eq!(received.ranges(), [0..u64::MAX]);
}

/// The longest ranges in which every flag is `wanted`.
fn runs(flags: &[bool], wanted: bool) -> Vec<Range<u64>> {
    let mut found: Vec<Range<u64>> = Vec::new();
    for byte in (0..flags.len() as u64).filter(|&byte| flags[byte as usize] == wanted) {
        match found.last_mut() {
            Some(last) if last.end == byte => last.end += 1,
            _ => found.push(byte..byte + 1),
        }
    }
    found
}

#[test]
fn any_three_chunks_agree_with_an_array_of_flags() {
    let all: Vec<_> = (0..=6).flat_map(|a| (a..=6).map(move |b| a..b)).collect();
    let count = all.len();
    for n in 0..count.pow(3) {
        let chunks = [n % count, n / count % count, n / count / count].map(|i| all[i].clone());
        let (mut received, mut flags) = (Received::default(), [false; 6]);
        for chunk in &chunks {
            let bytes = &mut flags[chunk.start as usize..chunk.end as usize];
            let new = bytes.iter().filter(|&&has_arrived| !has_arrived).count();
            bytes.fill(true);
            assert_eq!(received.insert(chunk.clone()), new as u64, "{chunks:?}");
        }
        assert_eq!(received.ranges(), runs(&flags, true), "{chunks:?}");
        assert_eq!(received.missing(4), runs(&flags[..4], false), "{chunks:?}");
    }
}
