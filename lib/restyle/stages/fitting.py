"""From a corpus to a stored model and its judges. Experiments and `restyle train` both come here."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from torch import nn

from restyle import storage
from restyle.confounders.classifiers import Classifiers, train_classifiers
from restyle.confounders.irm import ClassifierTrainer
from restyle.data.corpus import content_hash
from restyle.data.examples import TrainingSet, training_set
from restyle.evaluation.judges import Judges, Panel, train_judges
from restyle.evaluation.scoring import Benchmark
from restyle.guided.model import GuidedModel
from restyle.guided.training import train_guided
from restyle.nets.layers import pick_device
from restyle.neural import NeuralModel
from restyle.parameters import GUIDE_ONLY, Params
from restyle.reviser.anchored import AnchoredReviser
from restyle.reviser.anchored_training import train_anchored
from restyle.reviser.paper import PaperReviser
from restyle.reviser.paper_training import train_paper
from restyle.runs import RunFolder
from restyle.stages.loading import load
from restyle.stages.tuning import tune
from restyle.training import Callback, Trainer

MAP_SAMPLE = 600  # dev sentences stored with a model, for the playground's map and examples
_LAST_TRAINING_SET: dict[tuple[str, int, int], TrainingSet] = {}  # variants and seeds mostly share one


@dataclass
class Fitter:
    folder: RunFolder
    corpus: pd.DataFrame
    params: Params
    callbacks: Sequence[Callback] = ()
    reversed_dev: Callable[[], pd.DataFrame] | None = None  # on which λ is chosen

    def judges(self, corpus: pd.DataFrame, seconds: float | None = None) -> Judges:
        inputs = {"data": content_hash(corpus)}
        with self.folder.stage(
            "judges", inputs, "judges/judges.json", overwrite=self.params.overwrite
        ) as needed:
            if needed:
                trainer = replace(self._trainer("judges", seconds), seed=0)
                train_judges(corpus, trainer, limit=int(min(200_000, 5000 + 1000 * (seconds or 200)))).save(
                    self.folder.path / "judges"
                )
        return Judges.open(self.folder.path / "judges")

    def model(self, name: str, judges: Panel | None, seconds: float | None = None) -> Any:
        """Train the model `name`, or resume it, or just open it. `judges` tune its sliders."""
        params, stage = self.params, f"models/{name}"
        inputs = params.for_training() | {"data": content_hash(self.corpus)}
        with self.folder.stage(stage, inputs, f"{stage}/model.json", overwrite=params.overwrite) as needed:
            if needed:
                trainer = self._trainer(stage, seconds)
                model = self._train(trainer)
                model._notes |= {"recipe": params.recipe, "map": self._map_sample(model)}
                self._tune(model, judges)
                storage.write_text(
                    self.folder.path / "curves" / f"{name}.csv",
                    pd.DataFrame(trainer.curves).round(4).to_csv(index=False),
                )
                model._save(self.folder.path / stage)
            if "default_model" not in self.folder.manifest:
                self.folder.update_manifest(default_model=name)
            model = load(self.folder.path / stage, params.device)
            if self._set_sliders(model):
                model._save(self.folder.path / stage)
        return model

    def classifiers(self, data: TrainingSet, trainer: Trainer | None = None) -> Classifiers:
        dev = self.reversed_dev() if self.reversed_dev else None
        return train_classifiers(data, self.params, trainer or self.shared_trainer(), dev)

    def training_set(self) -> TrainingSet:
        words, limit = self.params.vocabulary, self.params.max_sentences
        if (key := (content_hash(self.corpus), words, limit)) not in _LAST_TRAINING_SET:
            _LAST_TRAINING_SET.clear()
            _LAST_TRAINING_SET[key] = training_set(self.corpus, vocabulary=words, limit=limit, seed=0)
        return _LAST_TRAINING_SET[key]

    def _train(self, trainer: Trainer) -> NeuralModel:
        data, params = self.training_set(), self.params
        if params.method == "guided":
            shared = self.shared_trainer(trainer)
            network = train_guided(data, params, trainer, shared, self._guides(data, shared))
            model = GuidedModel._trained(network, data)
            model._notes["paraphrases_first"] = params.guide == "paraphrase"
            return model
        if params.recipe == "paper":
            return PaperReviser._trained(train_paper(data, params, trainer), data)
        return AnchoredReviser._trained(train_anchored(data, params, trainer), data)

    def _guides(self, data: TrainingSet, shared: Trainer) -> dict[str, nn.Module]:
        guide = self.params.guide
        if guide in ("language", "paraphrase"):
            return {}
        if guide == "erm":
            return {"style": ClassifierTrainer(data, self.params, shared).erm()}
        chosen = self.classifiers(data, shared).chosen
        return {"style": chosen["c_s"]} | ({"orthogonal": chosen["c_o"]} if guide == "invariant" else {})

    def _trainer(self, stage: str, seconds: float | None) -> Trainer:
        params = self.params
        seconds = seconds or (params.minutes and 60 * params.minutes)
        return Trainer(
            self.folder.cache(stage), params.seed, pick_device(params.device), self.callbacks, seconds
        )

    def shared_trainer(self, own: Trainer | None = None) -> Trainer:
        """For phases that every guided variant with these sizes and data has in common."""
        common = {
            key: value for key, value in self.params.for_training().items() if key not in GUIDE_ONLY.split()
        }
        digest = hashlib.sha256(json.dumps([common, content_hash(self.corpus)]).encode()).hexdigest()
        stage = f"guided-{digest[:10]}"
        return replace(own, cache=self.folder.cache(stage)) if own else self._trainer(stage, None)

    def _set_sliders(self, model: NeuralModel) -> bool:
        """Make the parameters' sliders the model's defaults, and say whether any moved."""
        before = model._defaults, model._notes.get("search", {})
        sliders = model._sliders(**self.params.sliders)
        model._defaults = {name: getattr(sliders, name) for name in model._defaults}
        if isinstance(model, AnchoredReviser):
            model._notes["search"] = vars(replace(model._search, **self.params.search))
        return before != (model._defaults, model._notes.get("search", {}))

    def _tune(self, model: NeuralModel, judges: Panel | None) -> None:
        """λc and β are chosen on dev where the parameters leave them open."""
        self._set_sliders(model)
        free = {"lambda_c", "beta"} & set(model._defaults) - set(self.params.sliders)
        if free and judges:
            rows = (
                30 if self.params.scale == "smoke" else int(min(150, 10 + 20 * (self.params.minutes or 10)))
            )
            model._defaults |= tune(model, Benchmark.of("tuning", self.corpus, "dev", rows), judges, free)

    def _map_sample(self, model: NeuralModel) -> list[list[str]]:
        rows = self.corpus[self.corpus.split == "dev"]
        short = rows[rows.text.str.len().between(10, 120)]
        rows = (short if len(short) else rows).sample(frac=1, random_state=0).head(MAP_SAMPLE)
        return [
            [text[:200], label]
            for text, label in zip(rows.text, rows[next(iter(model.attributes))], strict=True)
        ]
