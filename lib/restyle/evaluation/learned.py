"""The two judges that ship as small files over RoBERTa: acceptability, and `sound`."""

import csv
from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy, binary_cross_entropy_with_logits

from restyle.core import storage
from restyle.core.trainer import Trainer
from restyle.data import download
from restyle.data.pairs import STYLES
from restyle.evaluation.adapted import Adapted, Encoder, Input
from restyle.evaluation.sheets import QUESTIONS, spelt

ONLY_SENTIMENT = "The sound judge knows English sentiment alone"
COLA = f"{download.GITHUB}/nyu-mll/CoLA-baselines/dd095d3646ed05a315280aaa8ed4ec84ba435b3e"
COLA_BLOBS = {
    "train": "d5722199f4dae228941f31c3bbadc00feb0ede93",
    "dev": "c416c553db72e0e117e887037802431a8886140e",
}


def read_cola(split: str) -> pd.DataFrame:
    name = f"in_domain_{split}.tsv"
    url = f"{COLA}/acceptability_corpus/cola_public/raw/{name}"
    path = download.fetch(f"cola/{name}", url, download.git_blob(COLA_BLOBS[split]))
    return pd.read_csv(path, sep="\t", names=["origin", "label", "mark", "text"], quoting=csv.QUOTE_NONE)


def read_verdicts(split: str) -> pd.DataFrame:
    """A row for each rewrite, with the share of its readers who said yes to each question, and to all."""
    rows = pd.read_csv(storage.bundled("verdicts") / f"{split}.csv", keep_default_na=False)
    said = np.array([[list(its) for its in rows[reader]] for reader in "ab" if reader in rows]) == "y"
    rows[list(QUESTIONS)] = said.mean(axis=0)
    return rows.assign(sound=said.all(axis=2).mean(axis=0))


def acceptability(judge: Adapted, texts: Sequence[str]) -> np.ndarray:
    return judge.read(_alone(texts))[:, 0].sigmoid().numpy()


def train_acceptability(encoder: Encoder, trainer: Trainer, cola: pd.DataFrame, epochs: float = 2) -> Adapted:
    torch.manual_seed(trainer.seed)
    judge = Adapted(encoder, questions=1, layers=8, rank=8)
    answers = cola[["label"]].to_numpy()
    judge.fit(trainer, _alone(cola.text), answers, binary_cross_entropy_with_logits, epochs)
    return judge


def sound(judge: Adapted, sources: Sequence[str], texts: Sequence[str], targets: Sequence[str]) -> np.ndarray:
    """The chance of three yeses. A copy of the source is never sound, by the reading's own rule."""
    pairs = _beside(sources, texts)
    logits = _asked(judge.read(pairs), torch.tensor([STYLES.index(target) for target in targets]))
    return logits.sigmoid().prod(dim=1).numpy() * [len(set(pair)) > 1 for pair in pairs]


def train_sound(fluent: Adapted, trainer: Trainer, verdicts: pd.DataFrame, epochs: float = 3) -> Adapted:
    """It starts from the acceptability judge, which knows some grammar already."""
    torch.manual_seed(trainer.seed)
    judge = Adapted(fluent.encoder, questions=4, layers=12, rank=16)
    judge.begin_as(fluent)
    rows = verdicts.drop_duplicates(["source", "text", "target"])
    answers = np.column_stack([rows.target.map(STYLES.index), rows[[*QUESTIONS, "sound"]]])
    judge.fit(trainer, _beside(rows.source, rows.text), answers, _verdict_error, epochs)
    return judge


def _verdict_error(logits: Tensor, answers: Tensor) -> Tensor:
    """Each question teaches its own output, and the verdict calibrates their product."""
    asked = _asked(logits, answers[:, 0].long())
    each = binary_cross_entropy_with_logits(asked, answers[:, 1:4])
    return each + 0.5 * binary_cross_entropy(asked.sigmoid().prod(dim=1), answers[:, 4])


def _asked(logits: Tensor, targets: Tensor) -> Tensor:
    """The outputs are: wholly negative, wholly positive, content, fluency. The target picks its style."""
    return torch.cat([logits.gather(1, targets[:, None]), logits[:, 2:]], dim=1)


def _alone(texts: Sequence[str]) -> list[Input]:
    return [(spelt(text),) for text in texts]


def _beside(sources: Sequence[str], texts: Sequence[str]) -> list[Input]:
    """The rewrite goes first, beside the piece that sums up."""
    return [(spelt(text), spelt(source)) for source, text in zip(sources, texts, strict=True)]
