"""Training the `best` recipe: a verifier, the editor on swapped drafts, then on its own rewrites."""

import math
import random
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from restyle.core.card import Card
from restyle.core.layers import by_length, ended, sent
from restyle.core.trainer import Terms, Trainer
from restyle.data.examples import TrainingSet
from restyle.methods.material import Material
from restyle.methods.revision.backbones.editor.config import Config
from restyle.methods.revision.backbones.editor.decoder import Edit
from restyle.methods.revision.backbones.editor.drafts import Triple, swapped_drafts
from restyle.methods.revision.backbones.editor.model import DEFAULTS, FIRST_SEARCH
from restyle.methods.revision.backbones.editor.network import AnchoredNetwork
from restyle.methods.revision.backbones.editor.noise import Noise
from restyle.methods.revision.backbones.editor.redrafts import verified_drafts
from restyle.methods.revision.backbones.editor.teacher import Teacher, Tutoring
from restyle.methods.revision.backbones.editor.verifier_training import fit_fluency, fit_readers
from restyle.methods.revision.latent import Sizes, kl_from_prior, predictor_terms, sample
from restyle.methods.revision.predictors import log_odds
from restyle.text.vocabulary import Ids

TRUE_LATENT = 0.3  # share of examples whose z is the target's own; the rest start from the draft's
MOST_PAIRS = 300_000  # noisy copies held in memory; further epochs repeat them
SOFTENING = 2.0  # of the verifier's logits, so that z keeps how strong a style is


@dataclass
class Pair:
    edit: Edit
    verdicts: Tensor  # the verifier's logits for the target: each attribute's, then C_o's

    def __len__(self) -> int:
        return max(len(self.edit.draft), len(self.edit.target))


def train(material: Material, config: Config, trainer: Trainer) -> tuple[Card, AnchoredNetwork]:
    data = material.examples(config)
    # Opened first, so that a missing download stops the run before the long phases.
    teacher = Teacher(config.teacher, data, trainer.device) if config.teacher else None
    words = len(data.vocabulary)
    sizes = Sizes(words, min(words, config.outputs), config.embedding, config.hidden, config.latent)
    torch.manual_seed(trainer.seed)
    network = AnchoredNetwork(sizes, data.classes)
    fit_readers(network.verifier, data, config, trainer)
    fit_fluency(network.verifier, data, config, trainer)
    fixed = set(network.verifier.confounding.nonzero()[:, 0].tolist())
    swapped = trainer.once(
        "drafts", lambda: list(trainer.paced("drafts", swapped_drafts(data, fixed), at_least=5000))
    )
    fit_editor(network, "editor", swapped, data, config, trainer, epochs=config.epochs, first=True)
    tutoring = Tutoring(teacher, network, config, trainer) if teacher else None
    rewritten: list[Triple] = []
    for done in range(config.redraft_rounds):
        redraft = partial(verified_drafts, network, data, config, partial(trainer.paced, f"redrafts-{done}"))
        # Each round keeps some of the one before, and some swapped drafts for the variety of their words.
        earlier, rewritten = rewritten, trainer.once(f"redrafts-{done}", redraft)
        if tutoring:
            rewritten = tutoring.check(f"redrafts-{done}", rewritten)
        triples = (
            rewritten + earlier[::3] + swapped[done :: config.redraft_rounds][: 500 + len(rewritten) // 4]
        )
        epochs = config.epochs if config.minutes else 1
        fit_editor(
            network,
            f"redraft-{done}",
            triples,
            data,
            config,
            trainer,
            epochs=epochs,
            first=False,
        )
    defaults = DEFAULTS | ({"hold": 1.0} if fixed else {})
    return Card(data.attributes, defaults, search=FIRST_SEARCH, vocabulary=data.vocabulary.words), network


def fit_editor(
    network: AnchoredNetwork,
    phase: str,
    triples: list[Triple],
    data: TrainingSet,
    config: Config,
    trainer: Trainer,
    *,
    epochs: float,
    first: bool,
) -> None:
    verifier, noise = network.verifier, Noise(data)

    def verdicts(rows: list[Ids]) -> Tensor:
        ids = ended(rows, trainer.device)
        styles = [verifier(ids, at)[:, :-1] for at in range(len(data.classes))]
        return torch.cat([*styles, verifier.orthogonal(ids)], dim=1)

    judged = by_length(verdicts, [target for _, target, _ in triples])
    # Noise changes lengths, so it is drawn before batches of a like length are made.
    copies = min(math.ceil(epochs), 1 + MOST_PAIRS // len(triples))
    random.seed(f"{trainer.seed} {phase}")
    pairs = [
        Pair(noise.edit(*triple), verdict)
        for triple, verdict in zip(triples, judged, strict=True)
        for _ in range(copies)
    ]
    trainer.fit(
        phase,
        nn.ModuleList([network.space, network.confounder, network.editor]),
        pairs,
        lambda batch, progress: editor_loss(
            network, batch, config, min(1.0, 10 * progress) if first else 1.0
        ),
        epochs=epochs / copies,
        batch_size=config.batch_size,
        learning_rate=config.learning_rate * (1.0 if first else 0.5),
    )


def editor_loss(network: AnchoredNetwork, batch: list[Pair], config: Config, anneal: float) -> Terms:
    space, device = network.space, batch[0].verdicts.device
    edits = [pair.edit for pair in batch]
    targets, drafts = ended([e.target for e in edits], device), ended([e.draft for e in edits], device)
    mean, log_variance = space.posterior(space.read(targets), targets)
    latent = sample(mean, log_variance)

    predictors = [*space.attributes, network.confounder]
    guesses = [predictor(latent) for predictor in predictors]
    verdicts = torch.stack([pair.verdicts for pair in batch]).split([g.shape[1] for g in guesses], 1)
    beliefs = [(verdict / SOFTENING).softmax(dim=1) for verdict in verdicts]
    style = torch.stack(list(map(nn.functional.cross_entropy, guesses, beliefs))).sum()
    terms = predictor_terms(space, latent, targets, style, config)

    states = space.read(drafts)
    revised = _as_revised(network, space.posterior(states, drafts)[0].detach(), mean.detach(), beliefs)
    own = sent([not e.draft or random.random() < TRUE_LATENT for e in edits], device)
    steering = torch.where(own[:, None], latent, revised + 0.3 * (latent - mean).detach())
    draft = network.draft(drafts, network.editor.from_draft(states), steering)
    terms["reconstruction"] = network.editor.loss(space.embedding, draft, edits) / len(batch)
    terms["kl"] = kl_from_prior(mean, log_variance).mean()
    terms["loss"] = terms["loss"] + terms["reconstruction"] + anneal * config.kl_weight * terms["kl"]
    return terms


def _as_revised(network: AnchoredNetwork, start: Tensor, goal: Tensor, beliefs: list[Tensor]) -> Tensor:
    """Where revision would take the draft's z: toward the goal, but along the gradients only."""
    for predictor, belief in zip(network.space.attributes, beliefs, strict=False):
        point = start.requires_grad_().clone()  # not a leaf, which the operation counter cannot follow
        odds = log_odds(predictor(point), belief.argmax(dim=1))
        direction = nn.functional.normalize(torch.autograd.grad(odds.sum(), point)[0], dim=1)
        start = (start + direction * ((goal - start) * direction).sum(dim=1, keepdim=True)).detach()
    return start
