"""From a corpus to a stored model and its judges. Experiments and `restyle train` both come here."""

import hashlib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from restyle.core import storage
from restyle.core.errors import listed
from restyle.core.layers import pick_device
from restyle.core.model import Model
from restyle.core.runs import RunFolder
from restyle.core.trainer import Callback, Trainer, watchers
from restyle.data.corpus import attributes_of, content_hash
from restyle.data.pairs import read_pairs
from restyle.evaluation.judges import Judges, Panel, train_judges
from restyle.evaluation.scoring import Benchmark
from restyle.experiments.budgets import shares
from restyle.experiments.loading import load
from restyle.experiments.parameters import Params
from restyle.experiments.tuning import tune
from restyle.methods import stored
from restyle.methods.material import Material

PAIRS_FILE = "pairs.csv"
EXAMPLES = 600  # dev sentences stored with a model, for the playground's map


def as_asked(model: Model, params: Params) -> Any:
    """The model with the parameters' `sliders` and `search`."""
    if absent := [name for name in params.search if name not in model.tunable]:
        warnings.warn(
            f"This model has no {listed(absent)}, so that part of `search` does nothing.", stacklevel=2
        )
    changes = params.sliders | {name: value for name, value in params.search.items() if name not in absent}
    return model.tuned(**changes) if changes else model


@dataclass
class Fitter:
    folder: RunFolder
    params: Params
    callbacks: Sequence[Callback] = ()

    def judges(
        self, corpus: pd.DataFrame, seconds: float | None = None, hidden: Sequence[str] = ()
    ) -> Judges:
        """Their style judge is blind to the words in `hidden`."""
        inputs, path = {"data": content_hash(corpus)}, self.folder.path / "judges"
        with self.folder.stage(
            "judges", inputs, "judges/judges.json", overwrite=self.params.overwrite
        ) as needed:
            if needed:
                self.announce("judges", needed)
                trainer = replace(self.trainer("judges", corpus, seconds), seed=0)
                limit = int(min(200_000, 5000 + 1000 * (seconds or 200)))
                train_judges(corpus, trainer, limit=limit, hidden=hidden).save(path)
        return Judges.open(path)

    def announce(self, stage: str, needed: bool) -> None:
        state = "finished" if not needed else "resumed" if self.folder.cache(stage).exists() else "new"
        for watcher in watchers(self.callbacks):
            watcher.begin(stage, state)

    def model(self, name: str, material: Material, judges: Panel | None, seconds: float | None = None) -> Any:
        """Train the model `name`, or resume it, or just open it. `judges` tune its sliders."""
        stage = f"models/{name}"
        params = self.params = self.params.as_begun(self.folder.inputs(stage))
        inputs = params.model_dump(include={"method", "recipe"}) | params.config.model_dump()
        shipped_pairs = params.declared.paired and material.pairs is None
        inputs["data"] = content_hash(read_pairs() if shipped_pairs else material.corpus)
        if shipped_pairs and not params.overwrite:  # a release that adds pairs does not outdate a model
            inputs["data"] = self.folder.inputs(stage).get("data", inputs["data"])
        if material.pairs is not None:
            inputs["pairs"] = hashlib.sha256(material.pairs.to_csv(index=False).encode()).hexdigest()[:16]
        # Someone who has corrected the run's pairs wants a model of the corrected ones.
        unchanged_but_for_pairs = self.folder.inputs(stage) | {"pairs": ""} == inputs | {"pairs": ""}
        corrected = unchanged_but_for_pairs and (self.folder.path / PAIRS_FILE).exists()
        staged = self.folder.stage(
            stage,
            inputs,
            f"{stage}/model.json",
            overwrite=params.overwrite or corrected,
            defaults=Params().model_dump(),
        )
        with staged as needed:
            self.announce(stage, needed)
            if needed:
                self._train(name, material, judges, self.trainer(stage, material.corpus, seconds))
            if "default_model" not in self.folder.manifest:
                self.folder.update_manifest(default_model=name)
        return as_asked(load(self.folder.path / stage, params.device), params)

    def trainer(self, stage: str, corpus: pd.DataFrame, seconds: float | None = None) -> Trainer:
        params = self.params
        seconds = seconds or (params.minutes and 60 * params.minutes)
        divided, device = shares(params, len(attributes_of(corpus))), pick_device(params.device)
        return Trainer(self.folder.cache(stage), params.seed, device, self.callbacks, seconds, divided)

    def _train(self, name: str, material: Material, judges: Panel | None, trainer: Trainer) -> None:
        params, method, corpus = self.params, self.params.declared, material.corpus
        card, network = method.module("training").train(material, params.config, trainer)
        sizes = {part: size for part, size in vars(network.sizes).items() if size}
        card = replace(card, architecture=method.architecture, recipe=method.recipe, sizes=sizes)
        card = replace(card, examples=_examples(corpus, next(iter(card.attributes))))
        if material.sourced and method.family == "reviser":
            card = replace(card, defaults=card.defaults | {"hold": card.defaults.get("hold", 0.0)})
        model = as_asked(method.module("model").assemble(card, network.eval().requires_grad_(False)), params)
        if judges and (free := {"lambda_c", "beta"} & set(card.defaults) - set(params.sliders)):
            rows = 30 if params.scale == "smoke" else int(min(150, 10 + 20 * (params.minutes or 10)))
            model = model.tuned(**tune(model, Benchmark.of("tuning", corpus, "dev", rows), judges, free))
        curves = pd.DataFrame(trainer.curves).round(4).to_csv(index=False)
        storage.write_text(self.folder.path / "curves" / f"{name}.csv", curves)
        stored.save(self.folder.path / "models" / name, model.card, network)


def _examples(corpus: pd.DataFrame, attribute: str) -> list[list[str]]:
    rows = corpus[corpus.split == "dev"]
    short = rows[rows.text.str.len().between(10, 120)]
    rows = (short if len(short) else rows).sample(frac=1, random_state=0).head(EXAMPLES)
    return [[text[:200], label] for text, label in zip(rows.text, rows[attribute], strict=True)]
