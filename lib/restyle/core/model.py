"""What every model offers: `transfer`, with its checks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any, ClassVar, Self, overload

from restyle.core.card import Card
from restyle.core.errors import UserError
from restyle.core.line import Line
from restyle.core.options import (
    OPPOSITE,
    Sliders,
    check_keywords,
    check_option,
    check_phrases,
    resolve_targets,
)
from restyle.core.rewrite import Outcome, Request, Rewrite
from restyle.text.tokens import fold
from restyle.text.vocabulary import UNK, Vocabulary

BATCH = 128  # sentences rewritten together
COMMON = 1500  # a word this common loses its capital when it no longer opens its sentence


@dataclass(eq=False, repr=False, kw_only=True)
class Model:
    """A subclass rewrites lists of tokens in `_rewrite_batch`; typed text is handled here."""

    card: Card
    controls_wording: ClassVar[bool] = False  # whether length and keywords can be asked for

    def __post_init__(self) -> None:
        self._vocabulary = Vocabulary(self.card.vocabulary) if self.card.vocabulary else None

    @property
    def attributes(self) -> dict[str, list[Any]]:
        return self.card.attributes

    @property
    def styles(self) -> list[Any]:
        return next(iter(self.attributes.values()))

    @property
    def tunable(self) -> list[str]:
        """What `tuned` takes, beside the sliders."""
        return []

    def tuned(self, **sliders: Any) -> Self:
        """A copy with other defaults."""
        self.sliders(**sliders)
        defaults = {name: sliders.get(name, value) for name, value in self.card.defaults.items()}
        return replace(self, card=replace(self.card, defaults=defaults, origin=""))

    def sliders(self, **options: Any) -> Sliders:
        """The model's defaults, with those options that are not `None`."""
        given = {name: value for name, value in options.items() if value is not None}
        for name, value in given.items():
            if name not in self.card.defaults and name != "seed":
                has = ", ".join(self.card.defaults) or "none"
                raise UserError(f"This model cannot honour {name}. Its options: {has}.")
            check_option(name, value)
        return Sliders(**self.card.defaults | given)

    @overload
    def transfer(self, text: str, to: Any = None, **options: Any) -> Rewrite: ...  # type: ignore[overload-overlap]

    @overload
    def transfer(self, text: Iterable[str], to: Any = None, **options: Any) -> list[Rewrite]: ...

    def transfer(  # type: ignore[misc]
        self,
        text: str | Iterable[str],
        to: Any = None,
        *,
        keywords: Sequence[str] | None = None,
        length: int | None = None,
        length_ratio: float | None = None,
        keep: Sequence[str] | None = None,
        n: int = 1,
        min_confidence: float | None = None,
        lambda_c: float | None = None,
        beta: float | None = None,
        hold: float | None = None,
        step_size: float | None = None,
        rounds: int | None = None,
        beam: int | None = None,
        content: str | None = None,
        seed: int | None = None,
    ) -> Rewrite | list[Rewrite]:
        """Rewrite a line, or each of a list of lines, in the style `to`.

        `to` is a label, "opposite", a mapping from attributes to labels (one left out is kept as it
        is), or a list of these, one for each line. `length` counts tokens, punctuation included.
        An option left `None` takes the model's default. docs/usage.md describes each one.
        """
        sliders = self.sliders(
            lambda_c=lambda_c, beta=beta, hold=hold, step_size=step_size,
            rounds=rounds, beam=beam, content=content, seed=seed,
        )  # fmt: skip
        numbers = {"length": length, "length_ratio": length_ratio, "min_confidence": min_confidence}
        for name, value in {"n": n, **{name: v for name, v in numbers.items() if v is not None}}.items():
            check_option(name, value)
        if length is not None and length_ratio is not None:
            raise UserError("Give length or length_ratio, not both.")
        wanted, kept = check_keywords(keywords, length), check_phrases(keep, "text to keep")
        if (worded := bool(wanted or length or length_ratio)) and not self.controls_wording:
            raise UserError("This model cannot honour keywords or a length; it only changes style.")
        if min_confidence is not None and not self.card.calibration:
            raise UserError('This model cannot say how confident it is. "reviews" can.')
        texts = list(text) if isinstance(text, Iterable) and not isinstance(text, str) else [text]
        if strays := [item for item in texts if not isinstance(item, str)]:
            raise UserError(f"Only text can be rewritten, not {strays[0]!r}.")
        each = list(to) if isinstance(to, Iterable) and not isinstance(to, str | Mapping) else None
        if each is not None and len(each) != len(texts):
            raise UserError(f"`to` has {len(each)} styles for {len(texts)} texts. Give one, or one for each.")
        targets = [resolve_targets(one, self.attributes) for one in ([to] if each is None else each)]
        if not (all(targets) or worded):
            raise UserError("Nothing to do: ask for a style, keywords or a length.")
        lines = [
            Line(one, dict(its), wanted, length, length_ratio, kept)
            for one, its in zip(texts, cycle(targets), strict=False)
        ]
        rewrites = [
            replace(r, text=r.source, missed=[*line.to], reached=False, alternatives=[r.source], _trace=list)
            if min_confidence and (r.confidence or 0) < min_confidence
            else r
            for r, line in zip(self.rewrite_lines(lines, sliders, n), lines, strict=True)
        ]
        return rewrites[0] if isinstance(text, str) else rewrites

    def rewrite_lines(self, lines: list[Line], sliders: Sliders, n: int = 1) -> list[Rewrite]:
        """`transfer` without its checks, for lines that each have their own keywords or length."""
        for line in lines:
            line.split(self._fold, self._vocabulary)
            line.place_keywords(self._affinity)
            for name, label in line.to.items():
                if line.parts and label == OPPOSITE and label not in self.attributes[name]:
                    line.to[name] = self._other_style(name, [request.words for request in line.requests])
        requests = [request for line in lines for request in line.requests]
        outcomes = iter(self.rewrite_sentences(requests, replace(sliders, beam=max(sliders.beam, n))))
        rewrites = [line.assemble([next(outcomes) for _ in line.parts], self._is_common, n) for line in lines]
        for rewrite in rewrites:
            rewrite.reached &= (rewrite.confidence or 0) >= self.card.calibration.get("level", 0)
            rewrite.confidence = rewrite.confidence if self.card.calibration else None
        return rewrites

    def rewrite_sentences(self, requests: list[Request], sliders: Sliders) -> list[Outcome]:
        order = sorted(range(len(requests)), key=lambda at: len(requests[at].words))
        found: dict[int, Outcome] = {}
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            found.update(
                zip(batch, self._rewrite_batch([requests[at] for at in batch], sliders), strict=True)
            )
        return [found[at] for at in range(len(requests))]

    def _rewrite_batch(self, requests: list[Request], sliders: Sliders) -> list[Outcome]:
        raise NotImplementedError

    def _other_style(self, attribute: str, sentences: list[list[str]]) -> Any:
        raise UserError(
            f'This model cannot tell which style a text has, so it has no "{OPPOSITE}". Name one.'
        )

    def _fold(self, typed: list[str]) -> list[str]:
        return list(map(fold, typed))

    def _is_common(self, word: str) -> bool:
        return self._vocabulary is not None and UNK < self._vocabulary.encode([word])[0] < COMMON

    def _affinity(self, keyword: str, words: list[str]) -> float:
        return 0.0
