"""C_s, C_o and the ERM classifier of a corpus, with λ chosen on dev."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
from torch import nn

from restyle.core.trainer import Trainer
from restyle.data.confounded import in_second_group
from restyle.data.examples import TrainingSet
from restyle.methods.confounders.guided.config import Config, Shared
from restyle.methods.confounders.irm import ClassifierTrainer, error_environments, predict, style_environments
from restyle.methods.confounders.oracle import oracle
from restyle.methods.material import Material
from restyle.text.tokens import tokenise
from restyle.text.vocabulary import Vocabulary


@dataclass
class Classifiers:
    vocabulary: Vocabulary
    chosen: dict[str, nn.Module]  # "c_s", "c_o" and "erm"
    tried: dict[str, dict[float, nn.Module]]  # for "c_s" and "c_o", one for each λ


def accuracy_on(rows: pd.DataFrame, vocabulary: Vocabulary, role: str) -> Callable[[nn.Module], float]:
    """C_o should tell the confounder's group, and the others the sentiment. Each label counts half."""
    ids = [vocabulary.encode(tokenise(text)) for text in rows.text]
    truth = in_second_group(rows) if role == "c_o" else rows.sentiment == "positive"

    def accuracy(classifier: nn.Module) -> float:
        right = truth == predict(classifier, ids).bool().tolist()
        return 100 * float(right.groupby(truth).mean().mean())

    return accuracy


def train_classifiers(
    data: TrainingSet,
    config: Shared,
    trainer: Trainer,
    reversed_dev: pd.DataFrame | None,
    style: nn.Module | None = None,  # an oracle, in place of C_s
) -> Classifiers:
    """λ is the one most accurate on dev with the coupling reversed, where there is such a set.

    Dev with the training coupling would choose whichever λ leans most on the confounder.
    """

    def merit(role: str) -> Callable[[nn.Module], float] | None:
        return None if reversed_dev is None else accuracy_on(reversed_dev, data.vocabulary, role)

    fitter = ClassifierTrainer(data, config, trainer)
    phase = "c_o" if style is None else "c_o-after-oracle"
    style, styles = (style, {}) if style else fitter.choose("c_s", style_environments(data), merit("c_s"))
    orthogonal, orthogonals = fitter.choose(phase, error_environments(data, style), merit("c_o"))
    chosen = {"c_s": style, "c_o": orthogonal, "erm": fitter.erm()}
    return Classifiers(data.vocabulary, chosen, {"c_s": styles, "c_o": orthogonals})


def guiding_classifiers(material: Material, config: Config, trainer: Trainer) -> dict[str, nn.Module]:
    """C_s and C_o, of which `config.oracle` replaces the first or both."""
    data, roles = material.examples(config), {"none": [], "style": ["c_s"], "both": ["c_s", "c_o"]}
    given = {role: oracle(role, material.complete(), data, config, trainer) for role in roles[config.oracle]}
    if "c_o" in given:
        return given
    chosen = train_classifiers(data, config, trainer, material.reversed_dev(), given.get("c_s")).chosen
    return {role: chosen[role] for role in ("c_s", "c_o")}
