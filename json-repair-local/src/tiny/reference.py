"""Writes reference.json: tiny models' configs, and the logits that Transformers gives for them.

usage: python reference.py     (pip install torch transformers)
`weight` and `TOKENS` are mirrored in weights.rs and in ../tests/network.rs.
"""
import json
import pathlib

import torch
from transformers import AutoConfig, AutoModelForCausalLM

TOKENS = [index * 37 % 256 for index in range(80)]
BASE = dict(
    vocab_size=272, hidden_size=64, intermediate_size=256, num_hidden_layers=2, num_attention_heads=4,
    num_key_value_heads=2, max_position_embeddings=512, rms_norm_eps=1e-5, rope_theta=500.0,
    tie_word_embeddings=False, eos_token_id=257,
)
LLAMA3 = dict(rope_type="llama3", factor=8.0, low_freq_factor=1.0, high_freq_factor=4.0, original_max_position_embeddings=64)
CONFIGS = {
    "llama": dict(BASE, model_type="llama"),
    "llama3": dict(BASE, model_type="llama", rope_scaling=LLAMA3, tie_word_embeddings=True),
    "qwen2": dict(BASE, model_type="qwen2"),
    "qwen3": dict(BASE, model_type="qwen3", head_dim=32),
    "smollm3": dict(BASE, model_type="smollm3", num_hidden_layers=4, tie_word_embeddings=True, pad_token_id=None, bos_token_id=None),
    "smollm3-listed": dict(BASE, model_type="smollm3", no_rope_layers=[0, 1], pad_token_id=None, bos_token_id=None),
}


def weight(name, index):
    state = index
    for byte in name.encode():
        state = (state ^ state >> 15 ^ byte) * 2654435761 % 2**32
    noise = state / 2**31 - 1
    return 1 + noise / 2 if "norm" in name else noise / 4


def reference(config):
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(**json.loads(json.dumps(config)))).eval()
    with torch.no_grad():
        for name, tensor in model.named_parameters():
            tensor.copy_(torch.tensor([weight(name, index) for index in range(tensor.numel())]).view_as(tensor))
        logits = model(torch.tensor([TOKENS])).logits[0, -1, :32]
    rotary = model.model.rotary_emb.inv_freq
    plain = config["rope_theta"] ** -(torch.arange(len(rotary)) / len(rotary))
    rounded = lambda values: [round(value, 3) for value in values.tolist()]
    return dict(config=config, rope_freqs=rounded(plain / rotary), logits=rounded(logits))


lines = [f'"{name}": {json.dumps(reference(config))}' for name, config in CONFIGS.items()]
pathlib.Path(__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
