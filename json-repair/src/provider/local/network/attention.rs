//! Causal attention, a head at a time on candle's threads.
//!
//! The products are ndarray's. candle's flash attention takes twice as long over a prompt of 600
//! tokens, and its float product reads `/proc/cpuinfo` on every call.

use std::sync::OnceLock;

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};
use ndarray::{Array2, Array3, ArrayView2, Axis, s};

use super::cache::Head;

/// Adds `keys` and `values` to `past`, and returns what each of `queries` draws from it, a row a
/// token. All three have the shape (1, tokens, heads, head size); the queries are the last tokens'.
pub(super) fn attend(
    queries: &Tensor,
    keys: &Tensor,
    values: &Tensor,
    past: &mut Vec<Head>,
) -> Result<Tensor> {
    let (queries, keys, values) = (array(queries)?, array(keys)?, array(values)?);
    let (count, heads, _) = queries.dim();
    let shared_heads = keys.dim().1;
    ensure!(
        keys.dim() == values.dim() && heads.is_multiple_of(shared_heads),
        "the attention heads do not match"
    );
    past.resize_with(shared_heads, Head::default);
    for (index, head) in past.iter_mut().enumerate() {
        head.push(
            keys.index_axis(Axis(1), index),
            values.index_axis(Axis(1), index),
        );
    }

    let drawn = vec![OnceLock::new(); heads];
    candle_core::utils::barrier_pool().execute_chunked(heads, |range| {
        for index in range {
            drawn[index].get_or_init(|| {
                draw(
                    queries.index_axis(Axis(1), index),
                    &past[index * shared_heads / heads],
                )
            });
        }
    });
    let mut rows = Array3::zeros(queries.dim());
    for (mut target, head) in rows
        .axis_iter_mut(Axis(1))
        .zip(drawn.iter().flat_map(OnceLock::get))
    {
        target.assign(head);
    }
    Ok(Tensor::from_vec(
        rows.into_raw_vec_and_offset().0,
        (count, ()),
        &Device::Cpu,
    )?)
}

fn draw(queries: ArrayView2<f32>, head: &Head) -> Array2<f32> {
    let (keys, values) = head.views();
    let scale = (queries.ncols() as f32).sqrt().recip();
    let mut weights = queries.dot(&keys.t());
    for (mut row, position) in weights
        .rows_mut()
        .into_iter()
        .zip(keys.nrows() - queries.nrows()..)
    {
        row.slice_mut(s![position + 1..]).fill(f32::NEG_INFINITY);
        let highest = row.fold(f32::MIN, |highest, &score| highest.max(score));
        row.mapv_inplace(|score| ((score - highest) * scale).exp());
        row /= row.sum();
    }
    weights.dot(&values)
}

fn array(tensor: &Tensor) -> Result<Array3<f32>> {
    Ok(Array3::from_shape_vec(
        tensor.squeeze(0)?.dims3()?,
        tensor.flatten_all()?.to_vec1()?,
    )?)
}
