"""The command line, and sweeps on a real scheduler."""

import io
import json
import os
import signal
import subprocess
import sys
import threading
import time
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import yaml

from restyle.cli import main
from restyle.experiments.notebooks import execute
from restyle.experiments.opening import task_benchmark
from restyle.experiments.sweep import run_sweep, summarise

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases" / "typed-sentences.txt"


def test_transfer_prints_a_line_for_each_line(capsys, monkeypatch):
    assert main(["transfer", "--to", "positive", "--input", str(CASES)]) == 0
    plain = capsys.readouterr().out.splitlines()
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(CASES.read_bytes().replace(b"\n", b"\r\n")))
    )
    assert main(["transfer", "--to", "sentiment=positive", "--json", "--input", "-"]) == 0
    objects = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert [found["source"] for found in objects] == CASES.read_text(encoding="utf-8").splitlines()
    assert [found["text"] for found in objects] == plain and plain[3] == "" and not objects[-1]["reached"]


def test_transfer_gives_confidence_and_alternatives_and_keeps_what_it_is_told_to(capsys):
    asked = ["transfer", "--to", "opposite", "--keep", "lousy lou", "-n", "3", "--json"]
    assert (
        main([*asked, "The soup at lousy Lou was cold."])
        == main([*asked, "--min-confidence", "1", "Bad tea."])
        == 0
    )
    rewritten, refused = map(json.loads, capsys.readouterr().out.splitlines())
    assert (
        0 < rewritten["confidence"] < 1
        and rewritten["alternatives"][0] == rewritten["text"] != rewritten["source"]
    )
    assert 1 < len(rewritten["alternatives"]) <= 3 and all(
        "lousy Lou" in text for text in rewritten["alternatives"]
    )
    assert (refused["text"], refused["reached"]) == ("Bad tea.", False)


def test_transfer_rewrites_a_column(tmp_path):
    (tmp_path / "in.csv").write_text("id,text\n1,The food was terrible.\n")
    files = ["--input", str(tmp_path / "in.csv"), "--output", str(tmp_path / "out.csv")]
    assert main(["transfer", "--to", "positive", "--column", "text", *files]) == 0
    (row,) = pd.read_csv(tmp_path / "out.csv").itertuples()
    assert row.text == "The food was terrible." != row.text_rewritten and row.text_rewritten.startswith(
        "The food"
    )


def test_evaluate_prints_json(tmp_path, capsys):
    (tmp_path / "copy.txt").write_text("\n".join(task_benchmark("yelp").sources))
    assert main(["evaluate", "--task", "yelp", "--json", str(tmp_path / "copy.txt")]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["overlap"] == found["noun"] == found["self_bleu"] == 100 and {
        "accuracy",
        "ppl",
        "bleu2",
        "bleu",
    } <= set(found)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("transfer --to happy text", "Unknown style"),
        ("transfer --to positive --to negative text", "two styles"),
        ("transfer --to positive --input missing.txt", "missing.txt"),
        ("transfer --to positive --model nowhere text", '"yelp"'),
        (f"run {ROOT}/params/yelp.yaml --set epoch=1", 'unknown parameter "epoch"'),
        (
            f"run {ROOT}/params/yelp.yaml --set scale=smoke --set notebooks=[35_revise] --out run",
            "no notebook",
        ),
        ("transfer --to positive -n 3 text", "--json"),
        ("transfer --to positive --model yelp --min-confidence 0.5 text", "cannot say"),
        (f"evaluate --task yolp {CASES}", "Unknown task"),
        (f"sweep {ROOT}/params/yelp.yaml", "grid"),
        (f"evaluate --task yelp {CASES}", "15 lines"),
        ("audit missing.csv", "does not exist"),
        ("train missing.csv --minutes 0 --out run", "minutes"),
    ],
)
def test_a_mistake_ends_with_status_2_and_its_cause(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    assert message in capsys.readouterr().err


def test_notebooks_run_in_this_interpreter_whatever_kernel_is_named_python3(tmp_path, monkeypatch):
    import nbformat

    (theirs := tmp_path / "kernels" / "python3").mkdir(parents=True)
    (theirs / "kernel.json").write_text(
        json.dumps({"argv": ["false"], "display_name": "x", "language": "python"})
    )
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    cells = [nbformat.v4.new_code_cell("import sys; print(sys.executable)")]
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"language_info": {"name": "python"}}),
        tmp_path / "in.ipynb",
    )
    execute(tmp_path / "in.ipynb", tmp_path / "out.ipynb", {}, quiet=True)
    assert nbformat.read(tmp_path / "out.ipynb", 4).cells[0].outputs[0].text.strip() == sys.executable


def test_transfer_imports_nothing_heavy():
    code = (
        "import sys, restyle; assert 'torch' not in sys.modules;"
        "restyle.load().transfer('Bad soup.', 'positive'); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"pandas", "plotly", "ipywidgets", "sklearn", "pydantic", "nltk"} & set(loaded)


def test_the_wheel_carries_weights_notebooks_and_params(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    code = (
        "import os, restyle.cli, restyle.core.storage; assert 'site' in restyle.core.storage.PACKAGE.parts;"
        "restyle.cli.main(['transfer', '--to', 'positive', 'Terrible soup.']);"
        "os.execv = print; restyle.cli.main(['lab', 'mine'])"
    )
    printed = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path / "site", capture_output=True, text=True, check=True
    ).stdout
    assert "soup" in printed and "Terrible" not in printed and "jupyterlab" in printed
    assert (tmp_path / "site/restyle/pairs/plain.tsv").exists()
    for name in ("notebooks/00_playground.ipynb", "params/yelp.yaml"):
        assert (tmp_path / "site" / "mine" / name).read_bytes() == (ROOT / name).read_bytes()


def test_a_sweep_survives_a_killed_worker_and_a_failed_run_and_resumes(tmp_path):
    import nbformat
    from distributed import Client, LocalCluster

    # A stand-in for training, which tells the test when it is under way.
    code = f"""
import pathlib, time
assert seed != 2, "this run fails"
marker = pathlib.Path({str(tmp_path / "started")!r})
if seed == 0 and not marker.exists():
    marker.touch()
    time.sleep(60)
table = f"system,seed,split,setting,metric,value\\nbest,{{seed}},test,default,g,{{10 + seed}}"
pathlib.Path(out, "metrics.csv").write_text(table)
"""
    for folder in ("notebooks", "params"):
        (tmp_path / folder).mkdir()
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(code)], metadata={"language_info": {"name": "python"}}
    )
    nbformat.write(notebook, tmp_path / "notebooks" / "00_playground.ipynb")
    params = tmp_path / "params" / "sweep.yaml"
    params.write_text(yaml.safe_dump({"notebooks": ["00_playground"], "grid": {"seed": [0, 1, 2]}}))
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    killed = []
    with LocalCluster(**options) as cluster, Client(cluster) as client:

        def kill_the_busy_worker():
            for _ in range(1200):
                if (tmp_path / "started").exists():
                    break
                time.sleep(0.05)
            for nanny in cluster.workers.values():
                if client.processing()[nanny.worker_address]:
                    killed.append(nanny.process.pid)
                    os.kill(nanny.process.pid, signal.SIGKILL)

        threading.Thread(target=kill_the_busy_worker, daemon=True).start()
        first = run_sweep(params, cluster.scheduler_address, tmp_path / "out")
        second = run_sweep(params, cluster.scheduler_address, tmp_path / "out")
    assert killed and sorted(first.done) == ["seed=0", "seed=1"] and second.done == []
    assert (
        list(first.failed) == list(second.failed) == ["seed=2"] and "this run fails" in first.failed["seed=2"]
    )
    summary = summarise(pd.read_csv(tmp_path / "out" / "metrics.csv"), "g").loc["best"]
    assert (summary["mean"], summary.high) == pytest.approx((10.5, 10.5 + 12.706 * 0.5), abs=0.01)
