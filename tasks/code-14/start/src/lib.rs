//! Bookkeeping for a download that arrives in chunks.

use std::ops::Range;

/// The bytes of a file that have arrived so far.
#[derive(Debug, Default)]
pub struct Received {
    ranges: Vec<Range<u64>>,
}

impl Received {
    /// Records a chunk, and returns how many of its bytes are new.
    pub fn insert(&mut self, range: Range<u64>) -> u64 {
        let length = range.end - range.start;
        match self.ranges.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => self.ranges.push(range),
        }
        length
    }

    /// The ranges that have arrived, in order.
    pub fn ranges(&self) -> &[Range<u64>] {
        &self.ranges
    }

    /// The ranges that a file of this size still lacks, in order.
    pub fn missing(&self, size: u64) -> Vec<Range<u64>> {
        let mut gaps = Vec::new();
        let mut next = 0;
        for range in &self.ranges {
            if next < range.start {
                gaps.push(next..range.start);
            }
            next = range.end;
        }
        if next < size {
            gaps.push(next..size);
        }
        gaps
    }
}

#[cfg(test)]
mod tests {
    use super::Received;

    #[test]
    fn chunks_in_order_join_up() {
        let mut received = Received::default();
        assert_eq!(received.insert(0..4), 4);
        assert_eq!(received.insert(4..10), 6);
        assert_eq!(received.ranges(), [0..10]);
    }

    #[test]
    fn a_skipped_chunk_is_missing() {
        let mut received = Received::default();
        received.insert(0..4);
        received.insert(8..10);
        assert_eq!(received.missing(12), [4..8, 10..12]);
    }
}
