"""The within-group screen: a word that differs between datasets of one style cannot be the style."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special, stats

from restyle.core.errors import UserError
from restyle.data.corpus import attributes_of
from restyle.data.examples import TrainingSet, training_set
from restyle.text.vocabulary import EOS, FIRST_WORD

ERRORS = 2.0  # standard errors that a gap must clear
# G statistics of two datasets' counts. Chance gives one word in 3,000 the first, and hardly any the second.
EVIDENCE, PROOF = 13.0, 28.0
SMALL = 0.1  # of its style's largest dataset: below it, a dataset lacks most words by chance
UNEVEN = 0.1  # the share of a style's rows that would have to change source to match another style's
# Style words vary a little by topic too ("comfortable"), but far less than they do by style.
SHARE_OF_STYLE_GAP = 0.5
WIDEST_GAP = 5.0  # a wider one comes from a count of 0, and says only how large the dataset is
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
        marked = self.within > (SHARE_OF_STYLE_GAP * self.between.clip(max=WIDEST_GAP)).clip(min=threshold)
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

    members = [styles == style for style in np.unique(styles)]
    small = np.concatenate([sizes[own] < SMALL * sizes[own].max() for own in members])

    def gaps(at: int, others: np.ndarray, errors: float | np.ndarray) -> np.ndarray:  # [others, vocab]
        return odds[at] - odds[others] - errors * np.sqrt(variance[at] + variance[others])

    def within_style(at: int, least: float) -> np.ndarray:
        """Smoothing gives a small dataset a rare word that it lacks, so the counts must agree."""
        own = styles == styles[at]
        shown = counts[at] / sizes[at] > counts[own] / sizes[own]
        shown &= _g_statistic(counts[at], sizes[at], counts[own], sizes[own]) > least
        found = gaps(at, own, ERRORS)
        return np.where(shown, found, found.clip(max=0)).max(axis=0)

    def lead(own: np.ndarray, other: np.ndarray) -> np.ndarray:
        """A small dataset can speak against a style word only with evidence of its own."""
        each = [
            gaps(int(at), other, np.where(small[at] | small[other], -ERRORS, ERRORS))
            for at in np.flatnonzero(own)
        ]
        return np.min(each, axis=(0, 1))

    proven, likely = (
        np.max([within_style(at, least) for at in range(len(styles))], axis=0) for least in (PROOF, EVIDENCE)
    )
    within = likely if (proven > 0).any() else proven  # until one word proves it, the datasets may be alike
    leads = np.array(
        [np.max([lead(own, other) for other in members if other is not own], axis=0) for own in members]
    )
    rates = np.array([counts[own].sum(axis=0) / sizes[own].sum() for own in members])
    return Screen(within, leads.max(axis=0), rates.argmax(axis=0), counts.sum(axis=0), _usage(data))


def sources_go_with_style(corpus: pd.DataFrame) -> bool:
    """A source that every style draws on alike says nothing about the style, so it cannot confound it."""
    if "dataset" not in corpus:
        return False
    rows = corpus[corpus.split == "train"]
    counts = pd.crosstab(rows[next(iter(attributes_of(corpus)))], rows.dataset).to_numpy()
    shares = counts / counts.sum(axis=1, keepdims=True)
    uneven = np.abs(shares[:, None] - shares).sum(axis=2).max() / 2
    return bool(uneven > UNEVEN and stats.chi2_contingency(counts).pvalue < 1e-3)


def marked_words(corpus: pd.DataFrame, threshold: float) -> list[str]:
    if not sources_go_with_style(corpus):
        return []
    data = training_set(corpus, vocabulary=10_000, limit=80_000, seed=0)
    return [data.vocabulary.words[at] for at in np.flatnonzero(screen(data).confounders(threshold))]


def _g_statistic(count: np.ndarray, size: np.ndarray, counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    def fit(found: np.ndarray, among: np.ndarray) -> np.ndarray:
        return special.xlogy(found, found / among) + special.xlogy(among - found, 1 - found / among)

    return 2 * (fit(count, size) + fit(counts, sizes) - fit(count + counts, size + sizes))


def _usage(data: TrainingSet) -> np.ndarray:
    text = np.fromiter((word for example in data.examples for word in (*example.ids, EOS)), dtype=np.int32)

    def beside(words: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
        common = neighbours < CONTEXT_WORDS
        pairs = np.ones(common.sum(), np.float32), (words[common], neighbours[common])
        return sparse.coo_array(pairs, (len(data.vocabulary), CONTEXT_WORDS)).toarray()

    counts = np.hstack([beside(text[1:], text[:-1]), beside(text[:-1], text[1:])])
    usage = np.sqrt(counts / (counts.sum(axis=0) + 1) ** 0.3)  # or "the" and "." would decide alone
    return usage / np.linalg.norm(usage, axis=1, keepdims=True).clip(min=1e-9)
