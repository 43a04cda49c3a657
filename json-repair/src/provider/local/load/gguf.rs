//! A model in one GGUF file.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use candle_core::quantized::gguf_file::{Content, TensorInfo, Value};
use candle_core::{Device, Tensor};

use super::super::chat::ChatTemplate;
use super::super::network::{Config, Matrix, Name, Network, Rotary, Weights, check_architecture};
use super::super::vocabulary::Vocabulary;
use super::{Parts, gguf_tokenizer};

pub(super) fn load(path: &Path) -> Result<Parts> {
    let gguf = Gguf::open(path)
        .with_context(|| format!("cannot read {} as a GGUF file", path.display()))?;
    let config = gguf.network_config()?;
    let tokens = gguf.texts("tokenizer.ggml.tokens")?;
    let tokenizer = gguf_tokenizer::json(&gguf, &tokens)?;
    let id = |role| gguf.number(&format!("tokenizer.ggml.{role}_token_id")).ok();
    let text = |role| tokens.get(id(role)?).copied();
    let template = gguf.text("tokenizer.chat_template").ok().map(str::to_owned);
    let template = ChatTemplate::new(template, text("bos"), text("eos"))?;
    let network = Network::new(config, &gguf)?;
    let end_ids = ["eos", "eot", "eom"]
        .into_iter()
        .filter_map(|role| id(role)?.try_into().ok())
        .collect();
    let vocabulary = Vocabulary::new(&tokenizer, end_ids, None, network.vocabulary_size())?;
    Ok(Parts {
        network,
        vocabulary,
        template,
    })
}

pub(super) struct Gguf {
    path: PathBuf,
    content: Content,
}

impl Gguf {
    fn open(path: &Path) -> Result<Self> {
        let content = Content::read(&mut BufReader::new(File::open(path)?))?;
        Ok(Self {
            path: path.to_owned(),
            content,
        })
    }

    fn network_config(&self) -> Result<Config> {
        let architecture = self.text("general.architecture")?;
        check_architecture(architecture)?;
        let key = |name| format!("{architecture}.{name}");
        ensure!(
            self.number(&key("expert_count")).unwrap_or(0) == 0,
            "mixture-of-experts models are not supported"
        );
        let scaling = self.text(&key("rope.scaling.type")).unwrap_or("none");
        ensure!(
            scaling == "none",
            "the rope scaling `{scaling}` is not supported"
        );

        let head_size = match self.number(&key("attention.key_length")) {
            Ok(size) => size,
            Err(_) => self
                .number(&key("embedding_length"))?
                .checked_div(self.number(&key("attention.head_count"))?)
                .context("the model has no attention heads")?,
        };
        let mut rotary = Rotary::new(
            self.get(&key("rope.freq_base"), Value::to_f32)
                .unwrap_or(10_000.0),
            head_size,
        );
        rotary.interleaved = architecture == "llama";
        // Llama 3 files carry their rope scaling as one divisor for each frequency.
        if let Some(info) = self.content.tensor_infos.get("rope_freqs.weight") {
            let divisors = self.floats(info)?.to_vec1::<f32>()?;
            for (frequency, divisor) in rotary.frequencies.iter_mut().zip(divisors) {
                *frequency /= divisor;
            }
        }
        Ok(Config {
            layers: self.number(&key("block_count"))?,
            head_size,
            context: self.number(&key("context_length"))?,
            norm_epsilon: self
                .get(&key("attention.layer_norm_rms_epsilon"), Value::to_f32)?
                .into(),
            rotary,
        })
    }

    pub fn get<'a, T>(
        &'a self,
        key: &str,
        read: impl FnOnce(&'a Value) -> candle_core::Result<T>,
    ) -> Result<T> {
        let value = self
            .content
            .metadata
            .get(key)
            .and_then(|value| read(value).ok());
        value.with_context(|| format!("the GGUF file has no valid `{key}`"))
    }

    pub fn text(&self, key: &str) -> Result<&str> {
        Ok(self.get(key, Value::to_string)?)
    }

    pub fn texts(&self, key: &str) -> Result<Vec<&str>> {
        self.get(key, |list| {
            list.to_vec()?
                .iter()
                .map(|text| Ok(text.to_string()?.as_str()))
                .collect()
        })
    }

    fn number(&self, key: &str) -> Result<usize> {
        Ok(self.get(key, Value::to_u64)?.try_into()?)
    }

    /// Reads through a handle of its own, so that several threads can.
    fn floats(&self, info: &TensorInfo) -> Result<Tensor> {
        let stored = info.read(
            &mut File::open(&self.path)?,
            self.content.tensor_data_offset,
            &Device::Cpu,
        )?;
        Ok(stored.dequantize(&Device::Cpu)?)
    }
}

impl Weights for Gguf {
    fn spell<'a>(&self, name: &'a Name) -> &'a str {
        &name.gguf
    }

    fn contains(&self, name: &str) -> bool {
        self.content.tensor_infos.contains_key(name)
    }

    fn read_matrix(&self, name: &str) -> Result<Matrix> {
        let &TensorInfo {
            ggml_dtype,
            ref shape,
            offset,
        } = &self.content.tensor_infos[name];
        let (rows, columns) = shape.dims2()?;
        if Matrix::suits_mapping(ggml_dtype, columns) {
            let offset = self.content.tensor_data_offset.saturating_add(offset);
            return Matrix::map(
                &File::open(&self.path)?,
                offset,
                ggml_dtype,
                (rows, columns),
            );
        }
        let row_bytes = columns / ggml_dtype.block_size() * ggml_dtype.type_size();
        Matrix::quantize((rows, columns), |band| {
            let offset = offset.saturating_add((band.start * row_bytes) as u64);
            self.floats(&TensorInfo {
                ggml_dtype,
                shape: (band.len(), columns).into(),
                offset,
            })
        })
    }

    fn read_vector(&self, name: &str) -> Result<Tensor> {
        self.floats(&self.content.tensor_infos[name])
    }
}
