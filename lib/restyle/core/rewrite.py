"""What is asked of a sentence, what a model makes of it, and the result for a whole line."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from restyle.core.options import Targets

if TYPE_CHECKING:
    import pandas as pd

LENGTH_TOLERANCE = 1  # tokens

Step = dict[str, Any]  # a row of a trajectory, with `words` in place of `text`


@dataclass
class Request:
    """One sentence, and what is asked of it."""

    words: list[str]
    to: Targets
    keywords: list[str] = field(default_factory=list)  # folded; a phrase has spaces
    length: int | None = None
    kept: list[str] = field(default_factory=list)  # its tokens that must survive

    def lacking(self, words: Sequence[str]) -> list[str]:
        """The keywords that `words` does not hold as whole words."""
        text = f" {' '.join(words)} ".lower()
        return [keyword for keyword in self.keywords if f" {keyword} " not in text]

    def lost(self, words: Sequence[str]) -> list[str]:
        return [token for token in self.kept if words.count(token) != self.words.count(token)]

    def misses(self, words: Sequence[str]) -> list[str]:
        off = self.length is not None and abs(len(words) - self.length) > LENGTH_TOLERANCE
        return ["length"] * off + ["keywords"] * bool(self.lacking(words))


@dataclass
class Outcome:
    words: list[str]
    missed: list[str] = field(default_factory=list)  # attributes
    steps: Callable[[], list[Step]] | None = None  # decodes the whole path, when asked
    others: list[list[str]] = field(default_factory=list)  # the next best wordings
    confidence: float | None = None
    idle: bool = False  # the sentence has no style to change

    def path(self) -> list[Step]:
        """A model that walks no path has one step."""
        return self.steps() if self.steps else [{"step": 0, "words": self.words, "chosen": True}]


@dataclass(repr=False)
class Rewrite:
    """The result of `transfer` for one line."""

    source: str
    text: str
    missed: list[str]  # attributes, "length" or "keywords" that the text does not meet
    reached: bool  # the input could be read, nothing was missed, and the model is confident enough
    _trace: Callable[[], list[Step]] = field(default=list, compare=False)
    confidence: float | None = field(default=None, compare=False)  # that a reader accepts it
    alternatives: list[str] = field(default_factory=list, compare=False)  # best first, from `text` on

    @cached_property
    def steps(self) -> list[Step]:
        """The rows of `trajectory`, with each `latent` and the text's own score, `p_text`."""
        return self._trace()

    @cached_property
    def trajectory(self) -> "pd.DataFrame":
        """A row a step: the text decoded there, and the predictor's belief in the target."""
        import pandas as pd

        return pd.DataFrame(self.steps, columns=["sentence", "step", "text", "p_target", "chosen"])

    def __repr__(self) -> str:
        return f"Rewrite({self.text!r}, reached={self.reached}, missed={self.missed})"

    def __str__(self) -> str:
        return self.text
