//! The attention keys and values of the tokens that the network has read.

use ndarray::ArrayView2;

/// Buffers grow by this many tokens. Doubling would waste too much.
const GROWTH: usize = 64;

#[derive(Default)]
pub(in super::super) struct Cache {
    tokens: Vec<u32>,
    layers: Vec<Vec<Head>>,
}

impl Cache {
    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    /// Keeps only the start that it shares with `tokens`, and returns its length. Their last is
    /// left to be read again, since its logits are needed and are not kept.
    pub fn rewind_before(&mut self, tokens: &[u32]) -> usize {
        let pairs = self
            .tokens
            .iter()
            .zip(tokens)
            .take(tokens.len().saturating_sub(1));
        let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
        self.tokens.truncate(shared);
        shared
    }

    /// Frees all but the first `count` tokens, or as many as fit in `bytes`. Returns the bytes kept.
    pub fn shrink(&mut self, count: usize, bytes: usize) -> usize {
        let token_bytes: usize = self
            .layers
            .iter()
            .flatten()
            .map(|head| 2 * head.size * size_of::<f32>())
            .sum();
        self.tokens
            .truncate(count.min(bytes.checked_div(token_bytes).unwrap_or(0)));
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
        self.layers
            .iter_mut()
            .flatten()
            .for_each(|head| head.truncate(self.tokens.len()));
        &mut self.layers
    }

    /// Records that every layer has added `tokens`.
    pub(super) fn commit(&mut self, tokens: &[u32]) {
        self.tokens.extend_from_slice(tokens);
    }
}

/// One head's keys and values, each a row of `size` floats a token.
#[derive(Default)]
pub(super) struct Head {
    keys: Vec<f32>,
    values: Vec<f32>,
    size: usize,
}

impl Head {
    pub fn push(&mut self, keys: ArrayView2<f32>, values: ArrayView2<f32>) {
        self.size = keys.ncols();
        for (buffer, new) in [
            (&mut self.keys, keys.view()),
            (&mut self.values, values.view()),
        ] {
            buffer.reserve_exact(
                (buffer.len() + new.len()).next_multiple_of(GROWTH * self.size) - buffer.len(),
            );
            new.rows().into_iter().for_each(|row| buffer.extend(row));
        }
    }

    pub fn views(&self) -> (ArrayView2<'_, f32>, ArrayView2<'_, f32>) {
        let shape = (self.keys.len() / self.size, self.size);
        let view =
            |buffer| ArrayView2::from_shape(shape, buffer).expect("both buffers hold whole rows");
        (view(&self.keys), view(&self.values))
    }

    fn truncate(&mut self, tokens: usize) {
        self.keys.truncate(tokens * self.size);
        self.values.truncate(tokens * self.size);
    }
}
