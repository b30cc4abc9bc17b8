"""One run on a user's corpus: from what was asked to a model, its judges, and its scored test rewrites."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from restyle.core.errors import UserError
from restyle.core.hub import hub_model
from restyle.core.rewrite import Rewrite
from restyle.core.runs import RunFolder
from restyle.core.trainer import Watcher
from restyle.data.corpus import content_hash
from restyle.data.examples import training_set
from restyle.data.own import summary
from restyle.evaluation.judges import Judges
from restyle.evaluation.scoring import Benchmark, Scores, score
from restyle.evaluation.trust import Trust, trust_in
from restyle.experiments.fitting import Fitter
from restyle.experiments.opening import store_benchmark
from restyle.experiments.own_corpus import chosen_for, default_recipe, require_two_styles
from restyle.experiments.pairing import described, made_pairs
from restyle.experiments.parameters import Params, resolve
from restyle.methods.config import SCREEN_THRESHOLD
from restyle.methods.confounders.screen import marked_words, require_variation, sources_go_with_style
from restyle.methods.material import Material
from restyle.methods.pairing import sentiment
from restyle.methods.pairing.making import given_pairs
from restyle.methods.revision.backbones.t5.conversion import converted
from restyle.methods.revision.backbones.t5.pretrained import own_folder
from restyle.text.nouns import looks_english

JUDGES_SHARE = 0.08  # of the time


@dataclass
class Result:
    model: Any
    params: Params
    notes: list[str]  # on the corpus and its pairs
    benchmark: Benchmark
    rewrites: list[Rewrite]
    scores: dict[str, Scores]  # the model's, and those of copying
    trust: Trust
    curves: pd.DataFrame


@dataclass
class OwnRun:
    corpus: pd.DataFrame
    folder: RunFolder
    given: dict[str, Any]  # parameters
    paired: bool
    teacher: str | None
    started: float  # when the command began
    watcher: Watcher
    say: Callable[[str], None]

    def carry_out(self) -> Result:
        self.notes: list[str] = []
        self._note(summary(self.corpus))
        sourced, self.held = "dataset" in self.corpus, self._screened()
        params = self._params()
        name = params.recipe if params.method == "reviser" else "guided"
        fitter = Fitter(self.folder, params, [self.watcher])
        with self.folder.locked():
            pairs = self._pairs(fitter) if name == "fluent" else None
            budget = params.minutes and 60 * params.minutes
            judges = fitter.judges(self.corpus, budget and JUDGES_SHARE * budget, self.held)
            material = Material(self.corpus, pairs=pairs, held=self.held, sourced=sourced)
            model = fitter.model(name, material, judges, self._left(params))
            store_benchmark(self.folder.path, Benchmark.of("own", self.corpus, "test"))
            return self._scored(name, model, judges, params)

    def _screened(self) -> list[str]:
        """The words that only mark a source. Sources that say nothing about the style are then forgotten."""
        corpus, guided = self.corpus, self.given["method"] == "guided"
        if "dataset" not in corpus:
            if guided:
                raise UserError(
                    "The guided method learns from how sources differ. Name their column with --source."
                )
            return []
        if guided or sources_go_with_style(corpus):
            require_variation(training_set(corpus, vocabulary=20, limit=5000, seed=0))
        held = marked_words(corpus, SCREEN_THRESHOLD)
        if not (held or guided or self.folder.inputs("judges").get("data") == content_hash(corpus)):
            self._note("No word of these sources could pass for the style, so they change nothing.")
            self.corpus = corpus.drop(columns="dataset")
        return held

    def _params(self) -> Params:
        given = dict(self.given)
        if given["method"] == "reviser" and "recipe" not in given:
            given["recipe"] = default_recipe(self.corpus, self.folder, bool(self.held), given.get("minutes"))
        if given.get("recipe") == "fluent":
            require_two_styles(self.corpus)
            given["backbone"] = given.get("backbone") or self._default_backbone()
        name = given["recipe"] if given["method"] == "reviser" else "guided"
        return resolve(chosen_for(self.corpus, given, self.folder.inputs(f"models/{name}")) | given)

    def _default_backbone(self) -> str:
        if not looks_english(training_set(self.corpus, vocabulary=105, limit=2000, seed=0).vocabulary.words):
            warnings.warn(
                "This corpus does not look English, and the default backbone knows little else. "
                "Name one that knows its language, such as google/mt5-small, with --backbone.",
                stacklevel=2,
            )
        return sentiment.MODEL if sentiment.styles_of(self.corpus) else Params().backbone

    def _pairs(self, fitter: Fitter) -> pd.DataFrame:
        params = fitter.params
        if not (own_folder(params.backbone) or "default_model" in self.folder.manifest):
            # A bad backbone fails now, before the long stages.
            converted(hub_model(params.backbone, "AutoModelForSeq2SeqLM")[1])
        if self.paired:
            pairs = given_pairs(self.corpus)
        else:
            pairs = made_pairs(fitter, self.corpus, self.held, self.teacher, self._left(params))
        self._note(f"{described(pairs)} Backbone: {params.backbone}.")
        return pairs

    def _left(self, params: Params) -> float | None:
        """Seconds, less those to tune the sliders and score the test rows."""
        if not params.minutes:
            return None
        budget = 60 * params.minutes
        reserve = min(50.0, 0.25 * budget) if params.recipe == "fluent" else min(22.0, 0.15 * budget)
        return max(1.0, budget - (time.monotonic() - self.started) - reserve)

    def _scored(self, name: str, model: Any, judges: Judges, params: Params) -> Result:
        minutes = params.minutes or 10
        size = min(150, 8 + 14 * minutes) if name == "fluent" else min(600, 40 + 60 * minutes)
        benchmark = Benchmark.of("own", self.corpus, "test", int(size))
        attribute = next(iter(model.attributes))
        rewrites = model.transfer(benchmark.sources, [{attribute: target} for target in benchmark.targets])
        systems = {name: [rewrite.text for rewrite in rewrites], "input copy": benchmark.sources}
        scores = {system: score(texts, benchmark, judges) for system, texts in systems.items()}
        for system, scored in scores.items():
            self.folder.record(system, params.seed, "test", "default", scored.with_intervals())
        if benchmark.nouns is None:
            self._note("The noun tagger knows English only, so nouns are not scored.")
        curves = pd.read_csv(self.folder.path / "curves" / f"{name}.csv")
        return Result(
            model, params, self.notes, benchmark, rewrites, scores, trust_in(judges, self.corpus), curves
        )

    def _note(self, text: str) -> None:
        self.notes.append(text)
        self.say(text)
