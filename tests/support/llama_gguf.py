"""Converts SmolLM2 from safetensors to the GGUF file that llama-server loads.

It stays in float32, which loses nothing and which portable CPU builds run fastest.
"""

import json
from pathlib import Path

import gguf
import numpy as np
from safetensors import deserialize


def convert_to_gguf(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_text())
    heads, shared_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(shared_heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_tokenizer(writer, source)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in deserialize((source / "model.safetensors").read_bytes()):
        # A bfloat16 is the upper half of a float32.
        halves = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32)
        weights = (halves << 16).view(np.float32).reshape(tensor["shape"])
        if groups := {"q_proj": heads, "k_proj": shared_heads}.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows, where transformers rotates the two halves of a head.
            weights = weights.reshape(groups, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_text())
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if it in special else gguf.TokenType.NORMAL for it in tokens]
    )
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)
