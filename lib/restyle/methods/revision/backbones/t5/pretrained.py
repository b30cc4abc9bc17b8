"""The network that training starts from: a public T5 with a trimmed vocabulary, or a tiny random one."""

import json
from collections import Counter
from collections.abc import Sequence

import torch
from torch import nn

from restyle.core.hub import hub_model
from restyle.methods.revision.backbones.t5.config import Config
from restyle.methods.revision.backbones.t5.network import FluentNetwork
from restyle.methods.revision.backbones.t5.pieces import RESERVED, SPACE
from restyle.methods.revision.backbones.t5.transformer import Linear, Sizes

BAG = 4000
Scored = dict[str, float]  # pieces, the commonest first, and their unigram scores


def first_network(config: Config, texts: Sequence[str]) -> tuple[FluentNetwork, Scored]:
    network, pieces = _borrowed(config, texts) if config.backbone else _random(config, texts)
    for layer in (network.steer[-1], network.count, network.point):  # so that it starts as T5 was
        for tensor in layer.parameters():
            nn.init.zeros_(tensor)
    return network, pieces


def _random(config: Config, texts: Sequence[str]) -> tuple[FluentNetwork, Scored]:
    words = Counter(SPACE + word for text in texts for word in text.split() if word.isalpha())
    letters = sorted({SPACE, *"".join(texts)} - {" "})
    names = [*RESERVED, *letters, *(word for word, _ in words.most_common(config.vocabulary))]
    sizes = Sizes(len(names), config.hidden, 2 * config.hidden, 1, 1, config.latent, min(BAG, len(names)))
    network = FluentNetwork(sizes)
    for tensor in [part.weight for part in network.modules() if isinstance(part, Linear)] + [network.outputs]:
        nn.init.normal_(tensor, std=0.5 * tensor.shape[1] ** -0.5)
    nn.init.normal_(network.inputs)
    return network, dict.fromkeys(names, -1.0)


def _borrowed(config: Config, texts: Sequence[str]) -> tuple[FluentNetwork, Scored]:
    from textblob.en import lexicon

    tokeniser, model = hub_model(str(config.backbone), "AutoModelForSeq2SeqLM")
    scores = dict(json.loads(tokeniser.backend_tokenizer.to_str())["model"]["vocab"])
    used = Counter(piece for text in texts for piece in tokeniser.tokenize(text))

    def wanted(piece: str) -> bool:
        word = piece.removeprefix(SPACE)
        english = len(word) < 3 or word in lexicon
        return (
            word.isascii() and word == word.lower() and piece not in RESERVED and (piece in used or english)
        )

    # Single characters come before unused words, so that anything can be spelled.
    ranked = sorted(filter(wanted, scores), key=lambda p: (-used[p], len(p) > 1, -scores[p]))
    names = [*RESERVED, *ranked][: config.vocabulary]
    rows = tokeniser.convert_tokens_to_ids([name.replace("<s>", "<pad>") for name in names])
    given, theirs = model.config, model.state_dict()
    sizes = Sizes(
        len(names), given.d_model, given.d_ff, given.num_heads, given.num_layers, config.latent, BAG
    )
    network = FluentNetwork(sizes)
    weights = {"inputs": theirs["shared.weight"][rows], "outputs": theirs["lm_head.weight"][rows]}
    network.load_state_dict(weights | renamed(theirs, given.num_layers), strict=False)
    return network, {name: scores.get(name, 0.0) for name in names}


def renamed(theirs: dict[str, torch.Tensor], layers: int) -> dict[str, torch.Tensor]:
    """The encoder's and decoder's weights, from the names of `transformers` to ours."""
    parts = {"own": "SelfAttention", "cross": "EncDecAttention", "feed": "DenseReluDense"}
    ours = {}
    for stack, kinds in (("encoder", ["own", "feed"]), ("decoder", list(parts))):
        ours[f"{stack}.norm.weight"] = theirs[f"{stack}.final_layer_norm.weight"]
        ours[f"{stack}.positions"] = theirs[
            f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
        ]
        for layer in range(layers):
            for at, kind in enumerate(kinds):
                old, new = f"{stack}.block.{layer}.layer.{at}", f"{stack}.{kind}.{layer}"
                ours[f"{new}.norm.weight"] = theirs[f"{old}.layer_norm.weight"]
                for name in ("wi_0", "wi_1", "wo") if kind == "feed" else "qkvo":
                    ours[f"{new}.{name}.weight"] = theirs[f"{old}.{parts[kind]}.{name}.weight"]
    return ours
