"""A table of scores as text, JSON Lines, CSV or LaTeX."""

import json
import re

import pandas as pd

from restyle.data.table import as_text_cell
from restyle.evaluation.metrics import METRICS

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's end, a bracket would be read as a length
}


def render(table: pd.DataFrame, form: str) -> str:
    """`table` has a row for each system, or, with a column `line`, one for each sentence."""
    signature, each = table.attrs.get("signature", ""), "line" in table
    rows = (table if each else table.rename_axis("system").reset_index()).round(4).assign(signature=signature)
    if form == "json":
        return "\n".join(json.dumps(row) for row in rows.to_dict("records"))
    if form == "csv" or each:
        cells = rows.map(lambda cell: as_text_cell(cell) if isinstance(cell, str) else cell)
        return cells.to_csv(index=False, lineterminator="\n").rstrip()
    printed = [name for name, metric in METRICS.items() if metric.printed]
    shown = table[[name for name in table if re.sub("_(low|high|p)$", "", name) in printed]]
    cells = shown.apply(
        lambda column: column.map(("{:.3f}" if str(column.name).endswith("_p") else "{:.1f}").format)
    )
    if form == "text":
        return f"{cells.rename_axis(None).to_string()}\n\n{signature}"
    return f"% {signature}\n{_booktabs(cells)}"


def _booktabs(cells: pd.DataFrame) -> str:
    """Each column's best figure is bold, ties included, and its interval stands in its cell."""
    columns = {"system": list(map(_escaped, cells.index))}
    for name in (name for name in cells if not name.endswith(("_low", "_high")) or name in METRICS):
        column, heading = cells[name], _escaped(name)
        if name in METRICS:
            lower, values = METRICS[name].lower, column.astype(float)
            best = values == (values.min() if lower else values.max())
            column = column.mask(best, r"\textbf{" + column + "}")
            heading += r" $\downarrow$" * lower
        if f"{name}_low" in cells:
            column = column + r" {\scriptsize [" + cells[f"{name}_low"] + ", " + cells[f"{name}_high"] + "]}"
        columns[heading] = column.tolist()
    head, *body = (" & ".join(row) + r" \\" for row in [columns, *zip(*columns.values(), strict=True)])
    opening = rf"\begin{{tabular}}{{l{'r' * (len(columns) - 1)}}}"
    return "\n".join([opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"])


def _escaped(text: str) -> str:
    return re.sub(r"[\\~^<>|\[&%$#_{}]", lambda match: _LATEX.get(match[0], "\\" + match[0]), text)
