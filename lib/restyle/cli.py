"""The `restyle` command: its arguments, and its exit statuses. `commands` does the work."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from restyle import __version__, commands
from restyle.core.errors import UserError
from restyle.methods.registry import FAMILIES, RECIPES


def parser() -> argparse.ArgumentParser:
    main = argparse.ArgumentParser(prog="restyle", description="Text style transfer without parallel data.")
    main.add_argument("--version", action="version", version=f"restyle {__version__}")
    subcommands = main.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        sub = subcommands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        sub.set_defaults(command=getattr(commands, name))
        return sub

    lab = command("lab", "copy the notebooks and params to DIR if absent, and open JupyterLab")
    lab.add_argument(
        "folder", nargs="?", type=Path, metavar="DIR", help="default: the checkout, or ./restyle-lab"
    )
    _transfer_arguments(command("transfer", "rewrite a sentence, the lines of a file, or a column"))

    run = command("run", "run an experiment's notebooks headlessly")
    run.add_argument("params", type=Path, metavar="PARAMS.yaml")
    run.add_argument("--set", action="append", default=[], dest="changes", metavar="KEY=VALUE")
    run.add_argument("--out", type=Path, metavar="DIR", help="the run folder (default: outputs/NAME)")

    train = command("train", "train on your own corpus")
    _corpus_arguments(train)
    train.add_argument("--reference", metavar="COL", help="human rewrites of the test rows")
    train.add_argument("--method", choices=FAMILIES, default="reviser")
    train.add_argument("--recipe", choices=RECIPES, help="default: fluent where it has pairs to learn from")
    train.add_argument(
        "--backbone", metavar="NAME", help="for fluent: a T5 or BART checkpoint, or its folder"
    )
    train.add_argument("--teacher", metavar="NAME", help="for fluent: a local chat model that writes pairs")
    train.add_argument("--device", default="auto", help="cpu, cuda or auto")
    budget = train.add_mutually_exclusive_group()
    budget.add_argument("--minutes", type=float, metavar="N", help="for the whole command (default: 10)")
    budget.add_argument("--epochs", type=float, metavar="N")
    train.add_argument("--seed", type=int, default=0, metavar="N")
    train.add_argument("--out", type=Path, required=True, metavar="DIR")

    audit = command("audit", "show what else differs between the styles of a corpus")
    _corpus_arguments(audit)
    audit.add_argument("--json", action="store_true", dest="as_json")
    _evaluate_arguments(command("evaluate", "score files of rewrites"))

    sweep = command("sweep", "run a grid of parameters and seeds on Dask")
    sweep.add_argument("params", type=Path, metavar="PARAMS.yaml")
    sweep.add_argument("--scheduler", metavar="ADDRESS", help="an existing cluster (default: a local one)")
    sweep.add_argument("--out", type=Path, metavar="DIR")
    return main


def _transfer_arguments(transfer: argparse.ArgumentParser) -> None:
    source = transfer.add_mutually_exclusive_group(required=True)
    source.add_argument("text", nargs="?", metavar="TEXT")
    source.add_argument("--input", dest="path", metavar="FILE", help="lines or a table; - is standard input")
    transfer.add_argument("--column", metavar="COL", help="the column of the table to rewrite")
    transfer.add_argument("--output", type=Path, metavar="FILE")
    _table_arguments(transfer)
    transfer.add_argument("--model", default="reviews", help="a shipped name or a folder (default: reviews)")
    transfer.add_argument(
        "--to", action="append", default=[], metavar="S|ATTR=S", help='the style to reach, or "opposite"'
    )
    transfer.add_argument(
        "--keep", action="append", metavar="TEXT", help="words that must survive as they are"
    )
    transfer.add_argument(
        "-n", type=int, default=1, metavar="N", help="give up to N alternatives, with --json"
    )
    transfer.add_argument(
        "--min-confidence", type=float, metavar="X", help="leave a less certain line unchanged"
    )
    transfer.add_argument(
        "--keyword", action="append", dest="keywords", metavar="W", help="a word to include"
    )
    length = transfer.add_mutually_exclusive_group()
    length.add_argument("--length", type=int, metavar="N", help="in tokens, punctuation included")
    length.add_argument("--length-ratio", type=float, metavar="R")
    transfer.add_argument("--lambda-c", type=float, metavar="X", help="higher keeps more of the wording")
    transfer.add_argument(
        "--beta", type=float, metavar="X", help="how strong the new style must be, from 0 to 1"
    )
    transfer.add_argument("--hold", type=float, metavar="X", help="how firmly the topic is held")
    transfer.add_argument("--step-size", type=float, metavar="X")
    transfer.add_argument("--rounds", type=int, metavar="N")
    transfer.add_argument("--beam", type=int, metavar="N")
    transfer.add_argument(
        "--content", choices=["all", "nouns", "keywords"], help="the words that λc pulls toward"
    )
    transfer.add_argument("--seed", type=int, metavar="N")
    transfer.add_argument("--device", default="cpu", help="cpu, cuda or auto")
    transfer.add_argument("--json", action="store_true", dest="as_json", help="one object a line")


def _corpus_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "path", type=Path, metavar="PATH", help="a table, or a folder with a .txt file for each style"
    )
    command.add_argument("--text", metavar="COL")
    command.add_argument("--style", action="append", metavar="COL")
    command.add_argument("--source", metavar="COL", help="where each row comes from: a topic, a speaker")
    command.add_argument("--split", metavar="COL", help="your own train, dev and test split")
    command.add_argument("--pairs", nargs=2, metavar="COL", help="two columns with one text in two styles")
    _table_arguments(command, "group labels into a style; rows with any other are dropped")


def _table_arguments(command: argparse.ArgumentParser, mapping: str | None = None) -> None:
    command.add_argument("--encoding", default="utf-8", metavar="NAME", help="of text files (default: utf-8)")
    command.add_argument(
        "--no-header", action="store_false", dest="header", help="columns are 1, 2 and so on"
    )
    if mapping:
        command.add_argument(
            "--map", action="append", default=[], dest="labels", metavar="A,B=STYLE", help=mapping
        )


def _evaluate_arguments(evaluate: argparse.ArgumentParser) -> None:
    origin = evaluate.add_mutually_exclusive_group()
    origin.add_argument("--task", metavar="NAME", help="whose test set the files answer, such as yelp")
    origin.add_argument("--run", type=Path, metavar="DIR")
    evaluate.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="one rewrite a line, in test order; A+B joins two"
    )
    evaluate.add_argument("--sources", type=Path, metavar="FILE", help="your own, in place of a test set")
    evaluate.add_argument(
        "--to", metavar="STYLE|FILE", help="what your sources were to become; a file has one a line"
    )
    evaluate.add_argument(
        "--references", action="append", type=Path, metavar="FILE", help="repeat it for several"
    )
    evaluate.add_argument(
        "--columns", type=lambda text: text.split(","), metavar="A,B", help="the source's and the rewrite's"
    )
    _table_arguments(evaluate, "rename labels of --to or of the style judge")
    evaluate.add_argument("--judges", metavar="NAME", help='"pretrained", a task or a run folder')
    evaluate.add_argument("--style-judge", metavar="NAME", help="a Hugging Face classifier, or its folder")
    evaluate.add_argument(
        "--per-sentence", action="store_true", help="a row for each rewrite, as CSV or JSON"
    )
    evaluate.add_argument("--intervals", action="store_true", help="add 95%% bootstrap intervals")
    evaluate.add_argument("--paired", action="store_true", help="test each file against the first")
    form = evaluate.add_mutually_exclusive_group()
    for name in ("json", "csv", "latex"):
        form.add_argument(f"--{name}", action="store_const", const=name, dest="form")


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(parser().parse_args(arguments))
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(encoding="utf-8")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: print(f"restyle: warning: {message}", file=sys.stderr)
        try:
            return options.pop("command")(**options) or 0
        except BrokenPipeError:  # the reader, such as `head`, has had enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        except (UserError, OSError) as error:
            print(f"restyle: {error}", file=sys.stderr)
            return 2
        except KeyboardInterrupt:
            print(
                "restyle: interrupted. Training resumes if you run the same command again.", file=sys.stderr
            )
            return 130
