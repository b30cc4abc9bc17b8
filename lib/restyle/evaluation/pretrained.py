"""Pretrained judges of style, fluency and meaning. They need the `pretrained` extra."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from restyle.core.errors import UserError, listed
from restyle.core.hub import SENTIMENT, hub_model
from restyle.core.layers import by_length
from restyle.data.table import meaning_of, plain
from restyle.text.wording import normalise

FLUENCY = "distilbert/distilgpt2"
MEANING = "sentence-transformers/all-MiniLM-L6-v2"
CLASSIFIER = "AutoModelForSequenceClassification"
BATCH, BATCH_CHARACTERS = 32, 4000


class PretrainedJudges:
    """`style` is any Hugging Face classifier, and `labels` maps its labels to the styles asked for."""

    def __init__(self, style: str | None = None, labels: Mapping[Any, str] | None = None) -> None:
        self.style, self._labels = style or SENTIMENT, labels or {}
        self._open = functools.cache(hub_model)
        self._known: dict[tuple[str, str], np.ndarray] = {}  # systems share many of their outputs

    @property
    def name(self) -> str:
        mapped = "".join(f",{old}={new}" for old, new in self._labels.items())
        return f"style({self.style}{mapped})+ppl({FLUENCY})+meaning({MEANING})"

    @functools.cached_property
    def styles(self) -> list[str]:
        """The style that each of the classifier's outputs stands for."""
        own = self._open(self.style, CLASSIFIER)[1].config.id2label
        return [plain(meaning_of(own[at], self._labels) or own[at]) for at in range(len(own))]

    def spelling_of(self, targets: Sequence[Any]) -> list[str]:
        if unknown := {plain(target) for target in targets} - set(self.styles):
            raise UserError(
                f"The pretrained judge knows the styles {listed(dict.fromkeys(self.styles))} only, not "
                f"{listed(sorted(unknown))}. Name another classifier with --style-judge, "
                "and match its labels to your styles with --map LABEL=STYLE."
            )
        return list(map(plain, targets))

    def classify(self, texts: Sequence[str]) -> list[str]:
        names = list(dict.fromkeys(self.styles))
        chances = self._chances(texts) @ np.equal.outer(self.styles, names)
        return [names[at] for at in chances.argmax(axis=1)]

    def chance_of(self, texts: Sequence[str], targets: Sequence[str]) -> np.ndarray:
        return (self._chances(texts) * np.equal.outer(targets, self.styles)).sum(axis=1)

    def measure(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        started = ["<|endoftext|>" + normalise(text) for text in texts]
        surprise, tokens = self._each(FLUENCY, "AutoModelForCausalLM", started, _surprise).T
        return {"surprise": surprise, "tokens": tokens}

    def similarity(self, sources: Sequence[str], texts: Sequence[str]) -> np.ndarray:
        before, after = (
            self._each(MEANING, "AutoModel", list(map(normalise, side)), _embedding)
            for side in (sources, texts)
        )
        return (before * after).sum(axis=1)

    def _chances(self, texts: Sequence[str]) -> np.ndarray:
        """Case and punctuation are part of some styles, so only the sentiment judge reads one spelling."""
        read = list(map(normalise, texts)) if self.style == SENTIMENT else list(texts)
        return self._each(
            self.style, CLASSIFIER, read, lambda model, batch: model(**batch).logits.softmax(dim=1)
        )

    def _each(self, name: str, kind: str, texts: list[str], read: Callable[[Any, Any], Tensor]) -> np.ndarray:
        tokeniser, model = self._open(name, kind)
        longest = min(tokeniser.model_max_length, 1024 if name == FLUENCY else 512)

        def run(batch: list[str]) -> Tensor:
            return read(
                model,
                tokeniser(batch, padding=True, truncation=True, max_length=longest, return_tensors="pt"),
            )

        if new := sorted({text for text in texts if (name, text) not in self._known}):
            results = by_length(run, new, BATCH, BATCH_CHARACTERS).float().numpy()
            self._known.update({(name, text): row for text, row in zip(new, results, strict=True)})
        return np.stack([self._known[name, text] for text in texts])


def _surprise(model: Any, batch: Any) -> Tensor:
    counted = batch.attention_mask[:, 1:].bool()
    logits = model.lm_head(model.base_model(**batch).last_hidden_state[:, :-1][counted])
    losses = torch.zeros(counted.shape)
    losses[counted] = torch.nn.functional.cross_entropy(
        logits, batch.input_ids[:, 1:][counted], reduction="none"
    )
    return torch.stack([losses.sum(dim=1), counted.sum(dim=1)], dim=1)


def _embedding(model: Any, batch: Any) -> Tensor:
    states = model(**batch).last_hidden_state * batch.attention_mask[..., None]
    return torch.nn.functional.normalize(states.sum(dim=1), dim=1)
