"""One line of input: taken apart into sentences for a model, and put together from its outcomes."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from restyle.core.options import MAX_CHARACTERS, MAX_LENGTH, MAX_WORDS, Targets
from restyle.core.rewrite import Outcome, Request, Rewrite, Step
from restyle.text.tokens import UNBREAKABLE, Span, is_word, masked, sentence_spans, tokenise
from restyle.text.typed import retype
from restyle.text.vocabulary import Vocabulary

SHORTEST_SENTENCE = 3  # a line asked to be shorter than this a sentence becomes one sentence
Affinity = Callable[[str, list[str]], float]  # how well a keyword suits a sentence


@dataclass
class Line:
    text: str
    to: Targets
    keywords: Sequence[str] = ()
    length: int | None = None
    length_ratio: float | None = None
    keep: Sequence[str] = ()
    parts: list[tuple[list[Span], Request]] = field(default_factory=list)  # the sentences that can be read
    spellings: dict[str, str] = field(default_factory=dict)  # of keywords and kept tokens, as typed

    @property
    def requests(self) -> list[Request]:
        return [request for _, request in self.parts]

    def split(self, fold: Callable[[list[str]], list[str]], vocabulary: Vocabulary | None) -> None:
        """Find the sentences, and the length of the whole."""
        text = self.text
        if len(text) > MAX_CHARACTERS or len(text.split()) > MAX_WORDS:
            limits = f"{MAX_WORDS} words or {MAX_CHARACTERS} characters"
            warnings.warn(f"A line of over {limits} is left unchanged: {text[:40]!r}...", stacklevel=4)
            return
        hidden = masked(text, self.keep)
        found = [(spans, self._request(spans, hidden, fold)) for spans in sentence_spans(hidden)]
        words = [word for _, request in found for word in request.words]
        readable = vocabulary.can_read if vocabulary else lambda words: any(map(is_word, words))
        self.parts = [part for part in found if readable(part[1].words)] if readable(words) else []
        if self.length_ratio:
            self.length = min(MAX_LENGTH, max(1, round(self.length_ratio * len(words))))
        if self.parts and self.length:
            room = self.length - len(words) + sum(len(request.words) for request in self.requests)
            if room < SHORTEST_SENTENCE * len(self.parts):
                room, spans = self.length, [span for spans, _ in found for span in spans]
                self.parts = [(spans, self._request(spans, hidden, fold))]
            ends = list(accumulate(len(request.words) for request in self.requests))
            cuts = [0, *(round(room * end / ends[-1]) for end in ends)]  # in proportion to their own
            for request, start, end in zip(self.requests, cuts, cuts[1:], strict=False):
                request.length = max(1, end - start)

    def place_keywords(self, affinity: Affinity) -> None:
        """Each goes to the sentence that has it already, or else suits it best."""
        for typed in self.keywords if self.parts else ():
            word = " ".join(tokenise(typed))
            if word != typed:
                self.spellings[word] = typed
            home = max(
                self.requests, key=lambda r: (word in r.words, -len(r.keywords), affinity(word, r.words))
            )
            home.keywords.append(word)

    def assemble(self, outcomes: list[Outcome], is_common: Callable[[str], bool], n: int) -> Rewrite:
        parts = [
            (spans, request, Outcome(request.words, [*self.to]) if request.lost(found.words) else found)
            for (spans, request), found in zip(self.parts, outcomes, strict=True)
        ]

        def typed(spans: list[Span], request: Request, words: list[str]) -> str:
            return retype(self.text, spans, request.words, words, self.spellings, is_common)

        def ranked(rank: int) -> str:
            text = self.text
            for spans, request, outcome in reversed(parts):
                wordings = [outcome.words, *outcome.others]
                written = typed(spans, request, wordings[rank if rank < len(wordings) else 0])
                text = text[: spans[0][0]] + written + text[spans[-1][1] :]
            return text

        def trace() -> list[Step]:
            return [
                step | {"sentence": at, "text": typed(spans, request, step["words"])}
                for at, (spans, request, outcome) in enumerate(parts)
                for step in outcome.path()
            ]

        texts = list(dict.fromkeys(map(ranked, range(n))))
        active = [outcome for _, _, outcome in parts if not outcome.idle]
        missed = [name for name in self.to if not active or any(name in o.missed for o in active)]
        if self.keywords or self.length:
            whole = Request([], {}, [" ".join(tokenise(word)) for word in self.keywords], self.length)
            missed += whole.misses(tokenise(texts[0]))
        confidence = math.prod(outcome.confidence or 0.0 for outcome in active) if active else 0.0
        return Rewrite(self.text, texts[0], missed, bool(active) and not missed, trace, confidence, texts)

    def _request(self, spans: list[Span], hidden: str, fold: Callable[[list[str]], list[str]]) -> Request:
        """A span to keep becomes a tag, which no model knows and every model copies."""
        typed = [self.text[start:end] for start, end in spans]
        words = fold(typed)
        for at, (start, end) in enumerate(spans):
            if hidden[start:end] != typed[at]:
                words[at] = f"<kept{start}>"
        kept = {word: form for word, form in zip(words, typed, strict=True) if UNBREAKABLE.fullmatch(word)}
        self.spellings |= {word.lower(): form for word, form in kept.items()}
        return Request(words, self.to, kept=list(kept))
