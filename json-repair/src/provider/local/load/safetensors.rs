//! The tensors of a folder's safetensors files, read one at a time.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use candle_core::{DType, Device, Shape, Tensor};
use safetensors::tensor::{Metadata, TensorInfo};

use super::super::network::{Matrix, Name, Weights};
use super::folder::read_json;

/// The weight files that `folder` should hold: those in its index, or else the single one.
pub(super) fn files(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let index = folder.join("model.safetensors.index.json");
    if !index.exists() {
        return Ok([folder.join("model.safetensors")].into());
    }
    let index: serde_json::Value = read_json(&index)?;
    let shards = index["weight_map"]
        .as_object()
        .context("the safetensors index has no `weight_map`")?;
    Ok(shards
        .values()
        .filter_map(|shard| Some(folder.join(shard.as_str()?)))
        .collect())
}

pub(super) struct Safetensors(HashMap<String, Entry>);

struct Entry {
    path: PathBuf,
    data_start: u64,
    info: TensorInfo,
}

impl Safetensors {
    pub fn open(folder: &Path) -> Result<Self> {
        let mut entries = HashMap::new();
        for path in files(folder)? {
            let (data_start, header) =
                read_header(&path).with_context(|| format!("cannot read {}", path.display()))?;
            for (name, info) in header.tensors() {
                entries.insert(
                    name,
                    Entry {
                        path: path.clone(),
                        data_start,
                        info: info.clone(),
                    },
                );
            }
        }
        Ok(Self(entries))
    }
}

impl Entry {
    /// A range of the tensor's rows. The rows of a vector are its numbers.
    fn read(&self, rows: Range<usize>) -> Result<Tensor> {
        let dtype = DType::try_from(self.info.dtype)?;
        ensure!(
            matches!(dtype, DType::F32 | DType::F16 | DType::BF16),
            "it is {dtype:?}, and quantized models are only read from GGUF files"
        );
        let shape = [&[rows.len()], &self.info.shape[1..]].concat();
        let row_bytes = shape[1..].iter().product::<usize>() * dtype.size_in_bytes();
        let mut bytes = vec![0; rows.len() * row_bytes];
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(
            self.data_start + (self.info.data_offsets.0 + rows.start * row_bytes) as u64,
        ))?;
        file.read_exact(&mut bytes)?;
        Ok(Tensor::from_raw_buffer(&bytes, dtype, &shape, &Device::Cpu)?.to_dtype(DType::F32)?)
    }
}

/// The header and where the data starts. The library's own reader needs the whole file in memory.
fn read_header(path: &Path) -> Result<(u64, Metadata)> {
    let mut file = File::open(path)?;
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let header: Metadata = serde_json::from_reader(std::io::BufReader::new((&file).take(length)))
        .context("it is not a safetensors file")?;
    let data_start = length.saturating_add(8);
    ensure!(
        data_start.saturating_add(header.data_len() as u64) <= file.metadata()?.len(),
        "the file is cut short"
    );
    Ok((data_start, header))
}

impl Weights for Safetensors {
    fn spell<'a>(&self, name: &'a Name) -> &'a str {
        &name.safetensors
    }

    fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    fn read_matrix(&self, name: &str) -> Result<Matrix> {
        let entry = &self.0[name];
        Matrix::quantize(Shape::from_dims(&entry.info.shape).dims2()?, |rows| {
            entry.read(rows)
        })
    }

    fn read_vector(&self, name: &str) -> Result<Tensor> {
        let entry = &self.0[name];
        entry.read(0..Shape::from_dims(&entry.info.shape).dims1()?)
    }
}
