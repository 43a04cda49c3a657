//! Quantized blocks that candle reads from a mapped file, not from the heap.
//!
//! candle's fast kernels work on their own repacked copy of a matrix, and keep the original too.
//! On the heap, that takes a model past twice its size. The pages of a file can be handed back,
//! and return by themselves if they are read again. One short extraction on a Q4_K_M file of a
//! 1.7B model peaks at 1.51 GB this way, and at 2.65 GB without the release.
#![allow(unsafe_code)]

use std::fs::File;
use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::ensure;
use candle_core::quantized::k_quants::{self, GgmlType};
use candle_core::quantized::{GgmlDType, QStorage, QuantizedType};
use candle_core::{CpuStorage, Result};
use half::f16;
use memmap2::{Mmap, MmapOptions};

/// A read-only range of a file.
#[derive(Clone)]
pub(super) struct Mapping(Arc<Mmap>);

impl Mapping {
    pub fn new(file: &File, offset: u64, len: usize) -> anyhow::Result<Self> {
        let end = offset.saturating_add(len as u64);
        ensure!(end <= file.metadata()?.len(), "the file is cut short");
        // SAFETY: the range lies within the file, which must not change while it is mapped. It is
        // a private temporary file or the user's GGUF file, for which `Engine::load` states that rule.
        let map = unsafe { MmapOptions::new().offset(offset).len(len).map(file) }?;
        Ok(Self(Arc::new(map)))
    }

    /// Takes the pages out of this process's memory until they are next read.
    pub fn release(&self) -> std::io::Result<()> {
        // SAFETY: the mapping is shared and never written, so the pages come back the same.
        #[cfg(unix)]
        unsafe {
            self.0
                .unchecked_advise(memmap2::UncheckedAdvice::DontNeed)?;
        }
        Ok(())
    }

    /// The range as blocks of `dtype`.
    pub fn storage(&self, dtype: GgmlDType) -> anyhow::Result<QStorage> {
        match dtype {
            GgmlDType::Q4_0 => self.storage_of::<k_quants::BlockQ4_0>(),
            GgmlDType::Q4_1 => self.storage_of::<k_quants::BlockQ4_1>(),
            GgmlDType::Q5_0 => self.storage_of::<k_quants::BlockQ5_0>(),
            GgmlDType::Q5_1 => self.storage_of::<k_quants::BlockQ5_1>(),
            GgmlDType::Q8_0 => self.storage_of::<k_quants::BlockQ8_0>(),
            GgmlDType::Q2K => self.storage_of::<k_quants::BlockQ2K>(),
            GgmlDType::Q3K => self.storage_of::<k_quants::BlockQ3K>(),
            GgmlDType::Q4K => self.storage_of::<k_quants::BlockQ4K>(),
            GgmlDType::Q5K => self.storage_of::<k_quants::BlockQ5K>(),
            other => anyhow::bail!("weights of the type {other:?} are not supported"),
        }
    }

    fn storage_of<T: GgmlType + 'static>(&self) -> anyhow::Result<QStorage> {
        ensure!(
            self.0.as_ptr().cast::<T>().is_aligned(),
            "the tensor is not aligned in the file"
        );
        let blocks = Blocks::<T> {
            map: Arc::clone(&self.0),
            block: PhantomData,
        };
        Ok(QStorage::Cpu(Box::new(blocks)))
    }
}

/// A mapping that is aligned for blocks of the type `T`.
struct Blocks<T> {
    map: Arc<Mmap>,
    block: PhantomData<T>,
}

impl<T> Blocks<T> {
    fn as_slice(&self) -> &[T] {
        let bytes = &self.map;
        // SAFETY: `storage_of` checked the alignment, and the length is rounded down. A block is
        // a `repr(C)` struct of integers and floats, so any bytes are a valid one.
        unsafe { std::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len() / size_of::<T>()) }
    }
}

impl<T: GgmlType> QuantizedType for Blocks<T> {
    fn matmul_t(&self, mkn: (usize, usize, usize), lhs: &[f32], dst: &mut [f32]) -> Result<()> {
        k_quants::matmul(mkn, lhs, self.as_slice(), dst)
    }

    fn matmul_t_f16(&self, mkn: (usize, usize, usize), lhs: &[f16], dst: &mut [f16]) -> Result<()> {
        k_quants::matmul_f16(mkn, lhs, self.as_slice(), dst)
    }

    fn embedding(&self, ids: &[u32], _rows: usize, width: usize) -> Result<CpuStorage> {
        let mut values = vec![0.0; ids.len() * width];
        for (&id, row_values) in ids.iter().zip(values.chunks_mut(width)) {
            let mut rows = self.as_slice().chunks(width / T::BLCK_SIZE);
            let Some(row) = rows.nth(id as usize) else {
                candle_core::bail!("the token {id} has no embedding");
            };
            T::to_float(row, row_values);
        }
        Ok(CpuStorage::F32(values))
    }

    fn dequantize(&self, count: usize) -> Result<CpuStorage> {
        let mut values = vec![0.0; count];
        T::to_float(self.as_slice(), &mut values);
        Ok(CpuStorage::F32(values))
    }

    fn dtype(&self) -> GgmlDType {
        T::DTYPE
    }

    fn block_size(&self) -> usize {
        T::BLCK_SIZE
    }

    fn size(&self) -> usize {
        size_of_val(self.as_slice())
    }

    fn storage_size_in_bytes(&self) -> usize {
        self.size()
    }

    fn as_ptr(&self) -> *const u8 {
        self.as_slice().as_ptr().cast()
    }

    fn from_float(&mut self, _: &[f32]) {
        unreachable!("candle only quantizes into storage that it allocated");
    }

    fn from_float_imatrix(&mut self, values: &[f32], _: &[f32], _: usize) {
        self.from_float(values);
    }
}
