"""A checkpoint of `transformers` in our terms: its sizes, and its weights under our names."""

from typing import Any

import torch
from torch import Tensor

from restyle.core.errors import UserError
from restyle.methods.revision.backbones.t5.transformer import BART, FIRST_T5, GATED_T5, MBART, PLACES

Converted = tuple[dict[str, int], dict[str, Tensor]]
STACKS = {"encoder": ["own", "feed"], "decoder": ["own", "cross", "feed"]}


def converted(model: Any) -> Converted:
    kind = model.config.model_type
    if kind not in ("t5", "mt5", "bart", "mbart"):
        raise UserError(f'A backbone must be a T5, mT5, BART or mBART, and this is a "{kind}".')
    return (_from_t5 if kind.endswith("t5") else _from_bart)(model.config, model.state_dict())


def _from_t5(given: Any, theirs: dict[str, Tensor]) -> Converted:
    sizes = {
        "width": given.d_model,
        "inner": given.d_ff,
        "heads": given.num_heads,
        "head": given.d_kv,
        "layers": given.num_layers,
        "decoder_layers": given.num_decoder_layers,
        "buckets": given.relative_attention_num_buckets,
        "farthest": given.relative_attention_max_distance,
        "layout": GATED_T5 if given.is_gated_act else FIRST_T5,
    }
    scaled = given.model_type == "t5" and getattr(given, "scale_decoder_outputs", given.tie_word_embeddings)
    ours = {
        "inputs": theirs["shared.weight"],
        "outputs": theirs["lm_head.weight"] * given.d_model ** (-0.5 * scaled),
    }
    parts = {"own": "SelfAttention", "cross": "EncDecAttention", "feed": "DenseReluDense"}
    feeds = {"wi_0": "wi_0", "wi_1": "wi_1", "wo": "wo"} if given.is_gated_act else {"wi_0": "wi", "wo": "wo"}
    for (stack, kinds), layers in zip(
        STACKS.items(), (sizes["layers"], sizes["decoder_layers"]), strict=True
    ):
        ours[f"{stack}.norm.weight"] = theirs[f"{stack}.final_layer_norm.weight"]
        ours[f"{stack}.positions"] = theirs[
            f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
        ]
        for layer in range(layers):
            for at, kind in enumerate(kinds):
                old, new = f"{stack}.block.{layer}.layer.{at}", f"{stack}.{kind}.{layer}"
                ours[f"{new}.norm.weight"] = theirs[f"{old}.layer_norm.weight"]
                for name, its in feeds.items() if kind == "feed" else zip("qkvo", "qkvo", strict=True):
                    ours[f"{new}.{name}.weight"] = theirs[f"{old}.{parts[kind]}.{its}.weight"]
    return sizes, ours


def _from_bart(given: Any, theirs: dict[str, Tensor]) -> Converted:
    heads, inner = given.encoder_attention_heads, given.encoder_ffn_dim
    if (heads, inner, "gelu") != (
        given.decoder_attention_heads,
        given.decoder_ffn_dim,
        given.activation_function,
    ):
        raise UserError("This BART is unusual: its encoder and decoder must be equally wide, and use GELU.")
    sizes = {
        "width": given.d_model,
        "inner": inner,
        "heads": heads,
        "head": given.d_model // heads,
        "layers": given.encoder_layers,
        "decoder_layers": given.decoder_layers,
        "layout": MBART if given.model_type == "mbart" else BART,
    }
    inputs = theirs["model.shared.weight"] * given.d_model ** (0.5 * given.scale_embedding)
    ours = {"inputs": inputs, "outputs": theirs["lm_head.weight"]}
    for (stack, kinds), layers in zip(
        STACKS.items(), (sizes["layers"], sizes["decoder_layers"]), strict=True
    ):
        places = theirs[f"model.{stack}.embed_positions.weight"][2:]  # the first two are never used
        ours[f"{stack}.positions"] = places[torch.arange(PLACES).clamp(max=len(places) - 1)]
        names = {"first_norm": "layernorm_embedding"} | (
            {"norm": "layer_norm"} if sizes["layout"] == MBART else {}
        )
        for layer in range(layers):
            for kind in kinds:
                names |= {
                    f"{kind}.{layer}.{new}": f"layers.{layer}.{old}" for new, old in _bart_part(kind).items()
                }
        for new, old in names.items():
            scale = sizes["head"] ** -0.5 if new.endswith(".q") else 1  # our attention does not scale
            ours |= {
                f"{stack}.{new}.{end}": scale * theirs[f"model.{stack}.{old}.{end}"]
                for end in ("weight", "bias")
            }
    return sizes, ours


def _bart_part(kind: str) -> dict[str, str]:
    if kind == "feed":
        return {"norm": "final_layer_norm", "wi_0": "fc1", "wo": "fc2"}
    part = "self_attn" if kind == "own" else "encoder_attn"
    return {"norm": f"{part}_layer_norm", "o": f"{part}.out_proj"} | {
        name: f"{part}.{name}_proj" for name in "qkv"
    }
