"""The within-group screen: a word that differs between datasets of one style cannot be the style."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from restyle.core.errors import UserError
from restyle.data.examples import TrainingSet
from restyle.text.vocabulary import EOS, FIRST_WORD

ERRORS = 2.0  # standard errors that a gap must clear
# Style words vary a little by topic too ("comfortable"), but far less than they do by style.
SHARE_OF_STYLE_GAP = 0.5
CONTEXT_WORDS = 400  # the commonest; a word's usage is how often each stands before and after it
VOTERS, VOTER_COUNT = 16, 20  # the words used most like a word, of those seen that often
MAJORITY = 0.6  # of its voters, for a word whose own gap is at the threshold
GAP_WEIGHT = 0.3  # what each further nat of its own gap adds to the vote


@dataclass(frozen=True)
class Screen:
    """For each word, gaps in the log-odds that a sentence holds it, less two standard errors."""

    within: np.ndarray  # the widest gap between two datasets of one style
    between: np.ndarray  # the gap between styles that holds whichever datasets are compared
    favoured: np.ndarray  # the style that uses the word most
    counts: np.ndarray  # sentences that hold it
    usage: np.ndarray  # [vocab, contexts], of unit length

    def confounders(self, threshold: float) -> np.ndarray:
        """Words with a wide gap within a style, and doubtful words that are used like them.

        Gaps alone miss a topic word that a style's datasets share: "cable" is as common in
        electronics as in phones. But it stands where "charger" and "lens" do.
        """
        marked = self.within > np.maximum(threshold, SHARE_OF_STYLE_GAP * self.between)
        marked[:FIRST_WORD] = False
        telling = marked | (self.between > threshold)
        telling[:FIRST_WORD] = False
        voters = np.flatnonzero(telling & (self.counts >= VOTER_COUNT))
        if marked[voters].sum() < 4 * VOTERS:  # a habit or two, not a topic: there is no one to ask
            return marked
        doubtful = np.flatnonzero(telling & ~(marked & (self.within > 2 * threshold)))
        likeness = self.usage[doubtful] @ self.usage[voters].T
        likeness[doubtful[:, None] == voters] = -1
        nearest = np.argpartition(-likeness, VOTERS)[:, :VOTERS]
        # By likeness, or a few style words would be outvoted by topic words that are nothing like them.
        say = np.take_along_axis(likeness, nearest, axis=1) ** 2
        votes = (marked[voters][nearest] * say).sum(axis=1) / say.sum(axis=1).clip(min=1e-9)
        own = (self.within[doubtful] - threshold).clip(min=-0.3)
        marked[doubtful] = votes + GAP_WEIGHT * own >= MAJORITY
        return marked


def presence(data: TrainingSet) -> sparse.csr_array:  # [sentences, vocab], ones and zeros
    rows = [sorted(set(example.ids)) for example in data.examples]
    columns = np.fromiter((word for row in rows for word in row), dtype=np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return sparse.csr_array((np.ones(len(columns)), columns, starts), (len(rows), len(data.vocabulary)))


def groups_of(data: TrainingSet) -> dict[tuple[int, str], list[int]]:
    """The examples of each (style, dataset)."""
    groups: dict[tuple[int, str], list[int]] = {}
    for at, example in enumerate(data.examples):
        groups.setdefault((example.labels[0], example.dataset), []).append(at)
    return dict(sorted(groups.items()))


def require_variation(data: TrainingSet) -> None:
    if len(groups_of(data)) <= data.classes[0]:
        raise UserError(
            "No style has two sources. Confounders are found by comparing sources that share a "
            "style, so with one source a style they cannot be told from the style. Add a second "
            "source to at least one style, or go without sources."
        )


def screen(data: TrainingSet) -> Screen:
    held, groups = presence(data), groups_of(data)
    styles = np.array([style for style, _ in groups])
    sizes = np.array([len(rows) for rows in groups.values()])[:, None]
    counts = np.stack([held[rows].sum(axis=0) for rows in groups.values()])
    with_word, without = counts + 0.5, sizes - counts + 0.5
    odds, variance = np.log(with_word / without), 1 / with_word + 1 / without

    def gaps(higher: np.ndarray, lower: np.ndarray) -> np.ndarray:  # [datasets in higher, vocab]
        return np.stack(
            [
                odds[at] - odds[lower] - ERRORS * np.sqrt(variance[at] + variance[lower])
                for at in np.flatnonzero(higher)
            ]
        )

    members = [styles == style for style in np.unique(styles)]
    within = np.max([gaps(own, own).max(axis=(0, 1)) for own in members], axis=0)
    leads = np.array(
        [
            np.max([gaps(own, other).min(axis=(0, 1)) for other in members if other is not own], axis=0)
            for own in members
        ]
    )
    rates = np.array([counts[own].sum(axis=0) / sizes[own].sum() for own in members])
    return Screen(within, leads.max(axis=0), rates.argmax(axis=0), counts.sum(axis=0), _usage(data))


def _usage(data: TrainingSet) -> np.ndarray:
    text = np.fromiter((word for example in data.examples for word in (*example.ids, EOS)), dtype=np.int32)

    def beside(words: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
        common = neighbours < CONTEXT_WORDS
        pairs = np.ones(common.sum(), np.float32), (words[common], neighbours[common])
        return sparse.coo_array(pairs, (len(data.vocabulary), CONTEXT_WORDS)).toarray()

    counts = np.hstack([beside(text[1:], text[:-1]), beside(text[:-1], text[1:])])
    usage = np.sqrt(counts / (counts.sum(axis=0) + 1) ** 0.3)  # or "the" and "." would decide alone
    return usage / np.linalg.norm(usage, axis=1, keepdims=True).clip(min=1e-9)
