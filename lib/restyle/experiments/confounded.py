"""The confounder paper's experiments: its classifiers and its transfer, on both couplings."""

from dataclasses import dataclass

import pandas as pd
from torch import nn

from restyle.core.storage import write_text
from restyle.data.known import View
from restyle.experiments.experiment import Experiment
from restyle.experiments.fitting import Fitter
from restyle.methods.confounders.classifiers import accuracy_on, guiding_classifiers, train_classifiers
from restyle.methods.confounders.guided.training import shared_trainer
from restyle.methods.confounders.screened import screened_classifiers
from restyle.text.vocabulary import Vocabulary

COUPLINGS: tuple[View, ...] = ("coupled", "reversed")
EXAMPLES = 4


@dataclass
class TrainedClassifiers:
    """Those of the first seed."""

    vocabulary: Vocabulary
    paper: dict[str, nn.Module]  # C_s and C_o by IRM, and ERM
    best: dict[str, nn.Module]  # C_s and C_o by the screen


def score_classifiers(run: Experiment) -> TrainedClassifiers:
    """Record the chosen classifiers on the run's split, and every λ on dev, for each seed."""
    params, trained = run.variants["paper"], []
    for seed in range(params.seed, params.seed + params.seeds):
        config, data = params.model_copy(update={"seed": seed}), run.material.examples(params)
        trainer = shared_trainer(
            run.material, config, Fitter(run.folder, config).trainer("classifiers", run.corpus())
        )
        with run.folder.locked():
            found = train_classifiers(data, config, trainer, run.material.reversed_dev())
            screened = screened_classifiers(data, params.screen_threshold, trainer)
            oracles = {
                name: guiding_classifiers(run.material, variant, trainer)
                for name, variant in run.variants.items()
                if variant.oracle != "none" and variant.seed == seed
            }
        trained.append(TrainedClassifiers(data.vocabulary, found.chosen, screened))
        by_penalty = {
            f"lambda-{p:g}": {role: tried[p] for role, tried in found.tried.items()} for p in params.penalties
        }
        for view in COUPLINGS:
            corpus = run.corpus(view)
            for split, systems in (
                (run.params.split, {"paper": found.chosen, "best": screened, **oracles}),
                ("dev", by_penalty),
            ):
                measures = {
                    role: accuracy_on(corpus[corpus.split == split], data.vocabulary, role)
                    for role in found.chosen
                }
                for system, pair in systems.items():
                    run.folder.record(
                        system, seed, split, view, {role: measures[role](net) for role, net in pair.items()}
                    )
    return trained[0]


def accuracy_by_penalty(run: Experiment | pd.DataFrame) -> pd.DataFrame:
    """Of a run, or of the metrics that one recorded."""
    rows = run.folder.metrics if isinstance(run, Experiment) else run
    rows = rows[rows.system.str.startswith("lambda-")]
    penalties = rows.system.str.removeprefix("lambda-").astype(float)
    return pd.DataFrame(
        {"λ": penalties, "accuracy": rows.value, "classifier": rows.metric + ", " + rows.setting}
    )


def score_transfer(run: Experiment) -> pd.DataFrame:
    """Every model, input copy and the references, on the training coupling and on its reverse."""
    for view in COUPLINGS:
        benchmark = run.benchmark(view)
        run.record("copy", view, benchmark.sources, benchmark)
        if benchmark.references:
            run.record("reference", view, [texts[0] for texts in benchmark.references], benchmark)
        for name, params in run.variants.items():
            if view == "coupled" or params.guide != "paraphrase":
                run.revise(name, view, benchmark)
    write_text(run.folder.path / "examples.csv", example_rewrites(run).to_csv(index=False))
    return run.table("accuracy", "kept", "ppl", "self_bleu", "bleu").dropna(subset="accuracy")


def example_rewrites(run: Experiment) -> pd.DataFrame:
    """Evenly spaced through the test set, not picked."""
    sources = run.benchmark().sources
    table = pd.DataFrame({"input": sources} | {name: run.rewrites(name, "coupled") for name in run.variants})
    return table.iloc[len(sources) // (2 * EXAMPLES) :: len(sources) // EXAMPLES]
