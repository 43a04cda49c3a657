//! The tensors of a folder's safetensors files, read one at a time.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use candle_core::{DType, Device, Shape, Tensor};
use safetensors::tensor::{Metadata, TensorInfo};

use super::files::read_json;
use crate::network::{Matrix, TensorName, Weights};

/// Lists the files of a model that has several.
pub(super) const INDEX: &str = "model.safetensors.index.json";

/// The weight files that `folder` should hold: those in its index, or else the single one.
pub(super) fn files(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let index = folder.join(INDEX);
    if !index.exists() {
        return Ok([folder.join("model.safetensors")].into());
    }
    let index = read_json(&index)?;
    let file_of_tensor = index["weight_map"]
        .as_object()
        .context("the safetensors index has no `weight_map`")?;
    let names = file_of_tensor.values().filter_map(|name| name.as_str());
    Ok(names.map(|name| folder.join(name)).collect())
}

/// Where each tensor is, by its name.
pub(super) struct Safetensors(HashMap<String, Entry>);

impl Safetensors {
    pub fn open(folder: &Path) -> Result<Self> {
        let mut entries = HashMap::new();
        for path in files(folder)? {
            let (data_start, header) =
                read_header(&path).with_context(|| format!("cannot read {}", path.display()))?;
            for (name, info) in header.tensors() {
                let entry = Entry {
                    path: path.clone(),
                    start: data_start + info.data_offsets.0 as u64,
                    info: info.clone(),
                };
                entries.insert(name, entry);
            }
        }
        Ok(Self(entries))
    }
}

impl Weights for Safetensors {
    fn spell<'a>(&self, name: &'a TensorName) -> &'a str {
        &name.safetensors
    }

    fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    fn read_matrix(&self, name: &str) -> Result<Matrix> {
        let entry = &self.0[name];
        let (rows, columns) = entry.shape().dims2()?;
        Matrix::quantize(rows, columns, |band| entry.read(band))
    }

    fn read_vector(&self, name: &str) -> Result<Tensor> {
        let entry = &self.0[name];
        entry.read(0..entry.shape().dims1()?)
    }
}

struct Entry {
    path: PathBuf,
    /// The tensor's offset in the file.
    start: u64,
    info: TensorInfo,
}

impl Entry {
    fn shape(&self) -> Shape {
        Shape::from_dims(&self.info.shape)
    }

    /// A range of the tensor's rows, as 32-bit floats. The rows of a vector are its numbers.
    fn read(&self, rows: Range<usize>) -> Result<Tensor> {
        let dtype = DType::try_from(self.info.dtype)?;
        ensure!(
            matches!(dtype, DType::F32 | DType::F16 | DType::BF16),
            "it is {dtype:?}, and quantized models are only read from GGUF files"
        );
        let row_shape = &self.info.shape[1..];
        let row_bytes = row_shape.iter().product::<usize>() * dtype.size_in_bytes();

        let mut file = File::open(&self.path)?;
        let skipped = (rows.start * row_bytes) as u64;
        file.seek(SeekFrom::Start(self.start + skipped))?;
        let mut bytes = vec![0; rows.len() * row_bytes];
        file.read_exact(&mut bytes)?;

        let shape = [&[rows.len()], row_shape].concat();
        let stored = Tensor::from_raw_buffer(&bytes, dtype, &shape, &Device::Cpu)?;
        Ok(stored.to_dtype(DType::F32)?)
    }
}

/// Where the data starts, and the header. The library's own reader needs the whole file in memory.
fn read_header(path: &Path) -> Result<(u64, Metadata)> {
    let mut file = File::open(path)?;
    let mut prefix = [0; 8];
    file.read_exact(&mut prefix)?;
    let header_length = u64::from_le_bytes(prefix);
    let json = BufReader::new((&file).take(header_length));
    let header: Metadata = serde_json::from_reader(json).context("it is not a safetensors file")?;

    let data_start = header_length.saturating_add(prefix.len() as u64);
    let data_end = data_start.saturating_add(header.data_len() as u64);
    ensure!(data_end <= file.metadata()?.len(), "the file is cut short");
    Ok((data_start, header))
}
