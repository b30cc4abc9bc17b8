"""Every metric, declared once. Each is a function of sums over sentences, which the bootstrap reweighs."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import sacrebleu

from restyle.core.errors import UserError

Sums = Mapping[str, np.ndarray]  # of each per-sentence column, for each sample
BLEU_FIELDS = [*(f"match{n}" for n in range(4)), *(f"total{n}" for n in range(4)), "length", "wanted"]


class _Chrf(sacrebleu.CHRF):
    """sacrebleu's, with the counts that its own bootstrap uses."""

    def counts(self, text: str, references: list[str]) -> list[int]:
        return self._extract_corpus_statistics([text], [[reference] for reference in references])[0]

    def from_counts(self, counts: list[int]) -> float:
        return self._compute_score_from_stats(counts).score


CHRF = _Chrf()
CHRF_FIELDS = [f"chrf_{at}" for at in range(3 * CHRF.order)]


@dataclass(frozen=True)
class Metric:
    total: Callable[[Sums], np.ndarray]  # a KeyError means that it does not apply
    printed: bool = True  # by `restyle evaluate`; JSON and CSV have all
    tested: bool = False  # it gets intervals and paired tests
    lower: bool = False  # is better
    each: Callable[[str, str], float] | None = None  # of a source and its rewrite, for an added metric


def _share(part: str, whole: str = "one") -> Callable[[Sums], np.ndarray]:
    return lambda sums: 100 * sums[part] / sums[whole].clip(min=1e-9)


def _bleu(name: str, sums: Sums) -> np.ndarray:
    rows = np.stack([sums[f"{name}_{part}"] for part in BLEU_FIELDS], axis=1).round().astype(int).tolist()
    compute = functools.partial(sacrebleu.BLEU.compute_bleu, smooth_method="exp")
    return np.array([min(100.0, compute(row[:4], row[4:8], *row[8:]).score) for row in rows])


def _chrf(sums: Sums) -> np.ndarray:
    rows = np.stack([sums[name] for name in CHRF_FIELDS], axis=1).tolist()
    return np.array(list(map(CHRF.from_counts, rows)))


METRICS = {
    "sound": Metric(_share("sound"), tested=True),
    "accuracy": Metric(_share("hit"), tested=True),
    "kept": Metric(_share("kept")),
    "overlap": Metric(_share("overlap")),
    "noun": Metric(_share("nouns_kept", "nouns")),
    "bleu2": Metric(_share("bleu2")),
    "meaning": Metric(_share("meaning")),
    "success": Metric(_share("success")),
    "copies": Metric(_share("copy"), lower=True),
    "adds_at_ends": Metric(_share("adds"), lower=True),
    "length": Metric(_share("length_ratio"), printed=False),
    "length_met": Metric(_share("length_met"), printed=False),
    "key": Metric(_share("key"), printed=False),
    "paper_noun": Metric(_share("paper_noun", "has_nouns"), printed=False),
    "paper_key": Metric(_share("paper_key"), printed=False),
    "ppl": Metric(lambda sums: np.exp(sums["surprise"] / sums["tokens"]), lower=True),
    "lstm_ppl": Metric(lambda sums: np.exp(sums["lstm_surprise"] / sums["tokens"]), printed=False),
    "paper_ppl": Metric(lambda sums: sums["paper_ppl"] / sums["one"], printed=False),
    "self_bleu": Metric(functools.partial(_bleu, "self_bleu"), tested=True),
    "bleu": Metric(functools.partial(_bleu, "bleu"), tested=True),
    "g": Metric(lambda sums: np.sqrt(_share("hit")(sums) * _bleu("bleu", sums)), tested=True),
    "chrf": Metric(_chrf),
    "bertscore": Metric(_share("bertscore", "bertscored")),
    "acceptability": Metric(_share("acceptability")),
    "j": Metric(_share("j"), tested=True),
}


def add_metric(name: str, each: Callable[[str, str], float]) -> None:
    """From now on, every table has the mean of `each(source, rewrite)`. Adding a name again replaces it."""
    if name in METRICS and name not in added():
        raise UserError(f'"{name}" is one of the built-in metrics. Choose another name.')
    METRICS[name] = Metric(lambda sums: sums[f"added {name}"] / sums["one"], tested=True, each=each)


def added() -> dict[str, Callable[[str, str], float]]:
    return {name: metric.each for name, metric in METRICS.items() if metric.each}


def tested(names: Mapping[str, float]) -> list[str]:
    return [name for name, metric in METRICS.items() if metric.tested and name in names]
