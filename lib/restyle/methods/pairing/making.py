"""The pairs of a corpus: its own, a teacher's, those of `reviews`, or mined ones. Each has its `origin`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

import pandas as pd

from restyle.core.errors import UserError
from restyle.core.trainer import Trainer
from restyle.data.corpus import attributes_of
from restyle.methods.pairing import mining, sentiment
from restyle.methods.pairing.checks import COLUMNS, Odds, passes, sentences_in, to_rewrite, word_odds
from restyle.methods.prompted import Example, Prompted
from restyle.text.wording import only_copies

Writer = Callable[[Sequence[str], Sequence[str]], list[str]]  # of sources and targets
BATCH, MOST_WRITTEN, WITHOUT_A_CLOCK = 48, 20_000, 2000  # sentences
SHOWN = 6  # examples in a teacher's prompt
ENOUGH = 12_000  # pairs; fewer are made up with swapped drafts
SURE = 0.75  # the confidence from which a rewrite by `reviews` is kept


def given_pairs(corpus: pd.DataFrame) -> pd.DataFrame:
    """Sentence by sentence where the halves have equally many, since that is how text is rewritten."""
    ((attribute, (first, second)),) = attributes_of(corpus).items()
    rows = corpus[(corpus.split == "train") & (corpus[attribute] == first)]
    found: list[tuple[str, str]] = []
    for whole in zip(rows.text, rows.references.str[0], strict=True):
        ours, theirs = map(sentences_in, whole)
        found += zip(ours, theirs, strict=True) if len(ours) == len(theirs) else [whole]
    return pd.DataFrame(found, columns=["source", "rewrite"]).assign(target=second, origin="given")[COLUMNS]


@dataclass
class PairMaker:
    corpus: pd.DataFrame
    held: list[str]  # words that only mark a source
    trainer: Trainer

    @cached_property
    def rows(self) -> pd.DataFrame:
        return to_rewrite(self.corpus)

    @cached_property
    def odds(self) -> Odds:
        return word_odds(self.corpus, self.held)

    def mined(self) -> pd.DataFrame:
        near = self._neighbours.query(f"likeness >= {mining.ALIKE}").assign(origin="mined")
        return self._made_up(near)

    def by_teacher(self, name: str) -> pd.DataFrame:
        written = self._written(Prompted(self.trainer.device, name, self._examples()), "teacher")
        return self._made_up(written)

    def by_reviews(self, styles: list[str]) -> pd.DataFrame:
        model = sentiment.model()

        def write(sources: Sequence[str], targets: Sequence[str]) -> list[str]:
            to = [model.styles[styles.index(target)] for target in targets]
            return [rewrite.text for rewrite in model.transfer(sources, to, min_confidence=SURE)]

        return self._written(write, sentiment.MODEL)[COLUMNS]

    @cached_property
    def _neighbours(self) -> pd.DataFrame:
        near = mining.neighbours(self.rows, self.odds)
        differ = [
            not only_copies(a.split(), b.split()) for a, b in zip(near.source, near.rewrite, strict=True)
        ]
        return near[pd.Series(differ, near.index, bool)]

    def _examples(self) -> list[Example]:
        """The closest pairs that the corpus has, by turns in each direction."""
        near = self._neighbours
        near = near.assign(fit=self._passing(near) * 2 + near.source.str.len().between(30, 100))
        best = near.sort_values("fit", ascending=False, kind="stable").head(SHOWN)
        if best.empty:
            raise UserError("No two sentences of these styles are alike enough to show a teacher.")
        ((first, second),) = attributes_of(self.corpus).values()
        return [
            (row.rewrite, first, row.source) if at % 2 else (row.source, second, row.rewrite)
            for at, row in enumerate(best.itertuples())
        ]

    def _written(self, write: Writer, origin: str) -> pd.DataFrame:
        """Each batch is stored, so that a stopped run goes on from there."""
        rows = self.rows[self.rows.source.str.len() < 300].head(
            MOST_WRITTEN if self.trainer.seconds else WITHOUT_A_CLOCK
        )

        def batches() -> Iterator[pd.DataFrame]:
            for start in range(0, len(rows), BATCH):
                some = rows[start : start + BATCH]
                ask = partial(write, some.source.tolist(), some.target.tolist())
                yield some.assign(rewrite=self.trainer.once(f"written-{start}", ask), origin=origin)

        written = pd.concat(self.trainer.paced("writing pairs", batches()))
        return written[self._passing(written)]

    def _passing(self, pairs: pd.DataFrame) -> pd.Series:
        if pairs.empty:
            return pd.Series([], pairs.index, bool)
        return pd.Series(passes(pairs.source, pairs.rewrite, pairs.toward, self.odds, self.held), pairs.index)

    def _made_up(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """A few hundred pairs cannot teach a network to copy. Rough drafts can, but must not drown them."""
        wanted = min(max(0, ENOUGH - len(pairs)), max(500, len(pairs)) if len(pairs) > 100 else ENOUGH)
        drafts = self.trainer.once(
            "swapped", lambda: list(islice(mining.swapped(self.corpus, self.held), wanted))
        )
        rough = pd.DataFrame(drafts, columns=COLUMNS[:3]).assign(origin="swapped")
        return pd.concat([pairs[COLUMNS], rough], ignore_index=True)
