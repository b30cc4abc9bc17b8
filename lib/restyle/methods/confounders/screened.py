"""The screen's own pair of classifiers: one reads the words that it passes, one those it marks."""

import torch
from torch import Tensor, nn

from restyle.core.trainer import Trainer
from restyle.data.examples import TrainingSet
from restyle.methods.confounders.screen import require_variation, screen
from restyle.nets.classifiers import BiLSTM, Blinded, Restricted
from restyle.nets.fitting import fit_bag, fit_classifier


def confounding_words(data: TrainingSet, threshold: float) -> Tensor:  # [vocab], true or false
    require_variation(data)
    return torch.from_numpy(screen(data).confounders(threshold))


def screened_classifiers(data: TrainingSet, threshold: float, trainer: Trainer) -> dict[str, nn.Module]:
    marked = confounding_words(data, threshold)
    torch.manual_seed(trainer.seed)
    style = Blinded(marked, BiLSTM(len(marked), data.classes[0], 48))
    orthogonal = Restricted(marked, data.classes[0])
    epochs = max(2.0, 10_000 / len(data.examples))
    fit_classifier(trainer, f"blinded-c_s-{threshold:g}", style, data, epochs=epochs)
    fit_bag(trainer, f"restricted-c_o-{threshold:g}", orthogonal, data)
    return {"c_s": style, "c_o": orthogonal}
