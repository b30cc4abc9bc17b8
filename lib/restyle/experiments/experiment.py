"""One experiment: the parameters of a params file, and the stages that its notebooks call."""

import hashlib
import math
import warnings
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from restyle.core import storage
from restyle.core.errors import UserError
from restyle.core.runs import RunFolder
from restyle.core.trainer import Callback
from restyle.data.known import TASKS, View, load_task
from restyle.data.lines import read_lines
from restyle.evaluation.judges import Judges
from restyle.evaluation.metrics import added
from restyle.evaluation.pretrained import PretrainedJudges
from restyle.evaluation.scoring import Benchmark, Scores, score
from restyle.experiments.fitting import Fitter, as_asked
from restyle.experiments.loading import load
from restyle.experiments.opening import open_judges, store_benchmark
from restyle.experiments.parameters import variants_of
from restyle.experiments.tuning import rewrite_all
from restyle.methods.material import Material

REWRITING_CODE = ("text", "core", "nets", "methods")
COLLAPSED_KL = 1.0  # nats a sentence


class Experiment:
    def __init__(self, given: Mapping[str, Any]) -> None:
        self.variants = variants_of(given)
        self.params = next(iter(self.variants.values()))
        self.folder = RunFolder(self.params.folder)
        self._task = TASKS[self.params.task]
        self._corpus = cache(partial(load_task, self.params.task, self.params.scale))
        self.pretrained = PretrainedJudges()

    def __repr__(self) -> str:
        params = self.params
        return f"{params.task} at {params.scale} scale: {', '.join(self.variants)}, in {self.folder.path}"

    def corpus(self, view: View = "coupled") -> pd.DataFrame:
        return self._corpus(view if self._task.confound else "coupled").copy()

    @cached_property
    def material(self) -> Material:
        if self._task.confound:
            return Material(
                self.corpus(),
                lambda: self.corpus("reversed").query("split == 'dev'"),
                complete=lambda: self.corpus("complete"),
            )
        return Material(self.corpus())

    @cached_property
    def judges(self) -> Judges:
        """Trained on unconfounded data, on first use. Yelp's ship."""
        if self._has_shipped_judges:
            return open_judges(self.params.task)
        corpus = self.corpus("complete")
        if not self._task.judged:
            corpus = corpus.drop(columns="confounder")
        minutes = self.params.judge_minutes
        return Fitter(self.folder, self.params).judges(corpus, minutes and 60 * minutes)

    @property
    def pretrained_style(self) -> Any:
        """The pretrained sentiment judge, with the run's own quick language models."""
        return SimpleNamespace(classify=self.pretrained.classify, measure=self.judges.measure)

    def train(self, *callbacks: Callback) -> None:
        """Train each model of the run that is not trained yet."""
        for name, params in self.variants.items():
            if not params.shipped:
                Fitter(self.folder, params, callbacks).model(name, self.material, self.judges)
                warn_of_collapse(self.curves(name))
        store_benchmark(self.folder.path, self.benchmark(split="test"), self._has_shipped_judges)

    def curves(self, name: str | None = None) -> pd.DataFrame:
        return pd.read_csv(self.folder.path / "curves" / f"{name or self.params.recipe}.csv")

    def model(self, name: str | None = None) -> Any:
        """With the run's `sliders` and `search`. What is stored stays as it is."""
        name = name or self.params.recipe
        folder, params = self._model_folder(name), self.variants[name]
        if params.shipped:
            return as_asked(load(folder.name, params.device), params)
        return Fitter(self.folder, params).model(name, self.material, None)

    def benchmark(self, view: View = "coupled", split: str | None = None) -> Benchmark:
        task = "toy" if self.params.scale == "smoke" else self.params.task
        return Benchmark.of(task, self.corpus(view), split or self.params.split, self.params.test_rows)

    def revise(
        self,
        name: str | None = None,
        setting: str = "default",
        benchmark: Benchmark | None = None,
        *,
        model: Any = None,
        **options: Any,
    ) -> Scores:
        """Rewrite a benchmark with a model, store the rewrites, and record their scores."""
        name, benchmark = name or self.params.recipe, benchmark or self.benchmark()
        file = _file_name(name, setting, benchmark.name.rpartition("-")[2])
        path = self.folder.path / "rewrites" / f"{file}.txt"
        if model:  # its parts may be anyone's code, so nothing can say that it is the same as before
            path.unlink(missing_ok=True)
        stored, model = (
            [] if model else [self._model_folder(name) / "weights.safetensors"],
            model or self.model(name),
        )
        code = [file for part in REWRITING_CODE for file in sorted((storage.PACKAGE / part).rglob("*.py"))]
        asked = [benchmark.sources, benchmark.targets, benchmark.keywords, benchmark.lengths]
        inputs = {
            "model": _digest(*map(Path.read_bytes, stored)),
            "code": _digest(*map(Path.read_bytes, code)),
            "sliders": model.card.defaults | options,
            "search": model.card.search,
            "data": _digest(repr(asked).encode()),
        }
        # Rewrites follow from the model in seconds, so stale ones are made again, with a warning.
        with self.folder.stage(f"rewrites/{file}", inputs, f"rewrites/{file}.txt", overwrite=True) as needed:
            if needed:
                storage.write_text(
                    path, "".join(f"{text}\n" for text in rewrite_all(model, benchmark, **options))
                )
        return self.record(name, setting, read_lines(path), benchmark)

    def rewrites(self, name: str | None = None, setting: str = "default") -> list[str]:
        """What `revise` stored."""
        file = _file_name(name or self.params.recipe, setting, self.params.split)
        if not (path := self.folder.path / "rewrites" / f"{file}.txt").exists():
            raise UserError(f"{path} is missing. Run 30_revise.ipynb first.")
        return read_lines(path)

    def revise_all(self) -> pd.DataFrame:
        """Every model at its defaults, and the first at each of the run's `settings` too."""
        benchmark = self.benchmark()
        self.record("copy", "default", benchmark.sources, benchmark)
        if benchmark.references:
            self.record("reference", "default", [its[0] for its in benchmark.references], benchmark)
        for name in self.variants:
            self.revise(name)
        for setting, options in self.params.settings.items():
            self.revise(setting=setting, **options)
        return self.table("accuracy", "ppl", "overlap", "noun", "bleu2", "self_bleu", "bleu", "g")

    def record(self, system: str, setting: str, outputs: Sequence[str], benchmark: Benchmark) -> Scores:
        scores = score(outputs, benchmark, self.judges, system)
        values = scores.with_intervals() | {"judge_accuracy": self.judges.held_out_accuracy}
        if self.params.pretrained_accuracy or setting in self.params.pretrained_ppl:
            outside = score(outputs, benchmark, self.pretrained_style).with_intervals()
            values |= {
                f"pretrained_{key}": outside[key] for key in outside if key.startswith(("accuracy", "g"))
            }
        if setting in self.params.pretrained_ppl:
            measured = self.pretrained.measure(outputs)
            values["pretrained_ppl"] = math.exp(measured["surprise"].sum() / measured["tokens"].sum())
        seed = self.variants.get(system, self.params).seed
        self.folder.record(system, seed, benchmark.name.rpartition("-")[2], setting, values)
        return scores

    def table(self, *metrics: str) -> pd.DataFrame:
        """What the run has recorded for its split: a row for each system and setting."""
        rows = self.folder.metrics
        rows = rows[rows.split == self.params.split]
        table = rows.pivot_table(index=["system", "setting"], columns="metric", values="value")
        named, more = ([metric for metric in names if metric in table] for names in (metrics, added()))
        return (
            table.dropna(how="all", subset=named)[[*dict.fromkeys(named + more)]]
            .dropna(how="all", axis=1)
            .round(1)
        )

    @property
    def _has_shipped_judges(self) -> bool:
        return bool(self._task.judges) and self.params.scale == "cpu"

    def _model_folder(self, name: str) -> Path:
        params, folder = self.variants[name], self.folder.path / "models" / name
        if params.shipped:
            kind = params.recipe if params.method == "reviser" else params.guide
            if kind not in self._task.models:
                raise UserError(f"No {kind} model ships for {params.task}. Set shipped=false.")
            return storage.PRETRAINED / self._task.models[kind]
        if not (folder / "model.json").exists():
            notebook = "64_confounded_training" if self._task.confound else "20_train"
            raise UserError(f'{self.folder.path} has no model "{name}". Run {notebook}.ipynb first.')
        return folder


def warn_of_collapse(curves: pd.DataFrame) -> None:
    vae = curves.dropna(subset=["kl", "bag_of_words"]) if {"kl", "bag_of_words"} <= set(curves) else []
    if len(vae) and (kl := curves.kl.dropna().tail(5).mean()) < COLLAPSED_KL:
        warnings.warn(
            f"Posterior collapse: z carries only {kl:.2f} nats a sentence, so revising it will do "
            "little. Lower kl_weight or raise bow_weight.",
            stacklevel=2,
        )


def _file_name(system: str, setting: str, split: str) -> str:
    return "-".join([system, *[setting] * (setting != "default"), *[split] * (split != "test")])


def _digest(*contents: bytes) -> str:
    return hashlib.sha256(b"".join(contents)).hexdigest()[:16]
