"""Pretrained judges of sentiment, fluency and meaning. They need the `pretrained` extra."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from restyle.core.hub import SENTIMENT, hub_model
from restyle.text.wording import normalise

FLUENCY = "distilbert/distilgpt2"
MEANING = "sentence-transformers/all-MiniLM-L6-v2"


class PretrainedJudges:
    name = "distilbert-sst2+distilgpt2+minilm"

    def __init__(self) -> None:
        self._open = functools.cache(hub_model)
        self._known: dict[tuple[str, str], np.ndarray] = {}  # systems share many of their outputs

    def classify(self, texts: Sequence[str]) -> list[str]:
        logits = self._each(SENTIMENT, "AutoModelForSequenceClassification", texts, _logits)
        return [["negative", "positive"][at] for at in logits.argmax(axis=1)]

    def measure(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        surprise, tokens = self._each(FLUENCY, "AutoModelForCausalLM", texts, _surprise, "<|endoftext|>").T
        return {"surprise": surprise, "tokens": tokens}

    def similarity(self, sources: Sequence[str], texts: Sequence[str]) -> np.ndarray:
        before, after = (self._each(MEANING, "AutoModel", side, _embedding) for side in (sources, texts))
        return (before * after).sum(axis=1)

    @torch.no_grad()
    def _each(
        self, name: str, kind: str, texts: Sequence[str], read: Callable[[Any, Any], Tensor], prefix: str = ""
    ) -> np.ndarray:
        tokeniser, model = self._open(name, kind)
        plain = [prefix + normalise(text) for text in texts]
        new = sorted({text for text in plain if (name, text) not in self._known}, key=len)
        for start in range(0, len(new), 32):
            batch = new[start : start + 32]
            results = read(model, tokeniser(batch, padding=True, truncation=True, return_tensors="pt"))
            self._known.update({(name, text): row for text, row in zip(batch, results.numpy(), strict=True)})
        return np.stack([self._known[name, text] for text in plain])


def _logits(model: Any, batch: Any) -> Tensor:
    return model(**batch).logits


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
