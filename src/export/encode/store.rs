//! Keeps encoded spans side by side. An allocation for each, freed on the courier's thread, would
//! contend for the heap and scatter it.

use bytes::{Bytes, BytesMut};

const CHUNK_BYTES: usize = 32 << 10;

/// A chunk is freed with the last span in it.
#[derive(Default)]
pub(super) struct Store(BytesMut);

impl Store {
    pub fn keep(&mut self, encoded: &[u8]) -> Bytes {
        if self.0.capacity() < encoded.len() {
            self.0 = BytesMut::with_capacity(CHUNK_BYTES.max(encoded.len()));
        }
        self.0.extend_from_slice(encoded);
        self.0.split().freeze()
    }
}
