//! The attention keys and values of the tokens that the network has read.

use ndarray::{Array2, ArrayView2, ShapeBuilder, s};

/// Arrays grow by this many tokens. Doubling would waste too much, and with a power of two the
/// columns of the keys would compete for the same lines of the processor's cache.
const GROWTH: usize = 80;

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
        let shared = self.shared_with(tokens);
        self.tokens.truncate(shared);
        shared
    }

    /// How many tokens `rewind_before` would keep.
    pub fn shared_with(&self, tokens: &[u32]) -> usize {
        let all_but_last = &tokens[..tokens.len().saturating_sub(1)];
        let pairs = self.tokens.iter().zip(all_but_last);
        pairs.take_while(|(ours, theirs)| ours == theirs).count()
    }

    /// A copy of the first `count` tokens.
    pub fn copy_start(&self, count: usize) -> Self {
        let copy_layer = |heads: &Vec<Head>| heads.iter().map(|head| head.start(count)).collect();
        Self {
            tokens: self.tokens[..count].to_vec(),
            layers: self.layers.iter().map(copy_layer).collect(),
        }
    }

    /// Frees all but the first `count` tokens, or as many as fit in `bytes`. Returns the bytes kept.
    pub fn shrink(&mut self, count: usize, bytes: usize) -> usize {
        let token_bytes: usize = self.layers.iter().flatten().map(Head::token_bytes).sum();
        let fitting = bytes.checked_div(token_bytes).unwrap_or(0);
        self.tokens.truncate(count.min(fitting));
        for head in self.layers.iter_mut().flatten() {
            if head.keys.nrows() > self.tokens.len() {
                *head = head.start(self.tokens.len());
            }
        }
        self.tokens.len() * token_bytes
    }

    /// The heads of a layer, holding just the committed tokens.
    pub(super) fn layer(&mut self, index: usize) -> &mut Vec<Head> {
        if index >= self.layers.len() {
            self.layers.resize_with(index + 1, Vec::new);
        }
        let heads = &mut self.layers[index];
        for head in heads.iter_mut() {
            head.tokens = self.tokens.len();
        }
        heads
    }

    /// Records that every layer has added `tokens`.
    pub(super) fn commit(&mut self, tokens: &[u32]) {
        self.tokens.extend_from_slice(tokens);
    }
}

/// One head's keys and values, with room for more.
#[derive(Default)]
pub(super) struct Head {
    /// A row for each token, but stored by columns. A product reads it far faster that way.
    keys: Array2<f32>,
    values: Array2<f32>,
    tokens: usize,
}

impl Head {
    pub fn push(&mut self, keys: ArrayView2<f32>, values: ArrayView2<f32>) {
        let end = self.tokens + keys.nrows();
        if end > self.keys.nrows() {
            *self = self.copy(self.tokens, (end.next_multiple_of(GROWTH), keys.ncols()));
        }
        self.keys.slice_mut(s![self.tokens..end, ..]).assign(&keys);
        self.values
            .slice_mut(s![self.tokens..end, ..])
            .assign(&values);
        self.tokens = end;
    }

    pub fn keys(&self) -> ArrayView2<'_, f32> {
        self.keys.slice(s![..self.tokens, ..])
    }

    pub fn values(&self) -> ArrayView2<'_, f32> {
        self.values.slice(s![..self.tokens, ..])
    }

    /// A copy of the first `tokens`, with no room to spare.
    fn start(&self, tokens: usize) -> Self {
        self.copy(tokens, (tokens, self.keys.ncols()))
    }

    /// A copy of the first `tokens`, in arrays of the shape `room`.
    fn copy(&self, tokens: usize, room: (usize, usize)) -> Self {
        let mut copy = Self {
            keys: Array2::zeros(room.f()),
            values: Array2::zeros(room),
            tokens: 0,
        };
        if tokens > 0 {
            let start = s![..tokens, ..];
            copy.push(self.keys.slice(start), self.values.slice(start));
        }
        copy
    }

    fn token_bytes(&self) -> usize {
        2 * self.keys.ncols() * size_of::<f32>()
    }
}
