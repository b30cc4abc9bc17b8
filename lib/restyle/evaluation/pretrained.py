"""Pretrained judges of style, fluency, meaning and soundness. They need the `pretrained` extra."""

import functools
import warnings
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from restyle.core import storage
from restyle.core.errors import UserError, listed
from restyle.core.hub import SENTIMENT, hub_model, install
from restyle.core.layers import by_length, has_bfloat16
from restyle.data.pairs import STYLES
from restyle.data.table import meaning_of, plain
from restyle.evaluation import learned
from restyle.evaluation.adapted import ENCODER, Adapted, Encoder
from restyle.evaluation.learned import ONLY_SENTIMENT
from restyle.text.wording import normalise

FLUENCY = "distilbert/distilgpt2"
MEANING = "sentence-transformers/all-MiniLM-L6-v2"
CLASSIFIER = "AutoModelForSequenceClassification"
BATCH, BATCH_CHARACTERS = 32, 4000
BERTSCORE_LAYER = 10  # its authors' choice for this encoder
BERTSCORE_LINES = 500  # at a time, which bounds its memory
LEARNED = storage.PRETRAINED / "learned-judges"


class PretrainedJudges:
    """`style` is any Hugging Face classifier, and `labels` maps its labels to the styles asked for.

    `folder` has the learned judges, acceptability and `sound`.
    """

    def __init__(
        self, style: str | None = None, labels: Mapping[Any, str] | None = None, folder: Path = LEARNED
    ) -> None:
        self.style, self._labels, self._folder = style or SENTIMENT, labels or {}, folder
        self._open, encoder = functools.cache(hub_model), functools.cache(Encoder)
        self._learned = functools.cache(lambda name: Adapted.open(folder / name, encoder))
        self._known: dict[tuple[str, Any], np.ndarray] = {}  # systems share many of their outputs

    @property
    def name(self) -> str:
        mapped = "".join(f",{old}={new}" for old, new in self._labels.items())
        ours = [f"{name}({Adapted.name_of(self._folder / name)})" for name in ("acceptability", "sound")]
        theirs = f"style({self.style}{mapped})+ppl({FLUENCY})+meaning({MEANING})"
        return "+".join([theirs, *ours, f"bertscore({ENCODER},L{BERTSCORE_LAYER})"])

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

    def acceptability(self, texts: Sequence[str]) -> np.ndarray:
        return self._once(
            "cola", texts, lambda new: learned.acceptability(self._learned("acceptability"), new)
        )

    def sound(
        self, sources: Sequence[str], texts: Sequence[str], targets: Sequence[str]
    ) -> np.ndarray | None:
        if other := set(targets) - set(STYLES):
            warnings.warn(f"{ONLY_SENTIMENT}, not {listed(sorted(other))}, so it is left out.", stacklevel=2)
            return None
        rows = list(zip(sources, texts, targets, strict=True))
        return self._once(
            "sound", rows, lambda new: learned.sound(self._learned("sound"), *zip(*new, strict=True))
        )

    def bertscore(self, texts: Sequence[str], references: Sequence[Sequence[str]]) -> np.ndarray | None:
        """F1 against the nearest reference. An empty line, which the library cannot read, scores 0."""
        if not find_spec("bert_score"):
            warnings.warn(f"BERTScore is left out. It needs a package: {install('bert-score')}", stacklevel=2)
            return None
        scores = np.zeros(len(texts))
        read = [at for at, text in enumerate(texts) if text.strip() and references[at]]
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16(torch.device("cpu"))):
            for start in range(0, len(read), BERTSCORE_LINES):
                part = read[start : start + BERTSCORE_LINES]
                ours = [normalise(texts[at]) for at in part]
                theirs = [[normalise(text) or "." for text in references[at]] for at in part]
                scores[part] = self._bertscorer.score(ours, theirs, batch_size=BATCH)[2].float()
        return scores

    @functools.cached_property
    def _bertscorer(self) -> Any:
        from bert_score import BERTScorer

        return BERTScorer(ENCODER, BERTSCORE_LAYER, device="cpu")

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

        return self._once(
            name, texts, lambda new: by_length(run, new, BATCH, BATCH_CHARACTERS).float().numpy()
        )

    def _once(
        self, name: str, items: Sequence[Any], compute: Callable[[list[Any]], np.ndarray]
    ) -> np.ndarray:
        if new := sorted({item for item in items if (name, item) not in self._known}):
            self._known.update({(name, item): row for item, row in zip(new, compute(new), strict=True)})
        return np.stack([self._known[name, item] for item in items])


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
