"""Fill the tables of the README and the docs from the committed metrics (`make results`).

A table stands between `<!-- table: NAME -->` and `<!-- end -->`; TABLES maps each name to its maker.
"""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pandas as pd

from restyle.core.runs import read_metrics
from restyle.data.known import TASKS
from restyle.evaluation.published import catalogue
from restyle.experiments.ablations import ABLATIONS
from restyle.experiments.control import ROWS
from restyle.experiments.judging import judge_agreement

ROOT = Path(__file__).parent.parent
PAGES = [
    ROOT / "README.md",
    *(ROOT / "docs" / f"{name}.md" for name in ("results", "readings", "evaluation", "your-corpus")),
]
THE_PAPERS = pd.read_csv(ROOT / "docs" / "paper-figures.csv", index_col=["task", "row"])
REVISION = {"accuracy": "Accuracy", "paper_ppl": "PPL", "overlap": "Overlap", "paper_noun": "Noun%"}
BY_G = {
    "pretrained_accuracy": "accuracy",
    "bleu": "BLEU",
    "pretrained_g": "g",
    "pretrained_ppl": "perplexity",
}
HEADLINE = {"sound": "sound", "j": "J"} | BY_G
AUTHORS = {"content": "content_strengthen", "balanced": "balanced", "style": "style_strengthen"}
NOT_RUN = "not run"
Figures = dict[str, float]


@functools.cache
def metrics(run: str) -> pd.DataFrame:
    return read_metrics(ROOT / "outputs" / run / "metrics.csv").query("split == 'test'")


def seeds(run: str, system: str, setting: str) -> pd.DataFrame:
    rows = metrics(run)
    return rows[(rows.system == system) & (rows.setting == setting)]


def measured(run: str, system: str, setting: str = "default") -> Figures:
    return seeds(run, system, setting).groupby("metric").value.mean().to_dict()


def printed(task: str, row: str) -> Figures:
    return THE_PAPERS.loc[task, row].dropna().to_dict() if (task, row) in THE_PAPERS.index else {}


def cell(figures: Figures, metric: str) -> str:
    if metric not in figures:
        return "–"
    return f"{figures[metric]:.0f}" if "ppl" in metric else f"{figures[metric]:.1f}"


def cells(figures: Figures, names: Iterable[str], absent: str = NOT_RUN) -> list[str]:
    found = [cell(figures, name) for name in names]
    return found if set(found) != {"–"} else [absent, *[""] * (len(found) - 1)]


def interval(figures: Figures, metric: str) -> str:
    low, high = (cell(figures, f"{metric}_{end}") for end in ("low", "high"))
    return f"{cell(figures, metric)} ({low} to {high})" if metric in figures else "–"


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def headline() -> str:
    rows = []
    for task in ("yelp", "amazon"):
        systems = catalogue(task).sort_values("pretrained_g", ascending=False)
        by_sound = sorted(systems.index, key=lambda name: -measured(task, name)["sound"])
        leaders = {
            "best published by `sound`": systems.loc[by_sound],
            "best published by g": systems,
            "best published by g without pretraining": systems[systems.pretrained == ""],
        }
        for name, entry in {**TASKS[task].leaderboard, "reference": None}.items():
            title = f"`{name}` ({entry.kind})" if entry else "people"
            rows.append([task, title, *cells(measured(task, name), HEADLINE)])
        for title, among in leaders.items():
            figures = measured(task, among.index[0]) | among.iloc[0].to_dict()
            rows.append([task, f"{title} ({among.paper.iloc[0]})", *cells(figures, HEADLINE)])
    return markdown(["test set", "system", *HEADLINE.values()], rows)


def judges() -> str:
    titles = ["AUC", "AUC, unseen systems", "Spearman over systems", "crowd: style", "content", "naturalness"]
    rows = [[f"`{name}`", *(f"{value:.2f}" for value in row)] for name, row in judge_agreement().iterrows()]
    return markdown(["judge", *titles, "lowest of the three"], rows)


def own_styles(systems: dict[str, str], columns: dict[str, tuple[str, str]]) -> str:
    """Each column is a setting and a metric."""
    rows = [
        [
            title,
            interval(measured("own-styles", name, "reading"), "sound"),
            *(cell(measured("own-styles", name, setting), metric) for setting, metric in columns.values()),
        ]
        for name, title in systems.items()
    ]
    return markdown(["", "% sound", *columns], rows)


def readings(rows: dict[str, str], systems: Sequence[str]) -> str:
    return markdown(
        ["% sound", *(name if name == "people" else f"`{name}`" for name in systems)],
        [
            [title, *(interval(measured("readings", name, row), "sound") for name in systems)]
            for row, title in rows.items()
        ],
    )


def reading_details() -> str:
    names = {
        "n": "rewrites",
        "complaints": "complaints, % sound",
        "unchanged": "% unchanged",
        "met": "% with the length or keyword",
        "reached": "% reached",
        "reached_sound": "% of those sound",
    }
    rows = []
    for row, title in (READ | STEERED | {"facts/default": "plain facts"}).items():
        figures = measured("readings", "reviews", row)
        shown = [f"{figures[name]:.0f}" if name in figures else "–" for name in names]
        rows.append([title, *shown, f"{figures['auc']:.2f}" if "auc" in figures else "–"])
    return markdown(["`reviews`", *names.values(), "AUC of confidence"], rows)


def moved() -> str:
    rows = [
        [f"`{name}`", *cells(measured("readings", name, "sliders"), ["beta", "lambda_c"])]
        for name in ("reviews", "yelp")
    ]
    return markdown(["% of rewrites that change from end to end", "β", "λc"], rows)


def fluent_ablations() -> str:
    names = {
        "pretrained_accuracy": "accuracy (pretrained)",
        "self_bleu": "self-BLEU",
        "bleu": "BLEU",
        "pretrained_g": "g",
    }
    rows = [
        [name, *cells(figures, names)]
        for name in ABLATIONS
        if (figures := measured("reviews-ablations", "fluent", name))
    ]
    return markdown(["`fluent`", *names.values()], rows)


def against_leader() -> str:
    rows = []
    for task in ("yelp", "amazon"):
        figures = measured(task, "best", "against-leader")
        for judge, g in (("pretrained", "pretrained_g"), ("ours", "g")):
            gap = interval(figures | {g: figures[f"{g}_difference"]}, g)
            rows.append([task, judge, gap, f"{figures[f'{g}_p_value']:.3f}"])
    return markdown(["test set", "style judge", "g, `best` less the leader", "p"], rows)


def yelp_seeds() -> str:
    runs = pd.concat([seeds(run, "best", "default") for run in ("yelp", "sweep-yelp")])
    table = runs.pivot(index="seed", columns="metric", values="value")
    rows = {str(seed): figures for seed, figures in table.iterrows()} | {"mean": table.mean()}
    return markdown(
        ["seed", *BY_G.values()],
        [[name, *cells(figures.to_dict(), BY_G)] for name, figures in rows.items()],
    )


def search_ablations() -> str:
    systems = {name: ("best", name) for name in ABLATIONS}
    systems |= {name: (name, "default") for name in ("no-teacher", "no-rounds", "neither")}
    rows = []
    for name, key in systems.items():
        figures = measured("yelp", *key)
        rows.append(
            [
                name,
                *cells(figures, ["pretrained_accuracy", "bleu"]),
                interval(figures, "pretrained_g"),
                interval(figures, "g"),
            ]
        )
    return markdown(["`best`", "accuracy (pretrained)", "BLEU", "g (pretrained)", "g (our judge)"], rows)


def revision(task: str) -> str:
    """The paper's figure, its authors' outputs under our judges, and our two recipes."""
    names = REVISION | ({} if task == "gender" else {"bleu2": "BLEU-2"})
    rows = [["input copy", "our judges", *cells(measured(task, "copy"), names)]]
    for setting, file in AUTHORS.items():
        ours = "default" if setting == "balanced" else setting
        rows += [
            [
                setting,
                "the paper's figure",
                *cells(printed(task, setting), names, "not in our copy of the paper"),
            ],
            ["", "authors' outputs", *cells(measured(task, f"liu2020_{file}"), names, "none released")],
            ["", "`paper`", *cells(measured(task, "paper", ours), names)],
        ]
        if best := measured(task, "best", ours):
            rows.append(["", "`best`", *cells(best, names)])
    judge = cell(measured(task, "copy"), "judge_accuracy")
    table = markdown(["setting", "from", *names.values()], rows)
    return f"{table}\n\nOur classifier is right on {judge}% of held-out sentences."


def control() -> str:
    names = REVISION | {
        "length": "Len%",
        "length_met": "within one token",
        "paper_key": "Key%",
        "key": "whole keyword",
    }
    rows = [
        [row if origin == "the paper's figure" else "", origin, *cells(figures, names)]
        for row in ROWS
        for origin, figures in (
            ("the paper's figure", printed("control", row)),
            ("`paper`", measured("yelp", "paper", row)),
            ("`best`", measured("yelp", "best", row)),
        )
    ]
    return markdown(["asked for", "from", *names.values()], rows)


def control_outside() -> str:
    names = {
        "pretrained_accuracy": "flipped",
        "pretrained_ppl": "perplexity",
        "key": "whole keyword",
        "noun": "nouns kept",
        "length_met": "within one token",
    }
    rows = [
        [row, *cells(measured("yelp", "best", row), names)]
        for row in ("sentiment+keyword", "longer", "shorter")
    ]
    return markdown(["`best`, asked for", *names.values()], rows)


def plain(run: str, systems: Sequence[str], names: Sequence[str], setting: str = "default") -> str:
    return markdown(
        ["system", *names], [[name, *cells(measured(run, name, setting), names)] for name in systems]
    )


def classifiers() -> str:
    roles, rows = {"c_s": "C_s", "c_o": "C_o", "erm": "ERM"}, []
    for task in ("punctuation", "categories"):
        rows.append([task, "the paper's figure", "reversed", "", *cells(printed(task, "classifiers"), roles)])
        for system in ("paper", "best"):
            for coupling in ("reversed", "coupled"):
                values = (
                    seeds(task, system, coupling)
                    .groupby("metric")
                    .value.agg(["mean", "std", "count"])
                    .fillna(0)
                )
                spread = [
                    f"{values['mean'][r]:.1f} ± {values['std'][r]:.1f}" if r in values.index else "–"
                    for r in roles
                ]
                rows.append(["", f"`{system}`", coupling, str(values["count"].get("c_s", 0)), *spread])
    return markdown(["task", "from", "coupling", "seeds", *roles.values()], rows)


def transfer(task: str, systems: Sequence[str]) -> str:
    bleu = "bleu" if task == "punctuation" else "self_bleu"
    rows = [
        [
            f"`{name}`",
            " / ".join(cell(printed(task, name), metric) for metric in ("accuracy", "kept", bleu)),
            *cells(measured(task, name, "coupled"), ["accuracy", "kept", bleu, "lstm_ppl"]),
            " / ".join(
                cell(measured(task, name, "reversed"), metric) for metric in ("accuracy", "kept", bleu)
            ),
        ]
        for name in systems
    ]
    three = f"accuracy / kept / {bleu}"
    return markdown(
        ["system", f"the paper's {three}", "accuracy", "kept", bleu, "perplexity", f"reversed: {three}"], rows
    )


def examples(task: str) -> str:
    table = pd.read_csv(ROOT / "outputs" / task / "examples.csv")
    shown = table[[name for name in ("input", "erm", "paper", "best") if name in table]]
    return markdown(
        list(shown), shown.map(lambda text: re.sub(r"([|`*_<$])", r"\\\1", text)).to_numpy().tolist()
    )


def speed() -> str:
    targets = {
        "one-sentence": ("one sentence, against SmolLM2 (ms)", "15"),
        "batch": ("a batch, against SmolLM2 batched (s)", "25"),
        "slider-move": ("a slider move with its whole path, against a budget (ms)", "1"),
        "start-up": ("`restyle transfer`, against `import torch` (s)", "0.5"),
        "memory": ("the command's peak memory, against a budget (MB)", "1"),
        "training-step": ("a training step, against pure matrix products (ms)", "0.4"),
        "paper-batch": ("a batch with `yelp-paper`, against one at a time (s)", "–"),
    }
    rows = []
    for setting, (title, target) in targets.items():
        figures = measured("benchmark", "restyle", setting)
        ratio = f"{figures['ratio']:.2f}" if figures else "–"
        rows.append(
            [
                title,
                *cells(figures, ["ours", "theirs"]),
                ratio,
                target,
                cell(figures, "ours_g"),
                cell(figures, "theirs_g"),
                *(
                    cell(measured("readings", name, "speed/default") if setting == "batch" else {}, "sound")
                    for name in ("reviews", "rival")
                ),
            ]
        )
    return markdown(
        ["", "ours", "theirs", "theirs ÷ ours", "aim", "our g", "their g", "our % sound", "their % sound"],
        rows,
    )


READ = {
    "yelp/default": "Yelp test sentences",
    "products/default": "clothing, left out of training",
    "raw/default": "raw reviews of three to five sentences",
}
STEERED = {
    "yelp/mildest": "β = 0.5",
    "yelp/strongest": "β = 0.99",
    "yelp/freest": "λc = 0",
    "yelp/closest": "λc = 9",
    "yelp/keyword": "with a keyword",
    "yelp/half": "at half the length",
    "yelp/twice": "at twice the length",
}
GUIDED = ["copy", "krishna2020", "he2020", "erm", "style-only", "paper", "best"]
WEIGHTINGS = [
    "erm-1",
    "erm",
    "erm-4",
    "style-only-1",
    "style-only",
    "style-only-4",
    "paper-1",
    "paper-2",
    "paper",
]
ABLATED = ["paper", "no-content-predictor", "no-retraining", "autoencoder"]
COST = {"minutes": ("cost", "minutes"), "peak GB": ("cost", "gigabytes")}
PLAYS = {
    "pairs": "`--pairs`",
    "mined": "labels alone, `fluent`",
    "best": "labels alone, `best`",
    "copy": "a copy of the input",
    "people": "people",
}
PLAYS_COLUMNS = {
    "into Shakespeare's": ("reading", "sound_original"),
    "into modern": ("reading", "sound_modern"),
    "BLEU": ("to-original", "bleu"),
    "self-BLEU": ("to-original", "self_bleu"),
}
TOPICS = {
    f"{metric}, {view}": (view, metric)
    for metric in ("accuracy", "kept", "unmoved")
    for view in ("coupled", "reversed")
}
TABLES: dict[str, Callable[[], str]] = {
    "readings": lambda: readings(READ, ["reviews", "yelp", "people"]),
    "steered": lambda: readings(STEERED, ["reviews", "yelp"]),
    "reading-details": reading_details,
    "moved": moved,
    "fluent-ablations": fluent_ablations,
    "headline": headline,
    "against-leader": against_leader,
    "yelp-seeds": yelp_seeds,
    "search-ablations": search_ablations,
    **{task: functools.partial(revision, task) for task in ("yelp", "amazon", "gender")},
    "control": control,
    "control-outside": control_outside,
    "ablations": lambda: plain("ablations", ABLATED, ["accuracy", "overlap", "noun", "ppl", "g"]),
    "classifiers": classifiers,
    "punctuation": lambda: transfer("punctuation", [*GUIDED, "reference"]),
    "categories": lambda: transfer("categories", GUIDED),
    "weightings": lambda: transfer("categories", WEIGHTINGS),
    **{f"{task}-examples": functools.partial(examples, task) for task in ("punctuation", "categories")},
    "judges": judges,
    "plays": lambda: own_styles(PLAYS, PLAYS_COLUMNS | COST),
    "topics": lambda: own_styles({"categories": "`--source`"}, TOPICS | COST),
    "speed": speed,
}


def filled(page: str) -> str:
    return re.sub(
        r"<!-- table: ([\w-]+) -->.*?<!-- end -->",
        lambda match: f"<!-- table: {match[1]} -->\n{TABLES[match[1]]()}\n<!-- end -->",
        page,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(filled(path.read_text(encoding="utf-8")), encoding="utf-8")
