"""Judges: trained on a corpus alone, and sharing no weights with anything that steers a rewrite."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, cast

import numpy as np
import pandas as pd
import torch
from torch import nn

from restyle.core import storage
from restyle.core.layers import by_length, device_of, ended
from restyle.core.trainer import Trainer
from restyle.data.corpus import attributes_of, content_hash
from restyle.data.examples import training_set
from restyle.evaluation.kneser_ney import KneserNey
from restyle.nets.classifiers import BiLSTM
from restyle.nets.decoder import LanguageModel
from restyle.nets.fitting import fit_classifier, fit_language_model
from restyle.text.tokens import tokenise
from restyle.text.vocabulary import UNK, Ids, Vocabulary
from restyle.text.wording import normalise

SEED_OFFSET = 1000  # so that no judge starts from a verifier's weights or sees its batches
FLUENT_QUANTILE = 0.95  # a fluent rewrite is less surprising than this share of real sentences
HELD_OUT = 4000  # dev rows that judges are measured on


class Panel(Protocol):
    """What scoring needs from judges. Users can pass any object that has these."""

    def classify(self, texts: Sequence[str]) -> Sequence[Any]:
        """The style of each text."""

    def measure(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        """For each text, `surprise` in nats and the count of `tokens` it is spread over."""


@dataclass
class Judges:
    """A BiLSTM for each attribute, a Kneser-Ney trigram model and an LSTM language model."""

    vocabulary: Vocabulary
    attributes: dict[str, list[str]]
    networks: nn.ModuleList  # the classifiers, then the language model
    trigram: KneserNey
    facts: dict[str, Any]  # sizes, the hash of the data, held-out accuracies, the fluency limit

    @property
    def held_out_accuracy(self) -> float:
        return next(iter(self.facts["accuracy"].values()))

    @property
    def name(self) -> str:
        return f"bilstm({self.held_out_accuracy:.1f}% held out)+kn3+lstm|train:{self.facts['data'][:8]}"

    def classify(self, texts: Sequence[str], attribute: str | None = None) -> list[str]:
        attribute = attribute or next(iter(self.attributes))
        rows = _blinded(self._encode(texts), self.vocabulary, self.facts.get("hidden", ()))
        logits = self._run(self.networks[list(self.attributes).index(attribute)], rows)
        return [self.attributes[attribute][at] for at in logits.argmax(axis=1)]

    def measure(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        rows = self._encode(texts)
        tokens, neural = np.array([len(ids) + 1 for ids in rows]), -self._run(self.networks[-1], rows)
        return {
            "tokens": tokens,
            "surprise": -self.trigram.log_likelihood(rows),
            "lstm_surprise": neural,
            "fluent": neural / tokens <= self.facts["fluency_limit"],
        }

    def _encode(self, texts: Sequence[str]) -> list[Ids]:
        return [self.vocabulary.encode(tokenise(normalise(text))) for text in texts]

    def _run(self, network: nn.Module, rows: list[Ids]) -> np.ndarray:
        return (
            by_length(lambda batch: network(ended(batch, device_of(network))), rows, 64, 8000).cpu().numpy()
        )

    def save(self, folder: Path) -> None:
        storage.write_weights(folder / "weights.safetensors", self.networks)
        with storage.replacing(folder / "trigrams.npz") as scratch:
            gaps = np.diff(self.trigram.trigrams, prepend=0)  # gaps compress far better than keys
            np.savez_compressed(scratch, gaps=gaps, counts=self.trigram.counts.astype(np.uint32))
        record = {"attributes": self.attributes, "facts": self.facts, "vocabulary": self.vocabulary.words}
        storage.write_record(folder / "judges.json", record)

    @classmethod
    def open(cls, folder: Path) -> "Judges":
        record = storage.read_record(folder / "judges.json")
        with storage.reading(folder, zipfile.BadZipFile), np.load(folder / "trigrams.npz") as arrays:
            vocabulary, attributes = Vocabulary(record["vocabulary"]), record["attributes"]
            networks = _networks(len(vocabulary), attributes, record["facts"]["width"])
            storage.read_weights(folder / "weights.safetensors", networks)
            trigram = KneserNey(arrays["gaps"].cumsum(), arrays["counts"], len(vocabulary))
            return cls(vocabulary, attributes, networks, trigram, record["facts"])


def train_judges(
    corpus: pd.DataFrame, trainer: Trainer, *, limit: int = 200_000, hidden: Sequence[str] = ()
) -> Judges:
    """Train on the train split and measure on dev. Sizes and epochs follow the amount of text.

    The classifiers never see the words in `hidden`, or they would judge the topic.
    """
    corpus = corpus.rename(columns={"confounder": "category"})
    trainer.seed += SEED_OFFSET
    data = training_set(corpus, vocabulary=10_000, limit=limit, seed=trainer.seed)
    width = 80 if len(data.vocabulary) > 500 else 24
    passes = min(4.0, 150_000 / len(data.examples))
    torch.manual_seed(trainer.seed)
    networks = _networks(len(data.vocabulary), data.attributes, width)
    rows = _blinded([example.ids for example in data.examples], data.vocabulary, hidden)
    seen = replace(
        data, examples=[replace(one, ids=ids) for one, ids in zip(data.examples, rows, strict=True)]
    )
    for at in range(len(data.classes)):
        fit_classifier(trainer, f"judge-{at}", networks[at], seen, at, epochs=min(3.0, 2 * passes))
    fit_language_model(
        trainer, "judge-language", cast(LanguageModel, networks[-1]), data.examples, epochs=passes
    )
    trigram = KneserNey.fit([example.ids for example in data.examples], len(data.vocabulary))
    facts: dict[str, Any] = {"width": width, "data": content_hash(corpus), "fluency_limit": 0.0}
    facts |= {"hidden": list(hidden)} if hidden else {}
    judges = Judges(data.vocabulary, data.attributes, networks.half().float(), trigram, facts)

    dev = corpus[corpus.split == "dev"]
    dev = dev.sample(min(len(dev), HELD_OUT), random_state=0)
    measured = judges.measure(dev.text.tolist())
    facts["fluency_limit"] = float(
        np.quantile(measured["lstm_surprise"] / measured["tokens"], FLUENT_QUANTILE)
    )
    # The mean over labels, so that guessing the commonest of unequal labels does not look good.
    facts["accuracy"] = {
        name: 100
        * float((dev[name] == judges.classify(dev.text.tolist(), name)).groupby(dev[name]).mean().mean())
        for name in attributes_of(corpus)
    }
    return judges


def _blinded(rows: list[Ids], vocabulary: Vocabulary, hidden: Sequence[str]) -> list[Ids]:
    gone = set(vocabulary.encode(hidden))
    return [[UNK if word in gone else word for word in ids] for ids in rows] if gone else rows


def _networks(words: int, attributes: dict[str, list[str]], width: int) -> nn.ModuleList:
    classifiers = [BiLSTM(words, len(labels), width) for labels in attributes.values()]
    return nn.ModuleList([*classifiers, LanguageModel(min(words, 4000), width, 2 * width, [])])
