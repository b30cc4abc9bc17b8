"""The paper's classifiers: C_s and C_o by invariant risk minimisation (equations 1 to 3), and ERM."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor, nn

from restyle.core.errors import UserError
from restyle.core.layers import by_length, device_of, ended
from restyle.core.trainer import Terms, Trainer
from restyle.data.examples import TrainingSet
from restyle.methods.confounders.guided.config import Shared
from restyle.methods.confounders.screen import groups_of, require_variation
from restyle.nets.classifiers import BagOfWords, TextCNN
from restyle.text.vocabulary import Ids

# An environment: the rows of its label 0 and those of its label 1, which are drawn equally often.
Environment = tuple[list[int], list[int]]
# Of each label of each environment, in a step. With few, the penalty's noise drowns its signal.
ROWS = {"bag": 16384, "cnn": 32}
RATES = {"bag": 5e-2, "cnn": 2e-3}
# Of a bag-of-words C_o. Without it, C_o reads style words too, and its bias can stand in for a mark.
SPARSITY = 3e-2


def style_environments(data: TrainingSet) -> list[Environment]:
    """Equation 2: every dataset of one style with every dataset of the other."""
    require_variation(data)
    groups = groups_of(data)
    first, second = ([rows for (style, _), rows in groups.items() if style == own] for own in (0, 1))
    return list(product(first, second))


def split_by_label(data: TrainingSet, rows: list[int]) -> Environment:
    first, second = ([at for at in rows if data.examples[at].labels[0] == own] for own in (0, 1))
    return first, second


def error_environments(data: TrainingSet, style: nn.Module) -> list[Environment]:
    """Equation 3: the sentences that C_s gets right, and those that it gets wrong."""
    guesses = predict(style, [example.ids for example in data.examples]).tolist()
    right = [guess == example.labels[0] for guess, example in zip(guesses, data.examples, strict=True)]
    found = [
        split_by_label(data, [at for at, its in enumerate(right) if its == own]) for own in (True, False)
    ]
    return [(first, second) for first, second in found if first or second]


def predict(classifier: nn.Module, rows: list[Ids]) -> Tensor:
    return by_length(lambda batch: classifier(ended(batch, device_of(classifier))), rows).argmax(dim=1)


def risk_and_penalty(margins: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """R(Φ), and the squared slope of R(w·Φ) at w = 1.

    The slopes of two half-batches are multiplied: squaring one would count its noise as well.
    """
    slopes = (margins.sigmoid() - labels) * margins
    risk = nn.functional.binary_cross_entropy_with_logits(margins, labels)
    return risk, slopes[0::2].mean() * slopes[1::2].mean()


@dataclass
class ClassifierTrainer:
    data: TrainingSet
    config: Shared
    trainer: Trainer

    def __post_init__(self) -> None:
        if self.data.classes != [2]:
            raise UserError("The guided method takes one attribute with two styles. Use the reviser.")
        device = self.trainer.device
        self._ids = ended([example.ids for example in self.data.examples], device)
        self._labels = torch.tensor(
            [float(example.labels[0]) for example in self.data.examples], device=device
        )

    def erm(self, phase: str = "erm") -> nn.Module:
        return self.fit(phase, [split_by_label(self.data, list(range(len(self.data.examples))))], 0.0)

    def choose(
        self, name: str, environments: list[Environment], merit: Callable[[nn.Module], float] | None
    ) -> tuple[nn.Module, dict[float, nn.Module]]:
        """Try each λ, and keep the one with most `merit`; with no way to measure it, take the largest."""
        penalties = self.config.penalties if merit else [max(self.config.penalties)]
        tried = {penalty: self.fit(f"{name}-{penalty:g}", environments, penalty) for penalty in penalties}
        return max(tried.values(), key=merit or id), tried

    def fit(self, phase: str, environments: list[Environment], penalty_weight: float) -> nn.Module:
        kind, device = self.config.classifier, self.trainer.device
        torch.manual_seed(self.trainer.seed)
        classifier = (BagOfWords if kind == "bag" else TextCNN)(len(self.data.vocabulary), 2)
        pools = [[torch.tensor(rows, device=device) for rows in sides if rows] for sides in environments]
        draws = min(ROWS[kind], 2 + len(self._ids) // 4) * (2 if len(pools) == 1 else 1)

        def loss(_: object, progress: float) -> Terms:
            batches = [
                torch.cat([pool[torch.randint(len(pool), (draws,), device=device)] for pool in sides])
                for sides in pools
            ]
            rows = torch.cat(batches)
            margins = classifier(self._ids[rows]).float().diff(dim=1)[:, 0]
            sizes = [len(batch) for batch in batches]
            each = map(risk_and_penalty, margins.split(sizes), self._labels[rows].split(sizes))
            risk, penalty = (torch.stack(terms).mean() for terms in zip(*each, strict=True))
            if kind == "bag" and phase.startswith("c_o"):
                risk = risk + SPARSITY * sum(part.abs().sum() for part in classifier.parameters())
            weight = penalty_weight * min(1.0, 3 * progress)  # annealed over the first third
            return {"loss": (risk + weight * penalty) / max(1.0, weight), "risk": risk, "penalty": penalty}

        steps = self.config.irm_steps
        self.trainer.fit(phase, classifier, [()], loss, epochs=steps, batch_size=1, learning_rate=RATES[kind])
        return classifier
