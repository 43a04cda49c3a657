//! A quantized weight matrix.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{DType, Device, Tensor};
use rayon::prelude::*;

use super::mapped::Mapping;

/// Rows are quantized in bands of this many, in parallel and with little memory in between.
const BAND: usize = 64;
/// candle's fast x86 kernels only take rows whose length is a multiple of this.
const ROW_UNIT: usize = 256;

#[derive(Clone)]
pub(in super::super) struct Matrix {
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
        (rows, columns): (usize, usize),
    ) -> Result<Self> {
        let bytes = rows
            .checked_mul(columns / dtype.block_size())
            .and_then(|blocks| blocks.checked_mul(dtype.type_size()));
        let bytes = bytes
            .filter(|&bytes| bytes > 0)
            .with_context(|| format!("a matrix cannot be {rows} by {columns}"))?;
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
        (rows, columns): (usize, usize),
        read: impl Fn(Range<usize>) -> Result<Tensor> + Sync,
    ) -> Result<Self> {
        let dtype = GgmlDType::Q8_0;
        let padded = columns.next_multiple_of(ROW_UNIT);
        let bands = (0..rows).into_par_iter().step_by(BAND).map(|start| {
            let band = read(start..rows.min(start + BAND))?;
            Ok(QTensor::quantize(
                &band.pad_with_zeros(1, 0, padded - columns)?,
                dtype,
            )?)
        });
        let no_room = || {
            format!(
                "cannot write quantized weights in {}",
                std::env::temp_dir().display()
            )
        };
        let mut file = tempfile::tempfile().with_context(no_room)?;
        for band in bands.collect::<Result<Vec<_>>>()? {
            file.write_all(&band.data()?).with_context(no_room)?;
        }
        Ok(Self {
            columns,
            ..Self::map(&file, 0, dtype, (rows, padded))?
        })
    }

    /// Has candle repack the matrix now, so that the original can leave memory before the next.
    pub(super) fn prepared(self) -> Result<Self> {
        self.apply(&Tensor::zeros((1, self.columns), DType::F32, &Device::Cpu)?)?;
        self.mapping.release()?;
        Ok(self)
    }

    pub(super) fn rows(&self) -> usize {
        self.tensor.shape().dims()[0]
    }

    /// Multiplies each row of `input` by the matrix.
    pub(super) fn apply(&self, input: &Tensor) -> Result<Tensor> {
        let padding = self.tensor.shape().dim(1)? - self.columns;
        Ok(input
            .pad_with_zeros(1, 0, padding)?
            .apply_op1_no_bwd(&*self.tensor)?)
    }

    /// The rows with these indices.
    pub(super) fn lookup(&self, indices: &Tensor) -> Result<Tensor> {
        Ok(self
            .tensor
            .embedding(indices)?
            .narrow(1, 0, self.columns)?
            .contiguous()?)
    }
}
