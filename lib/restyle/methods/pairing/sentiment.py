"""A corpus whose styles are complaints and praise can be taught by `reviews`, which knows them already."""

import numpy as np
import pandas as pd
import torch

from restyle.core import storage
from restyle.data.corpus import attributes_of
from restyle.data.pairs import names_kept
from restyle.methods import stored
from restyle.methods.pairing.checks import Odds
from restyle.methods.revision.reviser import Reviser

MODEL = "reviews"
READ, CLEAR = 100, 0.65  # rows of each style, and the share that must be clear opinions of one sign


def model() -> Reviser:
    opened = stored.open_model(storage.PRETRAINED / MODEL, torch.device("cpu"), MODEL)
    assert isinstance(opened, Reviser)
    return opened


def reader() -> Odds:
    (style,) = model().predictors.attributes
    return lambda texts: style.read([names_kept(text)[:60] for text in texts]).diff(dim=1)[:, 0].numpy()


def styles_of(corpus: pd.DataFrame) -> list[str] | None:
    """The negative style and then the positive one, if that is what they are. Rude and neutral are not."""
    (attribute, styles), *others = attributes_of(corpus).items()
    if others or len(styles) != 2:
        return None
    read, rows = reader(), corpus[corpus.split == "train"].sample(frac=1, random_state=0)
    odds = {style: read(rows.text[rows[attribute] == style].head(READ).tolist()) for style in styles}
    low, high = sorted(styles, key=lambda style: odds[style].mean())
    return [low, high] if min(np.mean(odds[low] < -0.5), np.mean(odds[high] > 0.5)) >= CLEAR else None
