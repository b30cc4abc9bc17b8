"""A table of scores as text, JSON Lines, CSV or LaTeX."""

import json
import re

import pandas as pd

from restyle.data.new_column import as_text_cell
from restyle.evaluation.metrics import METRICS

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
}


def render(table: pd.DataFrame, form: str) -> str:
    signature = table.attrs.get("signature", "")
    if form == "json":
        rows = table.round(4).to_dict("index").items()
        return "\n".join(json.dumps({"system": name, **row, "signature": signature}) for name, row in rows)
    if form == "csv":
        return (
            table.round(4)
            .assign(signature=signature)
            .rename(index=as_text_cell)
            .to_csv(lineterminator="\n")
            .rstrip()
        )
    printed = [name for name, metric in METRICS.items() if metric.printed]
    shown = table[[name for name in table if re.sub("_(low|high|p)$", "", name) in printed]]
    cells = shown.apply(
        lambda column: column.map(("{:.3f}" if str(column.name).endswith("_p") else "{:.1f}").format)
    )
    if form == "text":
        return f"{cells.rename_axis(None).to_string()}\n\n{signature}"
    head, *body = (
        " & ".join(map(_escaped, row)) + r" \\" for row in [["system", *cells], *cells.itertuples()]
    )
    columns = "l" + "r" * len(cells.columns)
    return "\n".join(
        [f"% {signature}", rf"\begin{{tabular}}{{{columns}}}", head, r"\hline", *body, r"\end{tabular}"]
    )


def _escaped(text: str) -> str:
    return re.sub(r"[\\~^<>&%$#_{}]", lambda match: _LATEX.get(match[0], "\\" + match[0]), text)
