"""What else differs between the styles of a corpus?"""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from restyle.data.examples import thin, training_set
from restyle.data.own import row_counts, summary
from restyle.methods.config import SCREEN_THRESHOLD
from restyle.methods.confounders.screen import presence, require_variation, screen, sources_go_with_style
from restyle.text.tokens import tokenise
from restyle.text.vocabulary import FIRST_WORD

SAMPLE = 80_000  # sentences; more would not change the lists
LISTED = 30
NOTABLE = 0.3  # standard deviations between styles at which a habit is worth a mention
HABITS = {
    "characters": r".",
    "exclamation marks": r"[!！]",
    "question marks": r"[?？]",
    "commas": r"[,，]",
    "digits": r"\d",
    "capitals": r"[A-ZА-ЯÀ-Þ]",
}


@dataclass(repr=False)
class Audit:
    summary: str
    words: pd.DataFrame  # word, kind ("style" or "confounder"), style, strength, example
    habits: pd.DataFrame  # the mean count in a row by style, and the gap in standard deviations
    naive: dict[str, float]  # percentages; see `_naive_classifier`
    recommendation: str
    limits: str
    rows: dict[str, dict[str, int]]  # for each style, the number in each split

    @property
    def style_words(self) -> list[str]:
        return self.words.word[self.words.kind == "style"].tolist()

    @property
    def confounders(self) -> list[str]:
        return self.words.word[self.words.kind == "confounder"].tolist()

    def to_dict(self) -> dict[str, Any]:
        return {
            "confounders": self.confounders,
            "style_words": self.style_words,
            "examples": dict(zip(self.words.word, self.words.example, strict=True)),
            "habits": self.habits.to_dict("index"),
            "naive": self.naive,
            "summary": self.summary,
            "recommendation": self.recommendation,
            "limits": self.limits,
            "rows": self.rows,
        }

    @property
    def leaning(self) -> str:
        naive = self.naive
        text = (
            f"A naive word classifier is right on {naive['accuracy']:.0f}% of held-out sentences "
            f"(chance is {naive['chance']:.0f}%)."
        )
        if self.confounders:
            text += (
                f" {naive['weight_on_confounders']:.0f}% of its evidence comes from source words, "
                f"and those alone give {naive['accuracy_from_confounders']:.0f}%."
            )
        return text

    def __repr__(self) -> str:
        parts = [self.summary]
        for kind, title in (
            ("style", "Words that mark the style"),
            ("confounder", "Words that only mark a source"),
        ):
            rows = self.words[self.words.kind == kind]
            if len(rows):
                examples = [
                    f"  {row.word} ({row.style}): {textwrap.shorten(row.example, 80)}"
                    for row in rows.head(4).itertuples()
                ]
                parts.append("\n".join([textwrap.fill(f"{title}: {' '.join(rows.word)}", 100), *examples]))
        parts.append(f"Other differences (mean count in a row):\n{self.habits.to_string()}")
        parts += [textwrap.fill(text, 100) for text in (self.leaning, self.recommendation, self.limits)]
        return "\n\n".join(parts)


def audit_corpus(corpus: pd.DataFrame) -> Audit:
    """Audit the first attribute, on the train split."""
    sourced, coupled = "dataset" in corpus, sources_go_with_style(corpus)
    data = training_set(
        corpus if coupled or not sourced else corpus.drop(columns="dataset"),
        vocabulary=10_000,
        limit=SAMPLE,
        seed=0,
    )
    attribute, styles = next(iter(data.attributes.items()))
    if coupled:
        require_variation(data)
    found, held = screen(data), presence(data)
    marked = found.confounders(SCREEN_THRESHOLD)
    rows = thin(corpus[corpus.split == "train"], attribute, 20_000, seed=0)

    # A gap counts for more in a word that many sentences hold.
    reach = np.log1p(found.counts) * (np.arange(len(marked)) >= FIRST_WORD)
    strengths = {"style": found.between * reach * ~marked, "confounder": found.within * reach * marked}
    words = pd.DataFrame(
        [
            (data.vocabulary.words[at], kind, styles[found.favoured[at]], round(float(strength[at]), 1))
            for kind, strength in strengths.items()
            for at in np.argsort(-strength, kind="stable")[:LISTED]
            if strength[at] > 0
        ],
        columns=["word", "kind", "style", "strength"],
    )
    words["example"] = _examples(rows, attribute, words)
    naive = _naive_classifier(held, np.array([example.labels[0] for example in data.examples]), marked)
    habits = _habits(rows, attribute)
    limits = "It compares single words and simple counts, so it misses phrases and grammar. " + (
        "It cannot see a confounder that is equally common in every source of a style; no method can."
        if sourced
        else "With no source column it cannot tell topic from style: read the style words yourself."
    )
    advice = _recommend(naive, habits, sourced, coupled)
    return Audit(summary(corpus), words, habits, naive, advice, limits, row_counts(corpus))


def _examples(rows: pd.DataFrame, attribute: str, words: pd.DataFrame) -> list[str]:
    wanted = set(zip(words.word, words["style"], strict=True))
    found: dict[str, str] = {}
    for text, style in zip(rows.text, rows[attribute], strict=True):
        for word in tokenise(text[:300]):
            if (word, style) in wanted:
                found.setdefault(word, text[:300])
    return [found.get(word, "") for word in words.word]


def _naive_classifier(held: Any, labels: np.ndarray, marked: np.ndarray) -> dict[str, float]:
    """Balanced accuracy with all words and with confounders alone, and their share of the evidence."""
    tested = np.random.default_rng(0).random(len(labels)) < 0.2

    def fit(features: Any) -> tuple[float, np.ndarray]:
        model = LogisticRegression(class_weight="balanced", tol=1e-3, max_iter=200).fit(
            features[~tested], labels[~tested]
        )
        return 100 * balanced_accuracy_score(labels[tested], model.predict(features[tested])), model.coef_

    accuracy, weights = fit(held)
    evidence = np.abs(weights).sum(axis=0) * held.sum(axis=0)
    chance = 100 / len(set(labels))
    figures = {
        "chance": chance,
        "accuracy": accuracy,
        "accuracy_from_confounders": fit(held[:, np.flatnonzero(marked)])[0] if marked.any() else chance,
        "weight_on_confounders": 100 * evidence[marked].sum() / max(evidence.sum(), 1e-9),
    }
    return {name: round(float(value), 1) for name, value in figures.items()}


def _habits(rows: pd.DataFrame, attribute: str) -> pd.DataFrame:
    counts = pd.DataFrame({name: rows.text.str.count(pattern) for name, pattern in HABITS.items()}).astype(
        float
    )
    means = counts.groupby(rows[attribute]).mean().T
    gaps = (means.max(axis=1) - means.min(axis=1)) / counts.std().clip(lower=1e-9)
    return means.assign(**{"gap (sd)": gaps}).rename_axis(columns=None).round(2)


def _recommend(naive: dict[str, float], habits: pd.DataFrame, sourced: bool, coupled: bool) -> str:
    if naive["accuracy"] < naive["chance"] + 8:
        return "Recommendation: check the labels first. The styles cannot be told apart by their words."
    if not sourced:
        advice = "train as it is, unless you see topic words among the style words; then add --source."
    elif not coupled:
        advice = "train as it is. The source says nothing about the style, so it would change nothing."
    elif naive["accuracy_from_confounders"] > naive["chance"] + 5:
        advice = "train with --source. Without it, rewrites will change the topic along with the style."
    else:
        advice = "the sources barely confound the style, so train with or without --source."
    notable = habits.index[habits["gap (sd)"] > NOTABLE]
    also = (
        f" The styles also differ in {', '.join(notable)}; rewrites may change these too."
        if len(notable)
        else ""
    )
    return f"Recommendation: {advice}{also}"
