"""What the two recipes of the latent reviser share."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from restyle.data.nouns import looks_english, nouns
from restyle.data.tokens import tokenise
from restyle.data.typed import plain_text
from restyle.data.vocabulary import Ids, Vocabulary
from restyle.errors import UserError
from restyle.model import Request, Step
from restyle.nets.layers import by_length, ended, pad
from restyle.neural import NeuralModel
from restyle.options import MAX_LENGTH, Sliders
from restyle.reviser.attributes import Attribute, Sentences, learn_attribute
from restyle.reviser.revision import Goals


class Reviser(NeuralModel):
    _controls_wording = True

    def __init__(
        self, network: Any, vocabulary: Vocabulary, attributes: dict[str, list[Any]], defaults: dict[str, Any]
    ) -> None:
        super().__init__(network, vocabulary, attributes, defaults)
        self._space = network.space
        self._steered = [
            Attribute(name, labels, self._space.attributes[at], partial(self._read, at))
            for at, (name, labels) in enumerate(attributes.items())
        ]

    def encode(self, texts: str | Iterable[str]) -> Tensor:  # [batch, latent]
        """The mean of each text's posterior."""
        lines = [texts] if isinstance(texts, str) else texts
        rows = [self._vocabulary.encode(tokenise(text)[:MAX_LENGTH]) for text in lines]
        if not rows:
            return torch.zeros(0, self._network.sizes.latent, device=self._device)
        return by_length(lambda batch: self._space.encode(ended(batch, self._device)), rows)

    def decode(self, latents: Any) -> list[str]:
        """A sentence for each latent, from the latent alone."""
        points = torch.atleast_2d(torch.as_tensor(latents, dtype=torch.float, device=self._device))
        width = self._network.sizes.latent
        if points.shape[1:] != (width,) or not points.isfinite().all():
            raise UserError(f"Latents must be finite and of shape [n, {width}], not {list(points.shape)}.")
        with torch.no_grad():
            return [
                plain_text(words) for part in points.split(256) if len(part) for words in self._generate(part)
            ]

    def add_attribute(self, name: str, labeller: Callable[[str], Any], texts: Iterable[str]) -> None:
        """Learn a predictor of `labeller` on the frozen VAE; `name` is then usable in `to`.

        `labeller` maps one text to a label, or to a float for a scalar. It also checks each
        candidate rewrite, which it sees in lower case. The attribute is not stored with the model.
        """
        if name in self._trained_attributes or name in ("length", "keywords"):
            raise UserError(f'This model already has "{name}". Choose another name.')
        texts = list(texts)
        attribute = learn_attribute(name, labeller, [labeller(text) for text in texts], self.encode(texts))
        self._steered = [known for known in self._steered if known.name != name] + [attribute]
        self.attributes[name] = attribute.labels

    def _generate(self, latents: Tensor) -> list[list[str]]:
        raise NotImplementedError

    def _text_logits(self, attribute: int, ids: Tensor) -> Tensor:
        raise NotImplementedError

    def _read(self, attribute: int, sentences: Sentences) -> Tensor:
        rows = [self._vocabulary.encode(words) for words in sentences]
        return by_length(lambda batch: self._text_logits(attribute, ended(batch, self._device)), rows)

    def _text_odds(self, sentences: Sentences, goals: Goals) -> Tensor:  # [batch, attribute]
        return goals.odds(self._steered, [attribute.read(sentences) for attribute in self._steered])

    def _ids(self, sentences: Sentences) -> Tensor:
        return ended([self._vocabulary.encode(words) for words in sentences], self._device)

    def _sliders(self, **options: Any) -> Sliders:
        sliders = super()._sliders(**options)
        if sliders.content == "nouns" and not looks_english(self._vocabulary.words):
            raise UserError('content="nouns" needs English, and this corpus is not. Use "all".')
        return sliders

    def _affinity(self, keyword: str, words: list[str]) -> float:
        latent = self._space.encode(self._ids([words]))
        return -float(self._space.content_loss(latent, self._ids([keyword.split()])))

    def _goals(self, requests: list[Request], content: str) -> Goals:
        device, sentences = self._device, [request.words for request in requests]
        outputs = [attribute.read(sentences) for attribute in self._steered]
        asked = torch.tensor([[a.name in r.to for a in self._steered] for r in requests], device=device)
        codes = [[a.code(r.to[a.name]) if a.name in r.to else 0.0 for a in self._steered] for r in requests]
        own = torch.stack([a.current(output) for a, output in zip(self._steered, outputs, strict=True)], 1)
        held: Callable[[Sequence[str]], list[str]] = {"all": list, "nouns": nouns}.get(content, lambda _: [])  # type: ignore[assignment]
        keywords: list[Ids] = [
            self._vocabulary.encode(" ".join(r.lacking(r.words)).split()) for r in requests
        ]
        goals = Goals(
            targets=torch.where(asked, torch.tensor(codes, device=device), own),
            asked=asked,
            source_odds=own,
            content=pad([self._vocabulary.encode(held(words)) for words in sentences], device),
            keywords=pad(keywords, device),
            lengths=torch.tensor([request.length or -1 for request in requests], device=device),
        )
        goals.source_odds = goals.odds(self._steered, outputs)
        return goals

    def _unmet(self, goals: Goals, odds: Tensor, required: float) -> list[list[str]]:
        """For each sentence, the asked attributes whose `odds` fall short."""
        short = (goals.asked & (odds < required)).tolist()
        return [[a.name for a, missed in zip(self._steered, row, strict=True) if missed] for row in short]

    def _describe(
        self, path: Tensor, sentences: list[list[str]], request: Request, chosen: int
    ) -> list[Step]:
        """The trajectory of one sentence."""
        goals = self._goals([request], "all")[[0] * len(path)]
        on_latent = goals.probability(goals.latent_odds(self._steered, path)).tolist()
        on_text = goals.probability(self._text_odds(sentences, goals)).tolist()
        return [
            {
                "step": at,
                "words": words,
                "p_target": on_latent[at],
                "p_text": on_text[at],
                "chosen": at == chosen,
                "latent": path[at].cpu().numpy(),
                "p_length": request.length
                and min(len(words), request.length) / max(len(words), request.length),
                "p_keywords": 1 - len(request.lacking(words)) / len(request.keywords)
                if request.keywords
                else None,
            }
            for at, words in enumerate(sentences)
        ]
