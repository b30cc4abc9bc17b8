"""Fill the tables of the README and the docs from the committed metrics (`make results`).

A table stands between `<!-- table: NAME -->` and `<!-- end -->`; TABLES maps each name to its maker.
"""

import re
from collections.abc import Callable, Sequence

import pandas as pd
import papers
from recorded import ROOT, cell, cells, interval, markdown, measured, seeds

from restyle.data.known import TASKS
from restyle.evaluation.published import catalogue
from restyle.experiments.ablations import ABLATIONS
from restyle.experiments.judging import judge_agreement

PAGES = [
    ROOT / "README.md",
    *(ROOT / "docs" / f"{name}.md" for name in ("results", "readings", "evaluation", "your-corpus")),
]


BY_G = {
    "pretrained_accuracy": "accuracy",
    "bleu": "BLEU",
    "pretrained_g": "g",
    "pretrained_ppl": "perplexity",
}
HEADLINE = {"sound": "sound", "j": "J"} | BY_G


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
    **papers.TABLES,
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
