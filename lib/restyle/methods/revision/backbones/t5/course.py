"""What `fluent` is taught from a user's corpus and its pairs, and how its confidence is then centred."""

import random
from dataclasses import dataclass, field
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
from scipy import optimize, special

from restyle.core.card import Card
from restyle.core.trainer import Trainer
from restyle.data.corpus import attributes_of
from restyle.data.pairs import Contrast, Family, Pair, families, names_kept, read_pairs
from restyle.methods.pairing import sentiment
from restyle.methods.pairing.checks import Odds, passes, word_odds
from restyle.methods.revision.backbones.t5.config import Config
from restyle.methods.revision.backbones.t5.model import DEFAULTS
from restyle.methods.revision.reviser import Reviser

LONGEST = 60  # tokens in either half of a pair
FAINTEST, PLAIN, STRONGEST = 0.3, 2.8, 6.0  # log-odds at which a text is taught
CLOSE = 0.7  # the quantile of the pairs' likeness that the default λc asks for
CHECKED = 64  # dev rows
BRIEFLY_TAUGHT = {"shortening": 1.0}  # or it drops words to please its own predictor


@dataclass(frozen=True)
class Course:
    taught: list[Family]
    card: Card
    styles_known: bool = False  # to the backbone
    odds: Odds = np.zeros_like
    contrasts: list[Contrast] = field(default_factory=list)


def own_course(corpus: pd.DataFrame, pairs: pd.DataFrame, held: list[str], config: Config) -> Course:
    ((attribute, styles),) = attributes_of(corpus).items()
    known = sentiment.styles_of(corpus) if config.backbone == sentiment.MODEL else None
    odds, styles = (sentiment.reader(), known) if known else (word_odds(corpus, held), styles)
    every = [list(map(names_kept, pairs[side])) for side in ("source", "rewrite")]
    likeness = np.array([SequenceMatcher(None, a, b, False).ratio() for a, b in zip(*every, strict=True)])
    # Where there is no time for all of a user's pairs, close ones teach most: the rest is seldom predictable.
    weights = np.where(pairs.origin == "given", likeness**3 + 1e-4, 1)
    chosen = np.argsort(np.random.default_rng(0).exponential(1 / weights))[: config.max_sentences]
    rows, halves = pairs.iloc[chosen], [[side[at] for at in chosen] for side in every]
    toward = np.where(rows.target == styles[1], 1, -1)
    # A label is trusted over the classifier, which only says how strongly a text has its style.
    strengths = np.stack([-toward * odds(rows.source.tolist()), toward * odds(rows.rewrite.tolist())], axis=1)
    scale = 1 if known else PLAIN / max(FAINTEST, np.median(strengths[:, 0]))
    levels = (scale * strengths).clip(FAINTEST, STRONGEST) * np.stack([-toward, toward], axis=1)
    usual = float(np.quantile(likeness, CLOSE))
    taught: list[Family] = [
        Pair(
            source,
            None,
            sign,
            {"plain": rewrite},
            odds=(*level,),
            two_way=origin != "swapped",
            usual_likeness=usual,
        )
        for source, rewrite, sign, level, origin in zip(
            *halves, toward, levels.tolist(), rows.origin, strict=True
        )
        if min(len(source), len(rewrite)) > 0 and max(len(source), len(rewrite)) <= LONGEST
    ]
    if known:  # or it would forget facts, mixed opinions, lengths and keywords
        shipped = read_pairs()
        taught += families(shipped.sample(min(len(shipped), max(2000, len(taught))), random_state=0))
    # The corpus says that every row has a style, so fewer are left alone as having none.
    search = {"neutral": 0.7} | ({} if known else BRIEFLY_TAUGHT)
    card = Card({attribute: styles}, DEFAULTS | ({"hold": 1.0} if held else {}), search=search, held=held)
    return Course(taught, card, bool(known), odds)


def recentred(model: Reviser, corpus: pd.DataFrame, odds: Odds, trainer: Trainer) -> dict[str, float]:
    """No reader has judged this style, so the mean confidence on dev becomes the share that passes checks."""
    ((attribute, styles),) = model.attributes.items()
    dev = corpus[corpus.split == "dev"]
    rows = dev.iloc[random.Random(0).sample(range(len(dev)), len(dev))]
    rows = rows[rows.text.str.len() <= max(200, rows.text.str.len().min())]
    rows = rows.head(int(np.clip((trainer.seconds or 600) / 8, 4, CHECKED)))
    toward = np.where(rows[attribute] == styles[0], 1, -1)
    found = model.transfer(rows.text, [styles[int(sign > 0)] for sign in toward])
    share = (passes(rows.text.tolist(), [r.text for r in found], toward, odds).sum() + 1) / (len(rows) + 2)
    logits = special.logit(np.clip([r.confidence or 0 for r in found], 1e-6, 1 - 1e-6))
    shift = optimize.brentq(lambda by: special.expit(logits + by).mean() - share, -40, 40)
    return model.card.calibration | {"bias": round(model.card.calibration["bias"] + shift, 3), "level": 0.5}
