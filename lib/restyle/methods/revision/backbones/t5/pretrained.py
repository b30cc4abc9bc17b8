"""The network that training starts from: a public T5 or BART, a `fluent` model, or a tiny random one."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from restyle.core import storage
from restyle.core.errors import UserError
from restyle.core.hub import hub_model
from restyle.methods import stored
from restyle.methods.revision.backbones.t5.config import Config
from restyle.methods.revision.backbones.t5.conversion import converted
from restyle.methods.revision.backbones.t5.network import ODDS_RAMPS, FluentNetwork
from restyle.methods.revision.backbones.t5.packing import Linear
from restyle.methods.revision.backbones.t5.pieces import RESERVED, SPACE
from restyle.methods.revision.backbones.t5.transformer import Sizes
from restyle.text.nouns import looks_english

BAG = 4000
Scored = dict[str, float]  # pieces, the commonest first, and their unigram scores


def first_network(
    config: Config, texts: Sequence[str], same_styles: bool = False
) -> tuple[FluentNetwork, Scored]:
    if folder := own_folder(config.backbone):
        return _taught(folder, same_styles)
    network, pieces = _borrowed(config, texts) if config.backbone else _random(config, texts)
    for layer in (network.steer[-1], network.count, network.point):  # so that it starts as it was published
        for tensor in layer.parameters():
            nn.init.zeros_(tensor)
    return network, pieces


def own_folder(backbone: str | None) -> Path | None:
    folders = (storage.PRETRAINED / backbone, Path(backbone).expanduser()) if backbone else ()
    return next((folder for folder in folders if (folder / "model.json").exists()), None)


def _taught(folder: Path, same_styles: bool) -> tuple[FluentNetwork, Scored]:
    card, network = stored.open_parts(folder)
    if not isinstance(network, FluentNetwork):
        raise UserError(f"{folder} is a {card.recipe} model. Only a fluent one can be a backbone.")
    if not same_styles:  # it keeps its copying and counting, but its style axis must not flip sentiment
        next(network.steer.parameters())[:, :ODDS_RAMPS] *= 0
        network.pool.weight[0] *= 0
    return network, card.pieces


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
    tokeniser, model = hub_model(str(config.backbone), "AutoModelForSeq2SeqLM")
    shape, weights = converted(model)
    ids, scores = _published_pieces(tokeniser)
    names = _trimmed(tokeniser, ids, scores, texts)[: config.vocabulary]
    ids = {"<s>": tokeniser.bos_token_id or tokeniser.pad_token_id, "</s>": tokeniser.eos_token_id} | ids

    def rows(table: Tensor) -> Tensor:
        """A character that has no piece of its own starts near those that spell it."""
        found = table[[ids.get(name, tokeniser.pad_token_id) for name in names]]
        for at, name in enumerate(names):
            if name not in ids:
                parts = tokeniser(name.lstrip(SPACE) or " ", add_special_tokens=False).input_ids or [0]
                found[at] = table[parts].mean(dim=0) + 0.3 * table[:1000].std() * torch.randn(table.shape[1])
        return found

    network = FluentNetwork(Sizes(len(names), latent=config.latent, bag=min(BAG, len(names)), **shape))
    network.load_state_dict(
        weights | {name: rows(weights[name]) for name in ("inputs", "outputs")}, strict=False
    )
    return network, {name: scores.get(name, -20.0) for name in names}


def _published_pieces(tokeniser: Any) -> tuple[dict[str, int], Scored]:
    """Each piece as text, with its id and its score. A tokeniser without scores gets the fewest pieces."""
    listed = json.loads(tokeniser.backend_tokenizer.to_str())["model"]["vocab"]
    if isinstance(listed, list):
        return {piece: at for at, (piece, _) in enumerate(listed)}, dict(listed)
    ids = {
        tokeniser.convert_tokens_to_string(["a", piece])[1:].replace(" ", SPACE): at
        for piece, at in listed.items()
    }
    return ids, {piece: -10 - 0.1 * math.log1p(at) for piece, at in ids.items()}


def _trimmed(tokeniser: Any, ids: dict[str, int], scores: Scored, texts: Sequence[str]) -> list[str]:
    """Lower-case pieces in the corpus's script: those that it uses, every character, and then other words."""
    from textblob.en import lexicon

    used = Counter(
        at
        for row in tokeniser([f" {text}" for text in texts], add_special_tokens=False).input_ids
        for at in row
    )
    seen = Counter("".join(texts).replace(" ", ""))
    letters = {
        letter for letter, count in seen.items() if letter.isascii() or (count > 4 and letter.isalpha())
    }
    letters |= {piece for piece in ids if len(piece) == 1 and piece.isascii() and piece.isprintable()}
    commonest = Counter(word for text in texts[:5000] for word in text.split()).most_common(100)
    english = looks_english([word for word, _ in commonest])

    def wanted(piece: str) -> bool:
        word = piece.removeprefix(SPACE)
        spelt = letters.issuperset(word) and word == word.lower() and piece not in ("", *RESERVED)
        return spelt and (not english or ids.get(piece) in used or len(word) < 3 or word in lexicon)

    pieces = filter(wanted, dict.fromkeys([*ids, SPACE, *sorted(letters)]))
    uses = {piece: max(used[ids.get(piece, -1)], piece in seen) for piece in pieces}
    ranked = sorted(uses, key=lambda piece: (-uses[piece], len(piece) > 1, -scores.get(piece, -20.0)))
    single = [piece for piece in ranked[BAG:] if len(piece) == 1]  # so that no cut takes one away
    return [*RESERVED, *dict.fromkeys([*ranked[:BAG], *single, *ranked])]
