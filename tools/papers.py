"""The two papers' tables, with our figures beside theirs."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
from recorded import ROOT, Figures, cell, cells, markdown, measured, seeds

from restyle.experiments.control import ROWS

THE_PAPERS = pd.read_csv(ROOT / "docs" / "paper-figures.csv", index_col=["task", "row"])
REVISION = {"accuracy": "Accuracy", "paper_ppl": "PPL", "overlap": "Overlap", "paper_noun": "Noun%"}
AUTHORS = {"content": "content_strengthen", "balanced": "balanced", "style": "style_strengthen"}
ABLATED = ["paper", "no-content-predictor", "no-retraining", "autoencoder"]
GUIDED = ["copy", "krishna2020", "he2020", "erm", "style-only", "paper"]
TERMS_OFF = ["no-style", "no-language", "no-back-translation"]
ORACLES = ["oracle-style", "oracle-both"]
CLASSIFIERS = [
    ("paper", "reversed"),
    ("paper", "coupled"),
    *((oracle, "reversed") for oracle in ORACLES),
    ("best", "reversed"),
    ("best", "coupled"),
]


def printed(task: str, row: str) -> Figures:
    return THE_PAPERS.loc[task, row].dropna().to_dict() if (task, row) in THE_PAPERS.index else {}


def claim(title: str, both: Sequence[Figures], aims: Figures) -> list[str]:
    """`both` is the paper's and ours. An aim is a floor, but for perplexity, where it is a ceiling."""
    _, ours = both
    met = all(ours[name] <= aim if "ppl" in name else ours[name] >= aim for name, aim in aims.items())
    shown = [" / ".join(cell(figures, name) for name in aims) for figures in both]
    return [title, *shown, " / ".join(f"{aim:g}" for aim in aims.values()), "yes" if met else "**no**"]


def claims() -> str:
    def gain(find: Callable[[str], Figures], metric: str) -> Figures:
        return {metric: find("paper")[metric] - find("erm")[metric]}

    def irm(task: str) -> list[Figures]:
        both = printed(task, "classifiers"), measured(task, "paper", "reversed")
        return [figures | {"gain": figures["c_s"] - figures["erm"]} for figures in both]

    def row(name: str) -> list[Figures]:
        return [printed("control", name), measured("yelp", "paper", name)]

    def authors(task: str, file: str) -> list[Figures]:
        return [measured(task, f"liu2020_{file}"), measured(task, "paper")]

    gender = printed("gender", "balanced"), measured("gender", "paper")
    marks = printed("punctuation", "paper"), measured("punctuation", "paper", "coupled")
    sources = partial(printed, "categories"), partial(measured, "categories", setting="coupled")
    rows = [
        claim(
            "Revision flips sentiment on Yelp, fluently: accuracy / overlap / perplexity†",
            authors("yelp", "content_strengthen"),
            {"accuracy": 85, "overlap": 43, "ppl": 45},
        ),
        claim(
            "It does on Amazon: accuracy / overlap / perplexity†",
            authors("amazon", "balanced"),
            {"accuracy": 77, "overlap": 44, "ppl": 50},
        ),
        claim("It changes gender: accuracy / overlap", gender, {"accuracy": 66, "overlap": 46}),
        claim("It adds a keyword: Key% / Noun%", row("keyword"), {"paper_key": 85, "paper_noun": 45}),
        claim("It doubles a length: Len% / Noun%", row("longer"), {"length": 180, "paper_noun": 45}),
        claim(
            "IRM tells sentiment from punctuation: C_s less ERM / C_o",
            irm("punctuation"),
            {"gain": 5, "c_o": 85},
        ),
        claim(
            "The guided model keeps the mark: accuracy / kept / BLEU",
            marks,
            {"accuracy": 78, "kept": 95, "bleu": 22},
        ),
        claim("IRM tells sentiment from category: C_s less ERM", irm("categories"), {"gain": 5}),
        claim(
            "The guided model keeps the category: kept, less the ERM-guided model's",
            [gain(find, "kept") for find in sources],
            {"kept": 10},
        ),
    ]
    return markdown(["claim", "the paper's", "ours", "aim", "reproduced"], rows)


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


def plain(run: str, systems: Sequence[str], names: Sequence[str], setting: str = "default") -> str:
    return markdown(
        ["system", *names], [[name, *cells(measured(run, name, setting), names)] for name in systems]
    )


def spreads(rows: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """The number of seeds, then each metric's mean, with its standard deviation where there is one."""
    each = [rows.value[rows.metric == name] for name in names]
    means = [
        cell({name: its.mean()} if len(its) else {}, name) for name, its in zip(names, each, strict=True)
    ]
    errors = [f" ± {its.std():.1f}" * (len(its) > 1) for its in each]
    return [str(len(each[0])), *map(str.__add__, means, errors)]


def classifiers() -> str:
    roles, rows = {"c_s": "C_s", "c_o": "C_o", "erm": "ERM"}, []
    for task in ("punctuation", "categories"):
        rows.append([task, "the paper's figure", "reversed", "", *cells(printed(task, "classifiers"), roles)])
        for system, coupling in CLASSIFIERS:
            if len(found := seeds(task, system, coupling)):
                rows.append(["", f"`{system}`", coupling, *spreads(found, list(roles))])
    return markdown(["task", "from", "coupling", "seeds", *roles.values()], rows)


def transfer(task: str, bleu: str, systems: Sequence[str]) -> str:
    names = ["accuracy", "kept", bleu]
    rows = [
        [
            f"`{name}`",
            " / ".join(cell(printed(task, name), metric) for metric in names),
            *spreads(seeds(task, name, "coupled"), names),
            cell(measured(task, name, "coupled"), "lstm_ppl"),
            " / ".join(cell(measured(task, name, "reversed"), metric) for metric in names),
        ]
        for name in systems
    ]
    three = " / ".join(names)
    return markdown(
        ["system", f"the paper's {three}", "seeds", *names, "perplexity", f"reversed: {three}"], rows
    )


def examples(task: str) -> str:
    table = pd.read_csv(ROOT / "outputs" / task / "examples.csv")
    shown = table[[name for name in ("input", "erm", "paper", "best") if name in table]]
    return markdown(
        list(shown), shown.map(lambda text: re.sub(r"([|`*_<$])", r"\\\1", text)).to_numpy().tolist()
    )


TABLES: dict[str, Callable[[], str]] = {
    "claims": claims,
    **{task: partial(revision, task) for task in ("yelp", "amazon", "gender")},
    "control": control,
    "ablations": partial(plain, "ablations", ABLATED, ["accuracy", "overlap", "noun", "ppl", "g"]),
    "classifiers": classifiers,
    "punctuation": partial(transfer, "punctuation", "bleu", [*GUIDED, *TERMS_OFF, "best", "reference"]),
    "categories": partial(transfer, "categories", "self_bleu", [*GUIDED, *ORACLES, "best"]),
    **{f"{task}-examples": partial(examples, task) for task in ("punctuation", "categories")},
}
