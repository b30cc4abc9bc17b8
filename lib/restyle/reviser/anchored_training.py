"""Training the `best` recipe: a verifier, the editor on swapped drafts, then on its own rewrites."""

import math
import random
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from restyle.data.examples import TrainingSet
from restyle.data.vocabulary import Ids
from restyle.nets.editor import Edit
from restyle.nets.layers import by_length, ended, sent
from restyle.parameters import Params
from restyle.reviser.anchored_network import AnchoredNetwork
from restyle.reviser.drafts import Triple, swapped_drafts
from restyle.reviser.latent import Sizes, kl_from_prior, log_odds, sample
from restyle.reviser.noise import Noise
from restyle.reviser.paper_training import weighted_predictor_losses
from restyle.reviser.redrafts import verified_drafts
from restyle.reviser.teacher import Teacher, Tutoring
from restyle.reviser.verifier_training import fit_fluency, fit_readers
from restyle.training import Terms, Trainer

TRUE_LATENT = 0.3  # share of examples whose z is the target's own; the rest start from the draft's
MOST_PAIRS = 300_000  # noisy copies held in memory; further epochs repeat them
SOFTENING = 2.0  # of the verifier's logits, so that z keeps how strong a style is


@dataclass
class Pair:
    edit: Edit
    verdicts: Tensor  # the verifier's logits for the target: each attribute's, then C_o's

    def __len__(self) -> int:
        return max(len(self.edit.draft), len(self.edit.target))


def train_anchored(data: TrainingSet, params: Params, trainer: Trainer) -> AnchoredNetwork:
    # Opened first, so that a missing download stops the run before the long phases.
    teacher = Teacher(params.teacher, data, trainer.device) if params.teacher else None
    words = len(data.vocabulary)
    sizes = Sizes(words, min(words, params.outputs), params.embedding, params.hidden, params.latent)
    torch.manual_seed(trainer.seed)
    network = AnchoredNetwork(sizes, data.classes)
    fit_readers(network.verifier, data, params, trainer)
    fit_fluency(network.verifier, data, params, trainer)
    fixed = set(network.verifier.confounding.nonzero()[:, 0].tolist())
    swapped = trainer.once("drafts", lambda: swapped_drafts(data, fixed, trainer.allowance(0.12)))
    share = 0.5 if params.redraft_rounds else 0.95
    fit_editor(
        network, "editor", swapped, data, params, trainer, epochs=params.epochs, share=share, first=True
    )
    tutoring = Tutoring(teacher, network, params, trainer) if teacher else None
    rewritten: list[Triple] = []
    for done in range(params.redraft_rounds):
        share = 1 / (params.redraft_rounds - done)
        redraft = partial(verified_drafts, network, data, params, trainer.allowance(0.55 * share))
        # Each round keeps some of the one before, and some swapped drafts for the variety of their words.
        earlier, rewritten = rewritten, trainer.once(f"redrafts-{done}", redraft)
        if tutoring:
            rewritten = tutoring.check(f"redrafts-{done}", rewritten)
        triples = (
            rewritten + earlier[::3] + swapped[done :: params.redraft_rounds][: 500 + len(rewritten) // 4]
        )
        epochs = params.epochs if params.minutes else 1
        fit_editor(
            network,
            f"redraft-{done}",
            triples,
            data,
            params,
            trainer,
            epochs=epochs,
            share=0.95 * share**1.5,
            first=False,
        )
    return network


def fit_editor(
    network: AnchoredNetwork,
    phase: str,
    triples: list[Triple],
    data: TrainingSet,
    params: Params,
    trainer: Trainer,
    *,
    epochs: float,
    share: float,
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
            network, batch, params, min(1.0, 10 * progress) if first else 1.0
        ),
        epochs=epochs / copies,
        share=share,
        batch_size=params.batch_size,
        learning_rate=params.learning_rate * (1.0 if first else 0.5),
    )


def editor_loss(network: AnchoredNetwork, batch: list[Pair], params: Params, anneal: float) -> Terms:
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
    terms = weighted_predictor_losses(space, latent, targets, style, params)

    states = space.read(drafts)
    revised = _as_revised(network, space.posterior(states, drafts)[0].detach(), mean.detach(), beliefs)
    own = sent([not e.draft or random.random() < TRUE_LATENT for e in edits], device)
    steering = torch.where(own[:, None], latent, revised + 0.3 * (latent - mean).detach())
    draft = network.draft(drafts, network.editor.from_draft(states), steering)
    terms["reconstruction"] = network.editor.loss(space.embedding, draft, edits) / len(batch)
    terms["kl"] = kl_from_prior(mean, log_variance).mean()
    terms["loss"] = terms["loss"] + terms["reconstruction"] + anneal * params.kl_weight * terms["kl"]
    return terms


def _as_revised(network: AnchoredNetwork, start: Tensor, goal: Tensor, beliefs: list[Tensor]) -> Tensor:
    """Where revision would take the draft's z: toward the goal, but along the gradients only."""
    for predictor, belief in zip(network.space.attributes, beliefs, strict=False):
        point = start.requires_grad_().clone()  # not a leaf, which the operation counter cannot follow
        odds = log_odds(predictor(point), belief.argmax(dim=1))
        direction = nn.functional.normalize(torch.autograd.grad(odds.sum(), point)[0], dim=1)
        start = (start + direction * ((goal - start) * direction).sum(dim=1, keepdim=True)).detach()
    return start
