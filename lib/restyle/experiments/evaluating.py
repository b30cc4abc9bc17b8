"""`restyle.evaluate`: score anyone's outputs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from restyle.core.errors import UserError, listed
from restyle.core.options import resolve_targets
from restyle.data.known import tasks_with
from restyle.data.outputs import Written, parts_of, plain_lines, read_written
from restyle.data.table import Layout, meaning_of
from restyle.evaluation.judges import Judges, Panel
from restyle.evaluation.metrics import tested
from restyle.evaluation.pretrained import PretrainedJudges
from restyle.evaluation.scoring import Benchmark, by_sentence, score, signature_of
from restyle.experiments.opening import open_judges, run_benchmark, task_benchmark

Outputs = str | Path | Sequence[str]


def evaluate(
    outputs: Outputs | Sequence[Path] | Mapping[str, Outputs],
    *,
    task: str | None = None,
    run: str | Path | None = None,
    sources: Outputs | None = None,
    to: Any = None,
    references: Outputs | Sequence[Path] | Sequence[Sequence[str]] | None = None,
    judges: Panel | str | Path | None = None,
    style_judge: str | None = None,
    labels: Mapping[Any, str] | None = None,
    intervals: bool = False,
    paired: bool = False,
    per_sentence: bool = False,
    columns: Sequence[str | int] | None = None,
    encoding: str = "utf-8",
    header: bool = True,
) -> pd.DataFrame:
    """A row of metrics for each system, or with `per_sentence` for each rewrite. See docs/evaluation.md.

    `outputs` is a file, a list of files, a list of rewrites, or a mapping from names to either.
    They answer the test set of a `task` or a `run`, or else `sources`, which were to become the
    style `to` (one label, one for each, or a Path). `references` has one or several for each source.
    `judges` replaces the task's: "pretrained", a task, a run folder, or an object of your own.
    `style_judge` is a Hugging Face classifier, and `labels` renames its labels and those of `to`.
    `paired` tests every system against the first. `columns` picks the source and rewrite of a table.
    """
    if task and run:
        raise UserError("Give a task or a run, not both.")
    if task is not None and task not in tasks_with("scored"):
        raise UserError(f'Unknown task "{task}". The tasks are {listed(tasks_with("scored"))}.')
    if style_judge and judges not in (None, "pretrained"):
        raise UserError("A style judge is one of the pretrained judges, so it cannot go with others.")
    layout, origin = Layout(encoding, header), task or (run and Path(run))
    written = {name: _written(given, columns, layout) for name, given in _systems(outputs).items()}
    if sources is None and origin:
        benchmark = task_benchmark(task) if task else run_benchmark(Path(run or ""))
    else:
        own = next(iter(written.values())).sources if sources is None else _sources(sources, columns, layout)
        if own is None:
            raise UserError("Say what the outputs answer: a task, a run, or sources.")
        benchmark = Benchmark("own", own, _targets(to, len(own), labels or {}, layout))
    if references is not None:
        benchmark = replace(benchmark, references=_references(references, benchmark, columns, layout))
    systems = {  # before any judge has to train
        name: benchmark.one_for_each(its.answering(benchmark.sources), name) for name, its in written.items()
    }
    if style_judge or judges == "pretrained":
        judges = PretrainedJudges(style_judge, labels)
    panel = open_judges(judges or origin)
    benchmark = replace(benchmark, targets=_as_judges_spell(benchmark.targets, panel))
    table = (
        _by_sentence(systems, benchmark, panel)
        if per_sentence
        else _by_system(systems, benchmark, panel, intervals, paired)
    )
    table.attrs["signature"] = signature_of(benchmark, panel)
    return table


def _by_system(
    systems: dict[str, list[str]], benchmark: Benchmark, panel: Any, intervals: bool, paired: bool
) -> pd.DataFrame:
    scored = {name: score(lines, benchmark, panel, name, check_order=True) for name, lines in systems.items()}
    first = next(iter(scored.values()))
    rows = {
        name: (scores.with_intervals() if intervals else scores.metrics)
        | ({f"{m}_p": scores.against(first, m)["p_value"] for m in tested(first.metrics)} if paired else {})
        for name, scores in scored.items()
    }
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("system")
    return table.assign(judge_accuracy=panel.held_out_accuracy) if isinstance(panel, Judges) else table


def _by_sentence(systems: dict[str, list[str]], benchmark: Benchmark, panel: Any) -> pd.DataFrame:
    asked = {
        "line": range(1, len(benchmark.sources) + 1),
        "source": benchmark.sources,
        "target": benchmark.targets,
    }
    tables = [
        pd.DataFrame(
            {"system": name, **asked, "rewrite": lines, **by_sentence(lines, benchmark, panel, name)}
        )
        for name, lines in systems.items()
    ]
    return pd.concat(tables, ignore_index=True)


def _are_files(given: Any) -> bool:
    return bool(len(given)) and all(
        isinstance(item, Path) or (isinstance(item, str) and all(map(os.path.isfile, parts_of(item))))
        for item in given
    )


def _systems(outputs: Any) -> dict[str, Any]:
    if isinstance(outputs, Mapping):
        return {str(name): given for name, given in outputs.items()}
    given = [outputs] if isinstance(outputs, str | Path) else list(outputs)
    if not (isinstance(outputs, str) or _are_files(given)):
        return {"outputs": [str(item) for item in given]}
    names = [
        "+".join(Path(part).name for part in parts) if len(parts) > 1 else Path(parts[0]).stem
        for parts in map(parts_of, given)
    ]
    return {
        name if names.count(name) == 1 else str(path): path for name, path in zip(names, given, strict=True)
    }


def _written(given: Any, columns: Any, layout: Layout) -> Written:
    return read_written(given, columns, layout) if isinstance(given, str | Path) else Written(list(given))


def _sources(given: Any, columns: Any, layout: Layout) -> list[str]:
    found = _written(given, columns, layout)
    lines = found.sources or found.texts
    while isinstance(given, str | Path) and lines and not lines[-1].strip():
        lines.pop()
    return lines


def _targets(to: Any, count: int, labels: Mapping[Any, str], layout: Layout) -> list[Any]:
    if to is None or not count:
        raise UserError("With sources of your own, give at least one, and the style `to` that was asked for.")
    if isinstance(to, Path):
        to = [line.strip() for line in plain_lines(to, layout) if line.strip()]
    targets = [to] * count if isinstance(to, str | int) else list(to)
    _one_for_each("to", targets, count)
    return [meaning_of(target, labels) or target for target in targets]


def _references(given: Any, benchmark: Benchmark, columns: Any, layout: Layout) -> list[list[str]]:
    given = [Path(given)] if isinstance(given, str | Path) else list(given)
    if _are_files(given):
        files = [
            benchmark.one_for_each(
                read_written(path, columns, layout).answering(benchmark.sources), str(path)
            )
            for path in given
        ]
        given = [[line for line in its if line.strip()] for its in zip(*files, strict=True)]
    _one_for_each("references", given, len(benchmark.sources))
    return [[its] if isinstance(its, str) else list(its) for its in given]


def _one_for_each(name: str, given: list[Any], count: int) -> None:
    if len(given) != count:
        raise UserError(
            f"{name} has {len(given)} entries for {count} sources. Give one entry for each source."
        )


def _as_judges_spell(targets: list[Any], panel: Any) -> list[Any]:
    if isinstance(panel, Judges):
        first = dict([next(iter(panel.attributes.items()))])
        return [label for target in targets for label in resolve_targets(target, first).values()]
    return panel.spelling_of(targets) if isinstance(panel, PretrainedJudges) else targets
