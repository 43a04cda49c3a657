//! Causal attention, a head at a time on candle's threads.
//!
//! The products are ndarray's. candle's flash attention takes twice as long over a prompt of 600
//! tokens, and its float product reads `/proc/cpuinfo` on every call.

use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use candle_core::{Device, Tensor};
use ndarray::{Array2, Array3, ArrayView2, Axis, s};

use super::cache::Head;

/// The arrays here have the shape (tokens, heads, head size).
const HEADS: Axis = Axis(1);

/// Adds `keys` and `values` to `past`, and returns what each of `queries` draws from it, with a row
/// for each token. All three have the shape (1, tokens, heads, head size). The queries are those
/// of the last tokens.
pub(super) fn attend(
    queries: &Tensor,
    keys: &Tensor,
    values: &Tensor,
    past: &mut Vec<Head>,
) -> Result<Tensor> {
    let queries = to_array(queries)?;
    let keys = to_array(keys)?;
    let values = to_array(values)?;
    // Several heads of queries share one head of keys and values.
    let query_heads = queries.len_of(HEADS);
    let shared_heads = keys.len_of(HEADS);
    ensure!(
        keys.dim() == values.dim() && query_heads.is_multiple_of(shared_heads),
        "the attention heads do not match"
    );
    past.resize_with(shared_heads, Head::default);
    for (index, head) in past.iter_mut().enumerate() {
        let new_keys = keys.index_axis(HEADS, index);
        let new_values = values.index_axis(HEADS, index);
        head.push(new_keys, new_values);
    }

    let drawn = vec![OnceLock::new(); query_heads];
    candle_core::utils::barrier_pool().execute_chunked(query_heads, |indices| {
        for index in indices {
            let shared = &past[index * shared_heads / query_heads];
            drawn[index].get_or_init(|| draw(queries.index_axis(HEADS, index), shared));
        }
    });

    let mut joined = Array3::zeros(queries.dim());
    for (index, head) in drawn.iter().enumerate() {
        let head = head.get().context("an attention head was not computed")?;
        joined.index_axis_mut(HEADS, index).assign(head);
    }
    let tokens = queries.len_of(Axis(0));
    let (numbers, _) = joined.into_raw_vec_and_offset();
    Ok(Tensor::from_vec(numbers, (tokens, ()), &Device::Cpu)?)
}

/// The attention of one head.
fn draw(queries: ArrayView2<f32>, head: &Head) -> Array2<f32> {
    let keys = head.keys();
    let scale = (queries.ncols() as f32).sqrt().recip();
    let first_position = keys.nrows() - queries.nrows();
    let mut weights = queries.dot(&keys.t());
    for (index, mut row) in weights.rows_mut().into_iter().enumerate() {
        // No token may look at a later one.
        let next_position = first_position + index + 1;
        row.slice_mut(s![next_position..]).fill(f32::NEG_INFINITY);
        // The rest is a softmax.
        let highest = row.fold(f32::MIN, |highest, &score| highest.max(score));
        row.mapv_inplace(|score| ((score - highest) * scale).exp());
        row /= row.sum();
    }
    weights.dot(&head.values())
}

fn to_array(tensor: &Tensor) -> Result<Array3<f32>> {
    let shape = tensor.squeeze(0)?.dims3()?;
    let numbers = tensor.flatten_all()?.to_vec1()?;
    Ok(Array3::from_shape_vec(shape, numbers)?)
}
