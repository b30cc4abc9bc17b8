"""A user's own function as a model. It misses its style only where it changes nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from restyle.core.errors import UserError
from restyle.core.line import Line
from restyle.core.model import BATCH, Model
from restyle.core.options import OPPOSITE, Sliders
from restyle.core.rewrite import Outcome, Request, Rewrite
from restyle.text.tokens import tokenise


@dataclass(eq=False, repr=False)
class TokenMethod(Model):
    rewrite: Callable[[list[str], str], list[str]]

    def _rewrite_batch(self, requests: list[Request], sliders: Sliders) -> list[Outcome]:
        outcomes = []
        for request in requests:
            # Dropping a link or a tag may be the function's purpose.
            request.kept = [token for token in request.kept if token.startswith("<kept")]
            words = tokenise(" ".join(self.rewrite(list(request.words), request.to["style"])))
            outcomes.append(Outcome(words, ["style"] * (words == request.words)))
        return outcomes


@dataclass(eq=False, repr=False)
class TextMethod(Model):
    rewrite: Callable[[list[str], list[str]], Sequence[str]]

    def rewrite_lines(self, lines: list[Line], sliders: Sliders, n: int = 1) -> list[Rewrite]:
        if any(line.to["style"] == OPPOSITE not in self.styles for line in lines):
            self._other_style("style", [])
        written: list[str] = []
        for start in range(0, len(lines), BATCH):
            batch = lines[start : start + BATCH]
            texts = list(self.rewrite([line.text for line in batch], [line.to["style"] for line in batch]))
            if len(texts) != len(batch) or not all(isinstance(text, str) for text in texts):
                raise UserError(
                    f"The method must give a string for each of {len(batch)} texts, not {texts!r:.80}."
                )
            written += texts
        rewrites = []
        for line, text in zip(lines, written, strict=True):
            text = text if all(span in text for span in line.keep if span in line.text) else line.text
            same = text == line.text
            rewrites.append(Rewrite(line.text, text, ["style"] * same, not same, alternatives=[text]))
        return rewrites
