//! A quantized weight matrix.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{DType, Device, Tensor};
use rayon::prelude::*;

use super::mapped::Mapping;

/// Rows are quantized in bands of this many, in parallel and with little memory in between.
const BAND: usize = 64;
/// candle's fast x86 kernels only take rows whose length is a multiple of this.
const ROW_UNIT: usize = 256;

#[derive(Clone)]
pub(crate) struct Matrix {
    tensor: Arc<QTensor>,
    mapping: Mapping,
    /// The length of a row, without the zeros that `quantize` pads it with.
    columns: usize,
}

impl Matrix {
    /// Whether blocks of `dtype` are best used as they are, and not passed through `quantize`.
    pub fn suits_mapping(dtype: GgmlDType, columns: usize) -> bool {
        match dtype {
            GgmlDType::F32 | GgmlDType::F16 | GgmlDType::BF16 => false,
            // candle would use two copies, which together are twice as large as 8 bits a weight.
            GgmlDType::Q6K => false,
            GgmlDType::Q8_0 => columns.is_multiple_of(ROW_UNIT),
            _ => true,
        }
    }

    /// The matrix whose blocks start at `offset` in `file`.
    pub fn map(
        file: &File,
        offset: u64,
        dtype: GgmlDType,
        rows: usize,
        columns: usize,
    ) -> Result<Self> {
        let row_bytes = (columns / dtype.block_size()).saturating_mul(dtype.type_size());
        let bytes = rows.saturating_mul(row_bytes);
        ensure!(bytes > 0, "a matrix cannot be {rows} by {columns}");
        let mapping = Mapping::new(file, offset, bytes)?;
        let tensor = QTensor::new(mapping.storage(dtype)?, (rows, columns))?;
        Ok(Self {
            tensor: Arc::new(tensor),
            mapping,
            columns,
        })
    }

    /// Rounds a matrix to 8 bits a weight. `read` gives a range of its rows as floats.
    pub fn quantize(
        rows: usize,
        columns: usize,
        read: impl Fn(Range<usize>) -> Result<Tensor> + Sync,
    ) -> Result<Self> {
        let dtype = GgmlDType::Q8_0;
        let padded_columns = columns.next_multiple_of(ROW_UNIT);
        let quantize_band = |start: usize| -> Result<QTensor> {
            let band = read(start..rows.min(start + BAND))?;
            let padded = band.pad_with_zeros(1, 0, padded_columns - columns)?;
            Ok(QTensor::quantize(&padded, dtype)?)
        };
        let starts = (0..rows).into_par_iter().step_by(BAND);
        let bands = starts.map(quantize_band).collect::<Result<Vec<_>>>()?;
        let file = write_temporary(bands).with_context(|| {
            let folder = std::env::temp_dir();
            format!("cannot write quantized weights in {}", folder.display())
        })?;
        let mut matrix = Self::map(&file, 0, dtype, rows, padded_columns)?;
        matrix.columns = columns;
        Ok(matrix)
    }

    /// Has candle make its own copy now, which it does on the first product. The original can then
    /// leave memory before the next matrix is loaded.
    pub(super) fn repack(&self) -> Result<()> {
        self.apply(&Tensor::zeros((1, self.columns), DType::F32, &Device::Cpu)?)?;
        self.mapping.release()?;
        Ok(())
    }

    pub(super) fn rows(&self) -> usize {
        self.tensor.shape().dims()[0]
    }

    /// Multiplies each row of `input` by the matrix.
    pub(super) fn apply(&self, input: &Tensor) -> Result<Tensor> {
        Ok(self.pad(input)?.apply_op1_no_bwd(&*self.tensor)?)
    }

    /// Applies each of `matrices` to one input. Where candle can, it rounds the input only once.
    pub(super) fn apply_all<const N: usize>(
        matrices: [&Self; N],
        input: &Tensor,
    ) -> Result<[Tensor; N]> {
        let tensors = matrices.map(|matrix| &*matrix.tensor);
        let padded = matrices[0].pad(input)?;
        let products = match QTensor::gemv_fused_shared_lhs(&tensors, &padded)? {
            Some(products) => products,
            None => {
                let separately = matrices.iter().map(|matrix| matrix.apply(input));
                separately.collect::<Result<_>>()?
            }
        };
        let products = products.try_into().ok();
        products.context("a product is missing")
    }

    fn pad(&self, input: &Tensor) -> Result<Tensor> {
        let padding = self.tensor.shape().dim(1)? - self.columns;
        Ok(input.pad_with_zeros(1, 0, padding)?)
    }

    /// The rows with these indices.
    pub(super) fn lookup(&self, indices: &Tensor) -> Result<Tensor> {
        let padded = self.tensor.embedding(indices)?;
        Ok(padded.narrow(1, 0, self.columns)?.contiguous()?)
    }
}

/// Writes the bands to a file that has no name, so that nothing else can change it.
fn write_temporary(bands: Vec<QTensor>) -> Result<File> {
    let mut file = tempfile::tempfile()?;
    for band in bands {
        file.write_all(&band.data()?)?;
    }
    Ok(file)
}
