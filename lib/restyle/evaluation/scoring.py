"""The one scorer: what each sentence adds to the metrics, and the bootstrap."""

import functools
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import sacrebleu

from restyle.core.errors import UserError
from restyle.core.options import MAX_CHARACTERS
from restyle.data.corpus import attributes_of
from restyle.data.examples import thin
from restyle.evaluation.judges import Panel
from restyle.evaluation.learned import ONLY_SENTIMENT
from restyle.evaluation.metrics import BLEU_FIELDS, CHRF, CHRF_FIELDS, METRICS, added, tested
from restyle.evaluation.pretrained import PretrainedJudges
from restyle.text import wording
from restyle.text.nouns import looks_english, nouns
from restyle.text.tokens import UNSPACED_CHARACTER, tokenise
from restyle.text.vocabulary import Vocabulary

CONTENT_KEPT = 0.5  # the overlap at which a rewrite's content passes
RESAMPLES = 1000


@dataclass
class Benchmark:
    """Sentences to rewrite, and what a good rewrite of each would be."""

    name: str
    sources: list[str]
    targets: list[Any]
    references: list[list[str]] | None = None  # one or more for each source
    keywords: list[str] | None = None
    lengths: list[int] | None = None
    confounders: list[str] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, name: str, corpus: pd.DataFrame, split: str, limit: int | None = None) -> "Benchmark":
        """A split in its own order, each row to go to the next label of the first attribute."""
        attribute, labels = next(iter(attributes_of(corpus).items()))
        rows = corpus[corpus.split == split]
        if limit:
            rows = thin(rows, [attribute, *(["dataset"] if "dataset" in rows else [])], limit, seed=0)
        following = dict(zip(labels, labels[1:] + labels[:1], strict=True))
        references = rows["references"].tolist() if "references" in rows else [None]
        return cls(
            f"{name}-{split}",
            rows.text.tolist(),
            rows[attribute].map(following).tolist(),
            [found if isinstance(found, list) else [] for found in references]
            if any(isinstance(f, list) and f for f in references)
            else None,
            confounders=rows["confounder"].tolist() if "confounder" in rows else None,
        )

    def one_for_each(self, outputs: Sequence[str], name: str) -> list[str]:
        """The outputs, less any blank lines after the last one."""
        size = len(self.sources)
        if len(outputs) < size or any(map(str.strip, outputs[size:])):
            raise UserError(
                f"{name} has {len(outputs)} lines, but {self.name} has {size} sentences. "
                "Give one line for each, in order."
            )
        return list(outputs[:size])

    @functools.cached_property
    def tokens(self) -> list[list[str]]:
        return [_tokens(text) for text in self.sources]

    @functools.cached_property
    def nouns(self) -> list[set[str]] | None:
        english = looks_english(Vocabulary.build(self.tokens * 2, 105).words)
        return [set(nouns(words)) for words in self.tokens] if english or len(self.tokens) < 20 else None


@dataclass
class Scores:
    sentences: pd.DataFrame  # the per-sentence quantities
    signature: str

    @functools.cached_property
    def metrics(self) -> dict[str, float]:
        return {
            name: float(values[0])
            for name, values in self._weighed(np.ones((1, len(self.sentences)))).items()
        }

    @functools.cached_property
    def resampled(self) -> pd.DataFrame:
        """The metrics of bootstrap samples. Systems draw the same ones, so they can be paired."""
        size = len(self.sentences)
        weights = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), RESAMPLES)
        return pd.DataFrame(self._weighed(weights))

    def interval(self, metric: str) -> tuple[float, float]:
        """The 95% percentile interval."""
        low, high = self.resampled[metric].quantile([0.025, 0.975])
        return float(low), float(high)

    def with_intervals(self) -> dict[str, float]:
        values = dict(self.metrics)
        for metric in tested(self.metrics):
            values[f"{metric}_low"], values[f"{metric}_high"] = self.interval(metric)
        return values

    def against(self, other: "Scores", metric: str) -> dict[str, float]:
        """A paired bootstrap test: the difference, its 95% interval and a two-sided p-value."""
        gaps = self.resampled[metric] - other.resampled[metric]
        low, high = gaps.quantile([0.025, 0.975])
        p_value = min(1.0, 2 * (min((gaps <= 0).sum(), (gaps >= 0).sum()) + 1) / (RESAMPLES + 1))
        difference = self.metrics[metric] - other.metrics[metric]
        return {"difference": difference, "low": low, "high": high, "p_value": p_value}

    def _weighed(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        sums = dict(zip(self.sentences, (weights @ self.sentences.to_numpy(float)).T, strict=True))
        metrics = {}
        for name, metric in METRICS.items():
            with suppress(KeyError):
                metrics[name] = metric.total(sums)
        return metrics


def score(
    outputs: Sequence[str],
    benchmark: Benchmark,
    judges: Panel,
    name: str = "The output",
    check_order: bool = False,
) -> Scores:
    outputs = benchmark.one_for_each(outputs, name)
    sources, written = benchmark.tokens, [_tokens(text) for text in outputs]
    if check_order:
        _warn_if_shuffled(name, sources, written)
    read, each = [text[:MAX_CHARACTERS] for text in outputs], by_sentence(outputs, benchmark, judges, name)
    table = pd.DataFrame(judges.measure(read)).assign(
        one=1,
        hit=_hits(read, benchmark, judges) if hasattr(judges, "chance_of") else each["style"] == 1,
        **each,
        overlap=list(map(wording.overlap, sources, written)),
        copy=list(map(wording.only_copies, sources, written)),
        adds=list(map(wording.only_adds_at_ends, sources, written)),
        length_ratio=[
            len(after) / max(1, len(before)) for before, after in zip(sources, written, strict=True)
        ],
        **_bleu_counts("self_bleu", outputs, [[text] for text in benchmark.sources]),
        **_asked_for(benchmark, outputs, written),
        **{
            f"added {name}": list(map(metric, benchmark.sources, outputs)) for name, metric in added().items()
        },
    )
    table["paper_ppl"] = np.exp(table["surprise"] / table["tokens"].clip(lower=1))
    against = [
        [text[:MAX_CHARACTERS] for text in its] for its in benchmark.references or zip(benchmark.sources)
    ]
    if hasattr(judges, "bertscore") and (likeness := judges.bertscore(read, against)) is not None:
        table = table.assign(bertscore=likeness, bertscored=list(map(bool, against)))
    if "fluent" in table:
        table["success"] = table["hit"] & table["fluent"] & (table["overlap"] >= CONTENT_KEPT)
    if benchmark.confounders and "category" in getattr(judges, "attributes", ()):
        table["kept"] = np.equal(judges.classify(read, "category"), benchmark.confounders)  # type: ignore[call-arg]
    elif benchmark.confounders and set(benchmark.confounders) <= {".", "!"}:
        table["kept"] = [
            words[-1:] == [mark] for words, mark in zip(written, benchmark.confounders, strict=True)
        ]
    return Scores(table, signature_of(benchmark, judges))


def by_sentence(outputs: list[str], benchmark: Benchmark, judges: Any, name: str) -> dict[str, np.ndarray]:
    """From 0 to 1, whichever scores of one rewrite these judges can give."""
    if long := [at for at, text in enumerate(outputs, 1) if len(text) > MAX_CHARACTERS]:
        warnings.warn(
            f"Line {long[0]} of {name} is long. Judges read only {MAX_CHARACTERS:,} characters of a line.",
            stacklevel=2,
        )
    sources, read = ([text[:MAX_CHARACTERS] for text in side] for side in (benchmark.sources, outputs))
    sure = not hasattr(judges, "chance_of")
    found = {
        "style": 1.0 * _hits(read, benchmark, judges) if sure else judges.chance_of(read, benchmark.targets)
    }
    if hasattr(judges, "similarity"):
        found["meaning"] = np.clip(judges.similarity(sources, read), 0, 1)
    if isinstance(judges, PretrainedJudges):
        found["acceptability"] = judges.acceptability(read)
        found["j"] = found["style"] * found["meaning"] * found["acceptability"]
        if benchmark.nouns is None:
            warnings.warn(f"{ONLY_SENTIMENT}, and these sources are not English.", stacklevel=2)
        elif (sound := judges.sound(sources, read, benchmark.targets)) is not None:
            found["sound"] = sound
    return {name: np.asarray(values, float).clip(0, 1) for name, values in found.items()}


def signature_of(benchmark: Benchmark, judges: Panel) -> str:
    references = max(map(len, benchmark.references or [[]]))
    return (
        f"data:{benchmark.name}|n:{len(benchmark.sources)}|refs:{references}"
        f"|judges:{getattr(judges, 'name', type(judges).__name__)}"
        f"|norm:lower+numbers+clitics|bleu:4-gram,13a,sacrebleu-{sacrebleu.__version__}"
    )


def _hits(texts: list[str], benchmark: Benchmark, judges: Panel) -> np.ndarray:
    return np.array([a == b for a, b in zip(judges.classify(texts), benchmark.targets, strict=True)])


def _asked_for(benchmark: Benchmark, outputs: Sequence[str], written: list[list[str]]) -> dict[str, Any]:
    """Nouns, references, keywords and lengths. `paper_` figures match substrings, as the authors did."""
    columns: dict[str, Any] = {}
    texts = [" ".join(words) for words in written]
    if (found := benchmark.nouns) is not None:
        columns["nouns"], columns["has_nouns"] = list(map(len, found)), list(map(bool, found))
        columns["nouns_kept"] = list(map(len, map(set.intersection, found, written)))
        columns["paper_noun"] = [
            sum(noun in text for noun in wanted) / max(1, len(wanted))
            for wanted, text in zip(found, texts, strict=True)
        ]
    if references := benchmark.references:
        share = len(references) / sum(map(bool, references))  # rows with no reference are left out
        columns["bleu2"] = [
            share * wording.bleu2(words, list(map(_tokens, its))) if its else 0
            for words, its in zip(written, references, strict=True)
        ]
        columns |= _bleu_counts("bleu", outputs, references)
        counts = [
            CHRF.counts(wording.normalise(text) if its else "", list(map(wording.normalise, its or [""])))
            for text, its in zip(outputs, references, strict=True)
        ]
        columns |= dict(zip(CHRF_FIELDS, np.array(counts).T, strict=True))
    if benchmark.keywords:
        keywords = [" ".join(_tokens(keyword)) for keyword in benchmark.keywords]
        columns["key"] = [
            f" {keyword} " in f" {text} " for keyword, text in zip(keywords, texts, strict=True)
        ]
        columns["paper_key"] = list(map(str.__contains__, texts, keywords))
    if benchmark.lengths:
        columns["length_met"] = (
            np.abs(np.subtract([len(tokenise(text)) for text in outputs], benchmark.lengths)) <= 1
        )
    return columns


def _tokens(text: str) -> list[str]:
    return tokenise(wording.normalise(text))


def _bleu_counts(name: str, outputs: Sequence[str], references: list[list[str]]) -> dict[str, np.ndarray]:
    def spaced(text: str) -> str:  # unspaced scripts are scored by character
        return UNSPACED_CHARACTER.sub(r" \g<0> ", wording.normalise(text))

    scorer, rows = sacrebleu.BLEU(effective_order=True), []
    for text, its in zip(outputs, references, strict=True):
        found = scorer.sentence_score(spaced(text) if its else "", list(map(spaced, its or [""])))
        rows.append([*found.counts, *found.totals, found.sys_len, found.ref_len])
    return {f"{name}_{part}": column for part, column in zip(BLEU_FIELDS, np.array(rows).T, strict=True)}


def _warn_if_shuffled(name: str, sources: list[list[str]], written: list[list[str]]) -> None:
    """Outputs are misplaced when many match some other source far better than their own."""
    sets = [set(words) for words in sources]
    sample = range(0, len(sources), max(1, len(sources) // 100))
    misplaced = 0
    for at in sample:
        words = set(written[at])
        likeness = [len(words & source) / max(1, len(words | source)) for source in sets]
        misplaced += max(likeness) >= 0.5 and max(likeness) > likeness[at] + 0.3
    if len(sample) >= 10 and misplaced > 0.2 * len(sample):
        warnings.warn(
            f"{name} looks shuffled: {misplaced} of {len(sample)} sampled lines resemble another "
            "source more than their own. Check the order.",
            stacklevel=3,
        )
