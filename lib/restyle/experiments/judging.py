"""Training the learned judges, and checking every judge against readers."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
from sklearn.metrics import matthews_corrcoef, roc_auc_score

from restyle.core import storage
from restyle.core.layers import pick_device
from restyle.core.runs import read_metrics
from restyle.core.trainer import Callback, Trainer
from restyle.data import download
from restyle.data.known import TASKS
from restyle.evaluation import learned
from restyle.evaluation.adapted import Adapted, Encoder
from restyle.evaluation.pretrained import PretrainedJudges
from restyle.evaluation.scoring import Benchmark, by_sentence
from restyle.experiments.experiment import Experiment

RATINGS = ["style_change", "content", "naturalness"]


def train_learned_judges(run: Experiment, callbacks: Sequence[Callback] = ()) -> None:
    """Into the run's folder, from which `evaluate(judges=...)` takes them in place of the shipped ones."""
    encoder = Encoder(device=pick_device(run.params.device))

    def made(name: str, train: Callable[[Trainer, pd.DataFrame], Adapted], rows: pd.DataFrame) -> Adapted:
        inputs = {"data": hashlib.sha256(rows.to_csv().encode()).hexdigest()[:16], "seed": run.params.seed}
        with run.folder.stage(name, inputs, f"{name}/judge.json", overwrite=run.params.overwrite) as needed:
            if needed:
                trainer = Trainer(run.folder.cache(name), run.params.seed, encoder.device, callbacks)
                train(trainer, rows).save(run.folder.path / name)
        return Adapted.open(run.folder.path / name, lambda _: encoder)

    fluent = made("acceptability", partial(learned.train_acceptability, encoder), learned.read_cola("train"))
    cola = learned.read_cola("dev")
    matthews = matthews_corrcoef(cola.label, learned.acceptability(fluent, cola.text) > 0.5)
    run.folder.record("acceptability", run.params.seed, "dev", "cola", {"matthews": matthews})
    made("sound", partial(learned.train_sound, fluent), learned.read_verdicts("train"))


def check_judges(run: Experiment) -> None:
    """Record how each pretrained judge agrees with blind verdicts, and with people's ratings."""
    trained = (run.folder.path / "sound" / "judge.json").exists()
    judges = PretrainedJudges(folder=run.folder.path) if trained else run.pretrained

    def scored(rows: pd.DataFrame) -> pd.DataFrame:
        asked = Benchmark("checks", rows.source.tolist(), rows.target.tolist())
        return pd.DataFrame(by_sentence(rows.text.tolist(), asked, judges, "the checks"))

    read = learned.read_verdicts("test")
    scores = scored(read)
    means, shares = scores.groupby(read.system).mean(), read.groupby("system").sound.mean()
    distinct = ~read.duplicated(["source", "target", "text"])
    unseen = distinct & ~read.system.isin(TASKS["yelp"].leaderboard)
    for judge in scores:
        found = {
            "auc": _auc(read[distinct], scores[judge][distinct]),
            "auc_unseen": _auc(read[unseen], scores[judge][unseen]),
            "spearman": means[judge].corr(shares, method="spearman"),
        }
        run.folder.record(judge, 0, "test", "verdicts", found)
    for system, row in means.iterrows():
        run.folder.record(
            str(system), 0, "test", "systems", 100 * pd.Series({"readers": shares[system], **row})
        )

    origin = "it joins the ratings of Mir et al. (2019); see docs/data.md."
    crowd = pd.read_csv(download.local("ratings/mir2019.tsv", origin), sep="\t").rename(
        columns={"rewrite": "text"}
    )
    ratings = crowd[RATINGS].assign(lowest=crowd[RATINGS].min(axis=1, skipna=False))
    for judge, values in scored(crowd.fillna({"text": ""})).items():
        run.folder.record(str(judge), 0, "test", "crowd", ratings.corrwith(values, method="spearman"))


def judge_agreement(run: Experiment | None = None) -> pd.DataFrame:
    """A row for each judge: the run's own figures, or else those that ship."""
    folder = (
        run.folder.path
        if run and "crowd" in set(run.folder.metrics.setting)
        else storage.bundled("outputs") / "judges"
    )
    rows = read_metrics(folder / "metrics.csv").query("setting in ('verdicts', 'crowd')")
    table = rows.pivot(index="system", columns="metric", values="value").rename_axis(
        index="judge", columns=None
    )
    return table[["auc", "auc_unseen", "spearman", *RATINGS, "lowest"]].sort_values("auc", ascending=False)


def _auc(read: pd.DataFrame, values: pd.Series) -> float:
    """Each reader's verdict counts once."""
    return roc_auc_score([*(read.a == "yyy"), *(read.b == "yyy")], [*values, *values])
