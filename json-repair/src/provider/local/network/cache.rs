//! The attention keys and values of the tokens that the network has read.

use anyhow::Result;
use candle_core::Tensor;

/// Buffers grow by this many tokens, so that most steps write in place.
const GROWTH: usize = 64;

#[derive(Default)]
pub(in super::super) struct Cache {
    tokens: Vec<u32>,
    /// Each layer's keys and values, of the shape (heads, capacity, head size).
    layers: Vec<[Tensor; 2]>,
}

impl Cache {
    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    /// Keeps only the start that it shares with `tokens`, and returns its length. Their last is
    /// left to be read again, since its logits are needed and are not kept.
    pub fn rewind_before(&mut self, tokens: &[u32]) -> usize {
        let pairs = self.tokens.iter().zip(tokens).take(tokens.len().saturating_sub(1));
        let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
        self.tokens.truncate(shared);
        shared
    }

    /// Frees all but the first `count` tokens, or as many as fit in `bytes`. Returns the bytes kept.
    pub fn shrink(&mut self, count: usize, bytes: usize) -> Result<usize> {
        let buffers = self.layers.iter().flatten();
        let token_bytes: usize =
            buffers.map(|buffer| buffer.dims()[0] * buffer.dims()[2] * size_of::<f32>()).sum();
        self.tokens.truncate(count.min(bytes.checked_div(token_bytes).unwrap_or(0)));
        let kept = self.tokens.len();
        if kept == 0 {
            self.layers.clear();
        }
        for buffer in self.layers.iter_mut().flatten().filter(|buffer| buffer.dims()[1] > kept) {
            *buffer = resized(buffer, kept, kept)?;
        }
        Ok(kept * token_bytes)
    }

    /// Writes a layer's new keys and values after the committed ones, and returns them all.
    pub(super) fn store(&mut self, layer: usize, keys: &Tensor, values: &Tensor) -> Result<(Tensor, Tensor)> {
        if layer == self.layers.len() {
            self.layers.push([keys.zeros_like()?, values.zeros_like()?]);
        }
        let start = self.tokens.len();
        let end = start + keys.dim(1)?;
        let append = |buffer: &mut Tensor, new: &Tensor| -> Result<_> {
            if buffer.dim(1)? < end {
                *buffer = resized(buffer, start, end.next_multiple_of(GROWTH))?;
            }
            buffer.slice_set(new, 1, start)?;
            Ok(buffer.narrow(1, 0, end)?)
        };
        let [all_keys, all_values] = &mut self.layers[layer];
        Ok((append(all_keys, keys)?, append(all_values, values)?))
    }

    /// Records that every layer has stored `tokens`.
    pub(super) fn commit(&mut self, tokens: &[u32]) {
        self.tokens.extend_from_slice(tokens);
    }
}

fn resized(buffer: &Tensor, used: usize, capacity: usize) -> Result<Tensor> {
    let (heads, _, head_size) = buffer.dims3()?;
    let resized = Tensor::zeros((heads, capacity, head_size), buffer.dtype(), buffer.device())?;
    if used > 0 {
        resized.slice_set(&buffer.narrow(1, 0, used)?.contiguous()?, 1, 0)?;
    }
    Ok(resized)
}
