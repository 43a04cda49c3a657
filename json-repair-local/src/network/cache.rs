//! The attention keys and values of the tokens that the network has read.

use ndarray::ArrayView2;

/// Buffers grow by this many tokens. Doubling would waste too much.
const GROWTH: usize = 64;

#[derive(Default)]
pub(crate) struct Cache {
    tokens: Vec<u32>,
    layers: Vec<Vec<Head>>,
}

impl Cache {
    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    /// Keeps only the start that it shares with `tokens`, and returns its length. The last of
    /// `tokens` is left to be read again, since its logits are needed and are not kept.
    pub fn rewind_before(&mut self, tokens: &[u32]) -> usize {
        let all_but_last = &tokens[..tokens.len().saturating_sub(1)];
        let pairs = self.tokens.iter().zip(all_but_last);
        let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
        self.tokens.truncate(shared);
        shared
    }

    /// Frees all but the first `count` tokens, or as many as fit in `bytes`. Returns the bytes kept.
    pub fn shrink(&mut self, count: usize, bytes: usize) -> usize {
        let token_bytes: usize = self.layers.iter().flatten().map(Head::token_bytes).sum();
        let fitting = bytes.checked_div(token_bytes).unwrap_or(0);
        self.tokens.truncate(count.min(fitting));
        for head in self.layers.iter_mut().flatten() {
            head.truncate(self.tokens.len());
            head.keys.shrink_to_fit();
            head.values.shrink_to_fit();
        }
        self.tokens.len() * token_bytes
    }

    /// The heads of each of `count` layers, holding just the committed tokens.
    pub(super) fn layers(&mut self, count: usize) -> &mut [Vec<Head>] {
        self.layers.resize_with(count, Vec::new);
        for head in self.layers.iter_mut().flatten() {
            head.truncate(self.tokens.len());
        }
        &mut self.layers
    }

    /// Records that every layer has added `tokens`.
    pub(super) fn commit(&mut self, tokens: &[u32]) {
        self.tokens.extend_from_slice(tokens);
    }
}

/// One head's keys and values. Each holds a row of `size` floats for every token.
#[derive(Default)]
pub(super) struct Head {
    keys: Vec<f32>,
    values: Vec<f32>,
    size: usize,
}

impl Head {
    pub fn push(&mut self, keys: ArrayView2<f32>, values: ArrayView2<f32>) {
        self.size = keys.ncols();
        append(&mut self.keys, keys);
        append(&mut self.values, values);
    }

    pub fn keys(&self) -> ArrayView2<'_, f32> {
        rows(&self.keys, self.size)
    }

    pub fn values(&self) -> ArrayView2<'_, f32> {
        rows(&self.values, self.size)
    }

    fn token_bytes(&self) -> usize {
        2 * self.size * size_of::<f32>()
    }

    fn truncate(&mut self, tokens: usize) {
        self.keys.truncate(tokens * self.size);
        self.values.truncate(tokens * self.size);
    }
}

fn append(buffer: &mut Vec<f32>, new: ArrayView2<f32>) {
    let needed = buffer.len() + new.len();
    let capacity = needed.next_multiple_of(GROWTH * new.ncols());
    buffer.reserve_exact(capacity - buffer.len());
    for row in new.rows() {
        buffer.extend(row);
    }
}

fn rows(buffer: &[f32], size: usize) -> ArrayView2<'_, f32> {
    let shape = (buffer.len() / size, size);
    ArrayView2::from_shape(shape, buffer).expect("a buffer holds whole rows")
}
