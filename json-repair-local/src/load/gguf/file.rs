//! The metadata and tensors of a GGUF file.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use candle_core::quantized::gguf_file::{Content, TensorInfo, Value};
use candle_core::{Device, Tensor};

use crate::network::{Matrix, TensorName, Weights};

pub(super) struct Gguf {
    path: PathBuf,
    content: Content,
}

impl Gguf {
    pub fn open(path: &Path) -> Result<Self> {
        let mut reader = BufReader::new(File::open(path)?);
        Ok(Self {
            path: path.to_owned(),
            content: Content::read(&mut reader)?,
        })
    }

    pub fn text(&self, key: &str) -> Result<&str> {
        Ok(self.metadata(key, Value::to_string)?)
    }

    pub fn number(&self, key: &str) -> Result<usize> {
        let number = self.metadata(key, Value::to_u64)?;
        Ok(number.try_into()?)
    }

    pub fn float(&self, key: &str) -> Result<f32> {
        self.metadata(key, Value::to_f32)
    }

    pub fn texts(&self, key: &str) -> Result<Vec<&String>> {
        self.list(key, Value::to_string)
    }

    pub fn integers(&self, key: &str) -> Result<Vec<i32>> {
        self.list(key, Value::to_i32)
    }

    fn list<'a, T>(
        &'a self,
        key: &str,
        read_item: fn(&'a Value) -> candle_core::Result<T>,
    ) -> Result<Vec<T>> {
        self.metadata(key, |list| list.to_vec()?.iter().map(read_item).collect())
    }

    fn metadata<'a, T>(
        &'a self,
        key: &str,
        read: impl FnOnce(&'a Value) -> candle_core::Result<T>,
    ) -> Result<T> {
        let stored = self.content.metadata.get(key);
        let value = stored.and_then(|stored| read(stored).ok());
        value.with_context(|| format!("the GGUF file has no valid `{key}`"))
    }

    /// Reads through a handle of its own, so that several threads can.
    fn read_floats(&self, info: &TensorInfo) -> Result<Tensor> {
        let mut file = File::open(&self.path)?;
        let stored = info.read(&mut file, self.content.tensor_data_offset, &Device::Cpu)?;
        Ok(stored.dequantize(&Device::Cpu)?)
    }
}

impl Weights for Gguf {
    fn spell<'a>(&self, name: &'a TensorName) -> &'a str {
        &name.gguf
    }

    fn contains(&self, name: &str) -> bool {
        self.content.tensor_infos.contains_key(name)
    }

    fn read_matrix(&self, name: &str) -> Result<Matrix> {
        let info = &self.content.tensor_infos[name];
        let dtype = info.ggml_dtype;
        let (rows, columns) = info.shape.dims2()?;
        if Matrix::suits_mapping(dtype, columns) {
            let file = File::open(&self.path)?;
            let offset = self.content.tensor_data_offset.saturating_add(info.offset);
            return Matrix::map(&file, offset, dtype, rows, columns);
        }
        let row_bytes = columns / dtype.block_size() * dtype.type_size();
        Matrix::quantize(rows, columns, |band| {
            self.read_floats(&TensorInfo {
                ggml_dtype: dtype,
                shape: (band.len(), columns).into(),
                offset: info.offset.saturating_add((band.start * row_bytes) as u64),
            })
        })
    }

    fn read_vector(&self, name: &str) -> Result<Tensor> {
        self.read_floats(&self.content.tensor_infos[name])
    }
}
