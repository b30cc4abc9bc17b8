"""What every model offers: `transfer`, which takes lines apart into sentences and back."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, overload

from restyle.data.tokens import Span, fold, is_word, sentence_spans, tokenise
from restyle.data.typed import retype
from restyle.errors import UserError
from restyle.options import (
    MAX_CHARACTERS,
    MAX_LENGTH,
    MAX_WORDS,
    Sliders,
    Targets,
    check_keywords,
    check_option,
    resolve_targets,
)

if TYPE_CHECKING:
    import pandas as pd

LENGTH_TOLERANCE = 1  # tokens
SHORTEST_SENTENCE = 3  # a line asked to be shorter than this a sentence becomes one sentence

Step = dict[str, Any]  # a row of a trajectory, with `words` in place of `text`


@dataclass
class Request:
    """One sentence, and what is asked of it."""

    words: list[str]
    to: Targets
    keywords: list[str] = field(default_factory=list)  # folded; a phrase has spaces
    length: int | None = None

    def lacking(self, words: Sequence[str]) -> list[str]:
        """The keywords that `words` does not hold as whole words."""
        text = f" {' '.join(words)} "
        return [keyword for keyword in self.keywords if f" {keyword} " not in text]

    def misses(self, words: Sequence[str]) -> list[str]:
        off = self.length is not None and abs(len(words) - self.length) > LENGTH_TOLERANCE
        return ["length"] * off + ["keywords"] * bool(self.lacking(words))


@dataclass
class Outcome:
    words: list[str]
    missed: list[str] = field(default_factory=list)  # attributes
    steps: Callable[[], list[Step]] | None = None  # decodes the whole path, when asked

    def path(self) -> list[Step]:
        """A model that walks no path has one step."""
        return self.steps() if self.steps else [{"step": 0, "words": self.words, "chosen": True}]


@dataclass
class Line:
    """One line of input, and what is asked of it."""

    text: str
    to: Targets
    keywords: Sequence[str] = ()
    length: int | None = None
    length_ratio: float | None = None


@dataclass(repr=False)
class Rewrite:
    """The result of `transfer` for one line."""

    source: str
    text: str
    missed: list[str]  # attributes, "length" or "keywords" that the text does not meet
    reached: bool  # nothing was missed, and the input could be read
    _trace: Callable[[], list[Step]] = field(default=list, compare=False)

    @cached_property
    def _steps(self) -> list[Step]:
        return self._trace()

    @cached_property
    def trajectory(self) -> "pd.DataFrame":
        """A row a step: the text decoded there, and the predictor's belief in the target."""
        import pandas as pd

        return pd.DataFrame(self._steps, columns=["sentence", "step", "text", "p_target", "chosen"])

    def __repr__(self) -> str:
        return f"Rewrite({self.text!r}, reached={self.reached}, missed={self.missed})"

    def __str__(self) -> str:
        return self.text


class Model:
    """A subclass rewrites lists of tokens in `_rewrite`; typed text is handled here."""

    _controls_wording = False  # whether length and keywords can be asked for

    def __init__(self, attributes: dict[str, list[Any]], defaults: dict[str, Any]) -> None:
        self.attributes = attributes
        self._defaults = defaults
        self._origin = ""  # what `restyle.load` was given

    @property
    def styles(self) -> list[Any]:
        return next(iter(self.attributes.values()))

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

        `to` is a label, or a mapping from attributes to labels; one left out is kept as it is.
        `length` counts tokens, punctuation included. An option left `None` takes the model's
        default. docs/usage.md describes each one.
        """
        sliders = self._sliders(
            lambda_c=lambda_c, beta=beta, hold=hold, step_size=step_size,
            rounds=rounds, beam=beam, content=content, seed=seed,
        )  # fmt: skip
        targets = resolve_targets(to, self.attributes)
        wanted = self._check_wording(keywords, length, length_ratio)
        if not (targets or wanted or length or length_ratio):
            raise UserError("Nothing to do: ask for a style, keywords or a length.")
        texts = list(text) if isinstance(text, Iterable) and not isinstance(text, str) else [text]
        if strays := [item for item in texts if not isinstance(item, str)]:
            raise UserError(f"Only text can be rewritten, not {strays[0]!r}.")
        rewrites = self._transfer([Line(t, targets, wanted, length, length_ratio) for t in texts], sliders)
        return rewrites[0] if isinstance(text, str) else rewrites

    def _rewrite(self, requests: list[Request], sliders: Sliders) -> list[Outcome]:
        raise NotImplementedError

    def _can_read(self, words: list[str]) -> bool:
        return any(map(is_word, words))

    def _is_common(self, word: str) -> bool:
        """Whether a sentence's first word loses its capital when another comes before it."""
        return False

    def _affinity(self, keyword: str, words: list[str]) -> float:
        """How well a keyword suits a sentence."""
        return 0.0

    def _sliders(self, **options: Any) -> Sliders:
        given = {name: value for name, value in options.items() if value is not None}
        for name, value in given.items():
            if name not in self._defaults and name != "seed":
                has = ", ".join(self._defaults) or "none"
                raise UserError(f"This model cannot honour {name}. Its options: {has}.")
            check_option(name, value)
        return Sliders(**self._defaults | given)

    def _check_wording(
        self, keywords: Sequence[str] | None, length: int | None, ratio: float | None
    ) -> list[str]:
        if length is not None and ratio is not None:
            raise UserError("Give length or length_ratio, not both.")
        for name, value in (("length", length), ("length_ratio", ratio)):
            if value is not None:
                check_option(name, value)
        wanted = check_keywords(() if keywords is None else keywords, length)
        if (wanted or length or ratio) and not self._controls_wording:
            raise UserError("This model cannot honour keywords or a length; it only changes style.")
        return wanted

    def _transfer(self, lines: list[Line], sliders: Sliders) -> list[Rewrite]:
        plans = [self._plan(line) for line in lines]
        requests = [request for parts, _ in plans for _, request in parts]
        outcomes = iter(self._rewrite(requests, sliders) if requests else [])
        return [
            self._assemble(line, whole, [(spans, next(outcomes)) for spans, _ in parts])
            for line, (parts, whole) in zip(lines, plans, strict=True)
        ]

    def _plan(self, line: Line) -> tuple[list[tuple[list[Span], Request]], Request]:
        """A request for each sentence that can be read, and what is asked of the whole line."""
        keywords = [" ".join(tokenise(keyword)) for keyword in line.keywords]
        whole = Request([], line.to, keywords, line.length)
        if len(line.text) > MAX_CHARACTERS or len(line.text.split()) > MAX_WORDS:
            warnings.warn(
                f"A line of over {MAX_WORDS} words or {MAX_CHARACTERS} characters is left "
                f"unchanged: {line.text[:40]!r}...",
                stacklevel=5,
            )
            return [], whole
        found = [(spans, [fold(line.text[a:b]) for a, b in spans]) for spans in sentence_spans(line.text)]
        whole.words = [word for _, words in found for word in words]
        if line.length_ratio:
            whole.length = min(MAX_LENGTH, max(1, round(line.length_ratio * len(whole.words))))
        parts = [(spans, Request(words, line.to)) for spans, words in found if self._can_read(words)]
        if parts and whole.length:
            room = whole.length - len(whole.words) + sum(len(request.words) for _, request in parts)
            if room < SHORTEST_SENTENCE * len(parts):
                room = whole.length
                parts = [([span for spans, _ in found for span in spans], Request(whole.words, line.to))]
            _share_length([request for _, request in parts], room)
        for keyword in keywords if parts else ():
            self._home_for(keyword, [request for _, request in parts]).keywords.append(keyword)
        return parts, whole

    def _home_for(self, keyword: str, requests: list[Request]) -> Request:
        """The sentence that has the keyword already, or else suits it best."""
        return max(
            requests, key=lambda r: (keyword in r.words, -len(r.keywords), self._affinity(keyword, r.words))
        )

    def _assemble(self, line: Line, whole: Request, parts: list[tuple[list[Span], Outcome]]) -> Rewrite:
        spellings = {
            folded: typed
            for folded, typed in zip(whole.keywords, line.keywords, strict=True)
            if folded != typed
        }

        def typed(spans: list[Span], words: list[str]) -> str:
            return retype(line.text, spans, words, spellings, self._is_common)

        def trace() -> list[Step]:
            return [
                step | {"sentence": at, "text": typed(spans, step["words"])}
                for at, (spans, outcome) in enumerate(parts)
                for step in outcome.path()
            ]

        text = line.text
        for spans, outcome in reversed(parts):
            text = text[: spans[0][0]] + typed(spans, outcome.words) + text[spans[-1][1] :]
        missed = [name for name in line.to if not parts or any(name in o.missed for _, o in parts)]
        if whole.keywords or whole.length:
            missed += whole.misses(tokenise(text))
        return Rewrite(line.text, text, missed, bool(parts) and not missed, trace)


class FunctionModel(Model):
    """A user's own method. It misses its style only where it changes nothing."""

    def __init__(self, rewrite: Callable[[list[str], str], list[str]], styles: Sequence[str]) -> None:
        super().__init__({"style": list(styles)}, {})
        self._function = rewrite

    def _rewrite(self, requests: list[Request], sliders: Sliders) -> list[Outcome]:
        written = [tokenise(" ".join(self._function(list(r.words), r.to["style"]))) for r in requests]
        return [
            Outcome(words, ["style"] * (words == r.words)) for words, r in zip(written, requests, strict=True)
        ]


def _share_length(requests: list[Request], total: int) -> None:
    """Divide a line's length among its sentences, in proportion to their own."""
    ends = list(accumulate(len(request.words) for request in requests))
    cuts = [0, *(round(total * end / ends[-1]) for end in ends)]
    for request, start, end in zip(requests, cuts, cuts[1:], strict=False):
        request.length = max(1, end - start)
