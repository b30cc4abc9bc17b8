"""Training `fluent`: the predictors on each text's latent, and the decoder on walked latents."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import torch
from torch import Tensor, nn

from restyle.core.card import Card
from restyle.core.errors import UserError
from restyle.core.layers import device_of, pad, sent
from restyle.core.trainer import Terms, Trainer
from restyle.data.corpus import attributes_of
from restyle.data.pairs import STYLES, Contrast, Family, contrasts, families, read_attempts, read_pairs
from restyle.methods.material import Material
from restyle.methods.pairing import sentiment
from restyle.methods.revision.backbones.t5.batch import Target, surprises
from restyle.methods.revision.backbones.t5.confidence import calibration
from restyle.methods.revision.backbones.t5.config import Config
from restyle.methods.revision.backbones.t5.course import Course, own_course, recentred
from restyle.methods.revision.backbones.t5.lessons import Reading, Writing, draw_lesson
from restyle.methods.revision.backbones.t5.model import DEFAULTS, assemble
from restyle.methods.revision.backbones.t5.network import (
    CONTENT_WEIGHT,
    KEYWORD_WEIGHT,
    NONE,
    ODDS_UNIT,
    STEP_SIZE,
    STRIDE,
    FluentNetwork,
)
from restyle.methods.revision.backbones.t5.pieces import Pieces
from restyle.methods.revision.backbones.t5.pretrained import first_network
from restyle.methods.revision.walk import gradient_of
from restyle.text.typed import plain_text
from restyle.text.vocabulary import PAD, Ids, Vocabulary

WEIGHTS = {"reconstruction": 1, "preference": 4, "style": 2, "kind": 2, "length": 0.5, "bag_of_words": 1}
CONTRASTED = 0.3  # contrasts that join a batch, for each of its families
LATE = 0.7  # the progress at which they begin, since only a network that can rewrite makes those errors
MARGIN = 2.0  # nats by which a sound attempt should beat an unsound one
NEW_RATE = 0.8  # of the learning rate, for the layers that T5 lacks
GENTLY = 0.2  # of the learning rate, for a network that knows the styles already
LONGEST_WALK = 16  # steps


def train(material: Material, config: Config, trainer: Trainer) -> tuple[Card, FluentNetwork]:
    if material.pairs is None:
        course = _shipped_course(material, config)
    else:
        course = own_course(material.corpus, material.pairs, material.held, config)
    sentences = [
        [word.lower() for word in words]
        for one in course.taught
        for words in (one.source, *one.rewrites.values())
    ]
    vocabulary = Vocabulary.build(sentences, 8000).words  # only to tell its language from others
    torch.manual_seed(trainer.seed)
    network, scored = first_network(config, list(map(plain_text, sentences)), course.styles_known)
    rate = config.learning_rate * (GENTLY if course.styles_known else 1)
    _fit(network, Pieces(list(scored), list(scored.values())), course, config, rate, trainer)
    card = replace(course.card, calibration=calibration(), vocabulary=vocabulary, pieces=scored)
    if material.pairs is not None and not course.styles_known:
        card = replace(
            card, calibration=recentred(assemble(card, network), material.corpus, course.odds, trainer)
        )
    return card, network


def _shipped_course(material: Material, config: Config) -> Course:
    if list((attributes := attributes_of(material.corpus)).values())[:1] != [STYLES]:
        raise UserError("The pairs that ship know the styles negative and positive. Use `restyle train`.")
    pairs = read_pairs()
    some = pairs if len(pairs) <= config.max_sentences else pairs.sample(config.max_sentences, random_state=0)
    card = Card({next(iter(attributes)): STYLES}, DEFAULTS, search={"neutral": 0.35})  # chosen on dev
    known = config.backbone == sentiment.MODEL
    return Course(
        families(some), card, known, contrasts=contrasts(read_attempts().head(config.max_sentences))
    )


def _fit(
    network: FluentNetwork,
    pieces: Pieces,
    course: Course,
    config: Config,
    peak: float,
    trainer: Trainer,
) -> None:
    borrowed = {*network.encoder.parameters(), *network.decoder.parameters()}

    def rate(tensor: Tensor) -> float:
        """T5's tensors differ a hundredfold in size, so each moves in proportion to its own."""
        size = float(tensor.detach().square().mean().sqrt()) if tensor in borrowed else NEW_RATE
        return peak * size

    def loss(batch: list[Family], progress: float) -> Terms:
        due = course.contrasts and (course.styles_known or progress > LATE)
        more = random.choices(course.contrasts, k=round(CONTRASTED * len(batch))) if due else []
        return lesson_loss(network, pieces, [*batch, *more])

    trainer.fit(
        "pairs",
        network,
        course.taught,
        loss,
        epochs=config.epochs,
        batch_size=config.batch_size,
        learning_rate=rate,
        by_length=False,
        wide=True,
    )


def _spelt(
    pieces: Pieces, batch: Sequence[Family | Contrast]
) -> tuple[list[Reading], list[tuple[Ids, list[bool]]], list[Writing], list[Target]]:
    """A lesson for each family: all the readings and their pieces, and all the writings and theirs."""
    readings: list[Reading] = []
    encoded, writings, targets = [], [], []
    for lesson in map(draw_lesson, batch):
        first = len(readings)
        texts = [reading.words for reading in lesson.readings] + [
            writing.words for writing in lesson.writings
        ]
        opaque = pieces.opaque([word for words in texts for word in words])
        readings += lesson.readings
        encoded += [pieces.encode(reading.words, opaque) for reading in lesson.readings]
        for writing in lesson.writings:
            ids = pieces.encode(writing.words, opaque)[0]
            opened = [0, *accumulate(pieces.opens[at] for at in ids)]
            target = Target(first + writing.source, ids, [opened[-1] - n for n in opened] * writing.sized)
            keyword = pieces.encode([writing.keyword], opaque)[0][:-1] if writing.keyword else []
            if places := [at for at in range(len(ids)) if keyword and ids[at : at + len(keyword)] == keyword]:
                target.keyword, target.due = len(readings), keyword[:1] * (places[0] + 1)
                readings.append(Reading([writing.keyword], kind=None))
                encoded.append(pieces.encode([writing.keyword], opaque))
            writings.append(writing)
            targets.append(target)
    return readings, encoded, writings, targets


def lesson_loss(network: FluentNetwork, pieces: Pieces, batch: Sequence[Family | Contrast]) -> Terms:
    device = device_of(network)
    readings, encoded, writings, targets = _spelt(pieces, batch)
    ids, names = (pad(part, device) for part in zip(*encoded, strict=True))
    states = network.read(ids, names.float())
    latents = network.latent(states, ids != PAD)
    terms = _predictor_losses(network, latents, ids, readings)
    if targets:
        sources = [target.source for target in targets]
        keywords = pad([encoded[t.keyword][0] if t.due else [] for t in targets], device)
        # With no source to read, the latent is the target's own, which is the row before.
        starts = latents[[row - (not readings[row].words) for row in sources]].detach()
        points = _walked(network, starts, ids[sources], keywords, writings)
        steering = network.steering(points, latents[sources].detach(), ids[sources])
        each = surprises(network, states, ids != PAD, targets, steering).sum(dim=1)
        terms |= {name: term / len(batch) for name, term in _writing_losses(each, writings).items()}
    return terms | {"loss": torch.stack([WEIGHTS[name] * term for name, term in terms.items()]).sum()}


def _writing_losses(surprise: Tensor, writings: list[Writing]) -> Terms:
    rejected = sent([writing.rejected for writing in writings], surprise.device)
    lead = surprise - surprise.roll(1)
    return {
        "reconstruction": (surprise * ~rejected).sum(),
        "preference": (nn.functional.softplus(1 - lead / MARGIN) * rejected).sum(),
    }


def _predictor_losses(network: FluentNetwork, latents: Tensor, ids: Tensor, readings: list[Reading]) -> Terms:
    rows = [at for at, reading in enumerate(readings) if reading.kind is not None]
    latents, device = latents[rows], latents.device
    odds, kinds, lengths = (
        sent([(readings[at].odds, readings[at].kind, len(readings[at].words)) for at in rows], device)
    ).T
    # Sources are nearly all opinions, and the lines that users bring are not.
    weights = torch.ones(network.kind.out_features, device=device).index_fill(0, sent([NONE], device), 1.5)
    return {
        "style": nn.functional.smooth_l1_loss(network.odds(latents), odds),
        "kind": nn.functional.cross_entropy(network.kind(latents).float(), kinds.long(), weights),
        "length": network.length_loss(latents, lengths).mean(),
        "bag_of_words": network.content_loss(latents, ids[rows]).mean()
        + 0.02 * latents[:, 2:].square().sum(1).mean(),
    }


def _walked(
    network: FluentNetwork, starts: Tensor, ids: Tensor, keywords: Tensor, writings: list[Writing]
) -> Tensor:
    """Where equation 12 takes each latent by the time that it has the odds of its text."""
    own = network.odds(starts).tolist()
    ends = [old if w.odds is None else w.odds for old, w in zip(own, writings, strict=True)]
    steps = [
        random.randint(1, 3) if w.odds is None else min(LONGEST_WALK, max(1, round(abs(end - old) / STRIDE)))
        for old, end, w in zip(own, ends, writings, strict=True)
    ]
    asked = [(w.lambda_c, float(w.sized), len(w.words)) for w in writings]
    lambda_c, sized, lengths = sent(asked, starts.device).T

    def loss(latent: Tensor) -> Tensor:
        return (
            CONTENT_WEIGHT * lambda_c * network.content_loss(latent, ids)
            + KEYWORD_WEIGHT * network.content_loss(latent, keywords)
            + sized * network.length_loss(latent, lengths)
        )

    path = [starts]
    for _ in range(max(steps)):
        path.append(path[-1] - STEP_SIZE * gradient_of(loss, path[-1]))
    points = torch.stack(path)[steps, range(len(steps))]
    points[:, 0] = sent(ends, starts.device) / ODDS_UNIT  # the style term moves this axis alone
    return points
