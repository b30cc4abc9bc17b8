"""The transfer phase's losses: equations 5 to 9, and those of He et al. (2020)."""

from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor, nn

from restyle.core.layers import Soft, Tokens, device_of, ended, present, sent
from restyle.core.trainer import Terms
from restyle.data.examples import Example
from restyle.methods.confounders.guided.config import Config
from restyle.methods.confounders.guided.network import GuidedNetwork
from restyle.nets.decoder import LanguageModel
from restyle.text.vocabulary import EOS

HE_KL_WEIGHT = 0.1
Loss = Callable[[list[Example], float], Terms]


def tensors_of(batch: Sequence[Example], network: GuidedNetwork) -> tuple[Tensor, Tensor]:
    ids = ended([example.ids for example in batch], device_of(network))
    return ids, sent([example.labels[0] for example in batch], ids.device)


def temperature_at(progress: float) -> float:
    """From 1 to 0.1 over the first two thirds, as the paper's 20,000 of 30,000 steps."""
    return max(0.1, 1 - 1.35 * progress)


def classifier_losses(guides: Mapping[str, nn.Module], rewrite: Tokens, styles: Tensor) -> Terms:  # [batch]
    """Equations 5 and 6: "style" should see the other group, and "orthogonal", if there, the source's."""
    return {
        role: nn.functional.cross_entropy(guides[role](rewrite), wanted, reduction="none")
        for role, wanted in (("style", 1 - styles), ("orthogonal", styles))
        if role in guides
    }


def divergence(log_probs: Tensor, language: LanguageModel, sample: Tensor) -> Tensor:  # [batch]
    """Equation 7 for each word. The sum over the vocabulary is exact, and only the words before are drawn."""
    with torch.no_grad():
        prior = language.decoder(sample, log_probs.new_ones(len(sample), 1)).float().log_softmax(dim=-1)
    each, real = (log_probs.exp() * (log_probs - prior)).sum(dim=-1), present(sample)
    return (each * real).sum(dim=1) / real.sum(dim=1)


def _without_shortcuts(sample: Soft) -> Soft:
    """A classifier's gradient would ask for its favourite word again, and in place of the end. It may not."""
    drawn = sample.ids[..., :1]
    again = (sample.ids[..., None] == drawn.mT[:, None]).any(dim=-1) & (sample.ids != drawn)
    return Soft(sample.ids, torch.where(again | (drawn == EOS), sample.weights.detach(), sample.weights))


def transfer_loss(
    network: GuidedNetwork, guides: Mapping[str, nn.Module], language: LanguageModel, config: Config
) -> Loss:
    """Equation 9."""

    def loss(batch: list[Example], progress: float) -> Terms:
        ids, styles = tensors_of(batch, network)
        sample, log_probs = network.sample(ids, 1 - styles, temperature_at(progress))
        each = classifier_losses(guides, _without_shortcuts(sample), styles) | {
            "language": divergence(log_probs, language, sample.ids[..., 0]),
            "back_translation": network.surprise(ids, sample, styles),
        }
        terms = {name: term.mean() for name, term in each.items()}
        weighted = [getattr(config, f"{name}_weight") * term for name, term in terms.items()]
        return terms | {"loss": torch.stack(weighted).sum()}

    return loss


def latent_sequence_loss(network: GuidedNetwork, languages: list[LanguageModel]) -> Loss:
    """He et al. (2020): back-translation, a KL term toward the target style's language model,
    and a reconstruction loss that fades out. No classifier."""

    def loss(batch: list[Example], progress: float) -> Terms:
        ids, styles = tensors_of(batch, network)
        sample, log_probs = network.sample(ids, 1 - styles, temperature_at(progress))
        words = sample.ids[..., 0]  # hard, so that no gradient passes through back-translation
        toward = [divergence(log_probs, language, words) for language in languages]
        terms = {
            "kl": torch.where(styles == 0, toward[1], toward[0]).mean(),
            "back_translation": network.surprise(ids, words, styles).mean(),
            "reconstruction": network.surprise(ids, ids, styles).mean(),
        }
        fading = max(0.0, 1 - 3 * progress)
        return terms | {
            "loss": terms["back_translation"] + HE_KL_WEIGHT * terms["kl"] + fading * terms["reconstruction"]
        }

    return loss
