"""The screen's own pair of classifiers: bags of the words that it passes, and of those it marks."""

import torch
from torch import Tensor, nn

from restyle.confounders.screen import require_variation, screen
from restyle.data.examples import TrainingSet
from restyle.nets.classifiers import Restricted
from restyle.nets.fitting import fit_bag
from restyle.training import Trainer


def confounding_words(data: TrainingSet, threshold: float) -> Tensor:  # [vocab], true or false
    require_variation(data)
    return torch.from_numpy(screen(data).confounders(threshold))


def screened_classifiers(data: TrainingSet, threshold: float, trainer: Trainer) -> dict[str, nn.Module]:
    marked = confounding_words(data, threshold)
    pair = {"c_s": Restricted(~marked, data.classes[0]), "c_o": Restricted(marked, data.classes[0])}
    for role, classifier in pair.items():
        fit_bag(trainer, f"screened-{role}-{threshold:g}", classifier, data)
    return dict(pair)
