"""A model that is a network and a vocabulary, and the folder that stores it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import torch
from torch import nn

from restyle import storage
from restyle.data.tokens import TOKENISER_ID
from restyle.data.vocabulary import UNK, Vocabulary
from restyle.errors import UserError
from restyle.model import Model, Outcome, Request
from restyle.nets.layers import device_of
from restyle.options import Sliders, check_option

if TYPE_CHECKING:
    from restyle.data.examples import TrainingSet

LARGEST_SIZE = 200_000  # of any dimension in a stored model


class NeuralModel(Model):
    _architecture: ClassVar[str]
    _first_defaults: ClassVar[dict[str, Any]]  # the options it honours, before tuning
    _batch: ClassVar[int] = 96  # sentences rewritten together

    def __init__(
        self, network: Any, vocabulary: Vocabulary, attributes: dict[str, list[Any]], defaults: dict[str, Any]
    ) -> None:
        super().__init__(dict(attributes), dict(defaults))
        self._network = network.eval().requires_grad_(False)
        self._vocabulary = vocabulary
        self._trained_attributes = dict(attributes)
        self._notes: dict[str, Any] = {}  # stored with the model: its origin, map sample and so on

    @classmethod
    def _trained(cls, network: Any, data: "TrainingSet") -> Self:
        return cls(network, data.vocabulary, data.attributes, cls._first_defaults)

    @classmethod
    def _blank_network(cls, sizes: dict[str, int], classes: list[int]) -> nn.Module:
        raise NotImplementedError

    def _rewrite_batch(self, requests: list[Request], sliders: Sliders) -> list[Outcome]:
        raise NotImplementedError

    @property
    def _device(self) -> torch.device:
        return device_of(self._network)

    def _rewrite(self, requests: list[Request], sliders: Sliders) -> list[Outcome]:
        return self._in_batches(requests, lambda batch: self._rewrite_batch(batch, sliders))

    def _in_batches(
        self, requests: list[Request], rewrite: Callable[[list[Request]], list[Outcome]]
    ) -> list[Outcome]:
        order = sorted(range(len(requests)), key=lambda at: len(requests[at].words))
        outcomes: dict[int, Outcome] = {}
        with torch.no_grad():
            for start in range(0, len(order), self._batch):
                batch = order[start : start + self._batch]
                outcomes.update(zip(batch, rewrite([requests[at] for at in batch]), strict=True))
        return [outcomes[at] for at in range(len(requests))]

    def _can_read(self, words: list[str]) -> bool:
        return self._vocabulary.can_read(words)

    def _is_common(self, word: str) -> bool:
        return UNK < self._vocabulary.encode([word])[0] < 1500

    def _save(self, folder: Path) -> None:
        """model.json is written last, so a folder that has it is whole."""
        storage.write_weights(folder / "weights.safetensors", self._network)
        record = {
            "architecture": self._architecture,
            "tokeniser": TOKENISER_ID,
            "attributes": self._trained_attributes,
            "defaults": self._defaults,
            "sizes": vars(self._network.sizes),
            "notes": self._notes,
            "vocabulary": self._vocabulary.words,
        }
        storage.write_record(folder / "model.json", record)

    @classmethod
    def _open(cls, folder: Path, record: dict[str, Any], device: torch.device) -> Self:
        if record["tokeniser"] != TOKENISER_ID:
            raise UserError(f'{folder} uses the tokeniser "{record["tokeniser"]}". Upgrade restyle.')
        sizes, words = record["sizes"], record["vocabulary"]
        if sizes["vocabulary"] != len(words) or not all(0 < n <= LARGEST_SIZE for n in sizes.values()):
            raise ValueError(f"impossible sizes {sizes}")
        network = cls._blank_network(sizes, [len(labels) for labels in record["attributes"].values()])
        storage.read_weights(folder / "weights.safetensors", network)
        model = cls(network.to(device), Vocabulary(words), record["attributes"], {})
        for name, value in record["defaults"].items():
            check_option(name, value)
        model._defaults, model._notes = record["defaults"], record["notes"]
        return model
