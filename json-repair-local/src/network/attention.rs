//! Causal attention, a head at a time on candle's threads.
//!
//! The products are ndarray's. candle's flash attention takes twice as long over a prompt of 600
//! tokens, and its float product reads `/proc/cpuinfo` on every call.

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};
use ndarray::{Array2, Array3, ArrayView2, ArrayView3, ArrayViewMut3, Axis, s};

use super::cache::Head;
use super::parallel;

/// The arrays here have the shape (tokens, heads, head size).
const TOKENS: Axis = Axis(0);
const HEADS: Axis = Axis(1);

/// The rows that one sequence has in a pass through one layer.
pub(super) struct Rows<'a> {
    pub count: usize,
    /// How many of the last rows need a result.
    pub kept: usize,
    pub past: &'a mut Vec<Head>,
}

/// Adds `keys` and `values` to the past of their sequences, and returns what each kept query draws
/// from its own past, with a row for each. All three have the shape (1, tokens, heads, head size).
pub(super) fn attend(
    queries: &Tensor,
    keys: &Tensor,
    values: &Tensor,
    sequences: &mut [Rows],
) -> Result<Tensor> {
    let queries = to_array(queries)?;
    let keys = to_array(keys)?;
    let values = to_array(values)?;
    // Several heads of queries share one head of keys and values.
    let (_, query_heads, head_size) = queries.dim();
    let shared_heads = keys.len_of(HEADS);
    ensure!(
        keys.dim() == values.dim() && query_heads.is_multiple_of(shared_heads),
        "the attention heads do not match"
    );
    let sharers = query_heads / shared_heads;

    let all_kept = sequences.iter().map(|rows| rows.kept).sum();
    let mut drawn = Array3::zeros((all_kept, query_heads, head_size));
    let mut unassigned = drawn.view_mut();
    let mut groups = Vec::new();
    let mut end = 0;
    for rows in sequences {
        end += rows.count;
        let (mut own, rest) = unassigned.split_at(TOKENS, rows.kept);
        unassigned = rest;
        rows.past.resize_with(shared_heads, Head::default);
        for (index, head) in rows.past.iter_mut().enumerate() {
            let new = s![end - rows.count..end, index, ..];
            let sharing = index * sharers..(index + 1) * sharers;
            let (drawn, rest) = own.split_at(HEADS, sharers);
            own = rest;
            groups.push(Group {
                head,
                keys: keys.slice(new),
                values: values.slice(new),
                queries: queries.slice(s![end - rows.kept..end, sharing, ..]),
                drawn,
            });
        }
    }
    parallel::for_each(groups.into_iter(), Group::run);

    let (numbers, _) = drawn.into_raw_vec_and_offset();
    let shape = (all_kept, query_heads * head_size);
    Ok(Tensor::from_vec(numbers, shape, &Device::Cpu)?)
}

/// One head of one sequence, with its new keys and values and the queries that share it.
struct Group<'a> {
    head: &'a mut Head,
    keys: ArrayView2<'a, f32>,
    values: ArrayView2<'a, f32>,
    queries: ArrayView3<'a, f32>,
    drawn: ArrayViewMut3<'a, f32>,
}

impl Group<'_> {
    fn run(mut self) {
        self.head.push(self.keys, self.values);
        let results = self.drawn.axis_iter_mut(HEADS);
        for (queries, mut drawn) in self.queries.axis_iter(HEADS).zip(results) {
            drawn.assign(&draw(queries, self.head));
        }
    }
}

/// The attention of one head.
fn draw(queries: ArrayView2<f32>, head: &Head) -> Array2<f32> {
    let keys = head.keys();
    let scale = (queries.ncols() as f32).sqrt().recip();
    let first_position = keys.nrows() - queries.nrows();
    let mut weights = queries.dot(&keys.t());
    for (index, row) in weights.rows_mut().into_iter().enumerate() {
        // No token may look at a later one.
        let (mut row, mut later) = row.split_at(Axis(0), first_position + index + 1);
        later.fill(0.0);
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
