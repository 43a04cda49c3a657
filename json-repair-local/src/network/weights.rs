//! The tensors of a model's files, whatever their format.

use anyhow::{Context, Result, ensure};
use candle_core::Tensor;

use super::matrix::Matrix;

/// A tensor's name in each file format.
pub(crate) struct TensorName {
    pub safetensors: String,
    pub gguf: String,
}

impl TensorName {
    pub(super) fn new(safetensors: impl Into<String>, gguf: impl Into<String>) -> Self {
        Self {
            safetensors: safetensors.into(),
            gguf: gguf.into(),
        }
    }
}

/// A file format. It is only asked to read tensors that it contains.
pub(crate) trait Weights {
    /// Picks this format's name for a tensor.
    fn spell<'a>(&self, name: &'a TensorName) -> &'a str;
    fn contains(&self, name: &str) -> bool;
    fn read_matrix(&self, name: &str) -> Result<Matrix>;
    fn read_vector(&self, name: &str) -> Result<Tensor>;
}

impl dyn Weights + '_ {
    pub(super) fn has(&self, name: &TensorName) -> bool {
        self.contains(self.spell(name))
    }

    pub(super) fn matrix(&self, name: &TensorName) -> Result<Matrix> {
        self.load(name, Self::read_matrix)
    }

    pub(super) fn vector(&self, name: &TensorName) -> Result<Tensor> {
        self.load(name, Self::read_vector)
    }

    fn load<T>(&self, name: &TensorName, read: fn(&Self, &str) -> Result<T>) -> Result<T> {
        let name = self.spell(name);
        ensure!(self.contains(name), "the tensor `{name}` is missing");
        read(self, name).with_context(|| format!("cannot load the tensor `{name}`"))
    }
}
