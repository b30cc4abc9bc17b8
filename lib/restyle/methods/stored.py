"""A model's folder: its card and its weights. Nothing in it is run as code."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import nn

from restyle.core import storage
from restyle.core.card import Card
from restyle.core.errors import UserError
from restyle.core.model import Model
from restyle.core.options import check_option
from restyle.methods.registry import ARCHITECTURES
from restyle.text.tokens import TOKENISER_ID

LARGEST_SIZE = 200_000  # of any dimension in a stored model
_FIELDS = ("architecture", "attributes", "defaults", "sizes", "vocabulary")
# The card's other fields, by their keys in the record's "notes".
_NOTES = {key: key for key in ("recipe", "search", "paraphrases_first", "calibration", "pieces", "held")} | {
    "map": "examples"
}


def save(folder: Path, card: Card, network: nn.Module) -> None:
    """model.json is written last, so a folder that has it is whole."""
    storage.write_weights(folder / "weights.safetensors", network)
    notes = {key: getattr(card, name) for key, name in _NOTES.items() if getattr(card, name)}
    record = {"tokeniser": TOKENISER_ID, "notes": notes} | {name: getattr(card, name) for name in _FIELDS}
    storage.write_record(folder / "model.json", record)


def open_parts(folder: Path) -> tuple[Card, Any]:
    """The card, and the network with its weights."""
    record = storage.read_record(folder / "model.json")
    with storage.reading(folder):
        for key, known in (("architecture", ARCHITECTURES), ("tokeniser", [TOKENISER_ID])):
            if record[key] not in known:
                raise UserError(f'{folder} has the unknown {key} "{record[key]}". Upgrade restyle.')
        notes = {name: record["notes"][key] for key, name in _NOTES.items() if key in record["notes"]}
        card = Card(**{name: record[name] for name in _FIELDS}, **notes)
        counted = card.sizes["vocabulary"] == len(card.pieces or card.vocabulary)
        if not (counted and all(0 < size <= LARGEST_SIZE for size in card.sizes.values())):
            raise ValueError(f"impossible sizes {card.sizes}")
        for name, value in card.defaults.items():
            check_option(name, value)
        network = ARCHITECTURES[card.architecture].module("model").blank(card)
        storage.read_weights(folder / "weights.safetensors", network)
    return card, network


def open_model(folder: Path, device: torch.device, origin: str) -> Model:
    card, network = open_parts(folder)
    with storage.reading(folder):
        model = ARCHITECTURES[card.architecture].module("model").assemble(card, network.to(device))
    model.card = replace(model.card, origin=origin)
    return model
