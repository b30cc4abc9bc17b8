"""The papers' losses against closed forms."""

import math
import random
from types import SimpleNamespace

import pytest
import torch
from torch import nn

from restyle.core.layers import ended
from restyle.core.trainer import Trainer
from restyle.data.examples import Example, TrainingSet
from restyle.data.known import load_task
from restyle.experiments.parameters import Params
from restyle.methods.confounders.guided import training as guided
from restyle.methods.confounders.guided.network import GuidedNetwork, GuidedSizes, as_condition
from restyle.methods.confounders.irm import ClassifierTrainer
from restyle.methods.material import Material
from restyle.methods.revision.latent import LatentSpace, Sizes, kl_from_prior
from restyle.methods.revision.predictors import log_odds
from restyle.nets.decoder import LanguageModel
from restyle.text.vocabulary import EOS, PAD, Vocabulary

CPU = torch.device("cpu")

SIZES = Sizes(vocabulary=12, outputs=12, embedding=6, hidden=8, latent=4)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_kl_matches_torch_distributions():
    mean, log_variance = torch.randn(2, 3, 4)
    normal = torch.distributions.Normal
    expected = torch.distributions.kl_divergence(normal(mean, (log_variance / 2).exp()), normal(0, 1))
    torch.testing.assert_close(kl_from_prior(mean, log_variance), expected.sum(dim=1))


def test_the_attribute_loss_is_cross_entropy_for_any_number_of_classes():
    logits, labels = torch.randn(5, 4), torch.tensor([0, 1, 2, 3, 1])
    expected = nn.functional.cross_entropy(logits, labels, reduction="none")
    torch.testing.assert_close(nn.functional.softplus(-log_odds(logits, labels)), expected)


def test_the_content_loss_is_equation_8():
    space, latent, words = LatentSpace(SIZES, [2], nn.GRU), torch.randn(1, 4), [5, 7, 7]
    scores = (space.content(latent) @ space.embedding.weight.T + space.content_bias)[0].exp()
    expected = -torch.stack([scores[word] / scores.sum() for word in words]).prod().log()
    torch.testing.assert_close(space.content_loss(latent, torch.tensor([[*words, EOS, PAD]]))[0], expected)


def test_a_cold_gumbel_sample_has_its_own_likelihood_and_stops_at_the_end_token():
    network, source, styles = (
        GuidedNetwork(GuidedSizes(12, 6, 8)),
        ended([[5, 6, 7]] * 40, CPU),
        torch.ones(40).long(),
    )
    network.decoder.bias.data[:EOS] = -1e4
    sample, log_prob = network.sample(source, styles, temperature=1e-5)
    hard = sample.ids[..., 0]
    expected = network.decoder.log_likelihood(hard, as_condition(styles), network.read(source))
    torch.testing.assert_close(log_prob, expected, atol=1e-3, rtol=1e-3)
    rows = [row for row in hard.tolist() if EOS in row]
    assert rows and all(set(row[row.index(EOS) + 1 :]) <= {PAD} for row in rows)


def test_equation_9_asks_c_s_for_the_other_style_and_c_o_for_the_same():
    def always(logits):
        return lambda sample: torch.tensor([logits])

    guides = {"style": always([0.0, 1.0]), "orthogonal": always([0.0, 2.0])}
    loss = guided.transfer_loss(
        GuidedNetwork(GuidedSizes(12, 6, 8)), guides, LanguageModel(12, 6, 8, []), Params()
    )
    terms = loss([Example([5, 6], (0,))], 0.5)
    assert [float(terms[name]) for name in guides] == pytest.approx(
        [math.log1p(math.exp(-1)), math.log1p(math.exp(2))]
    )


def test_the_guided_model_is_steered_by_c_s_and_held_by_c_o(monkeypatch, tmp_path):
    monkeypatch.setattr(
        guided, "train_classifiers", lambda *_: SimpleNamespace(chosen={"c_s": "C_s", "c_o": "C_o"})
    )
    found = guided._guides(Material(load_task("categories", "smoke")), Params(), Trainer(tmp_path))
    assert found == {"style": "C_s", "orthogonal": "C_o"}


def test_irm_leans_less_than_erm_on_a_word_whose_sense_varies_between_environments(tmp_path):
    """Word 5 or 6 tells the label in 80% of every environment; 7 or 8 in 99% of one and 75% of the other."""
    rng = random.Random(0)

    def example(label, agreement):
        return Example(
            [5 + (label == (rng.random() < 0.8)), 7 + (label == (rng.random() < agreement))], (label,)
        )

    examples = [
        example(label, agreement) for agreement in (0.99, 0.75) for label in (0, 1) for _ in range(2000)
    ]
    environments = [(list(range(at, at + 2000)), list(range(at + 2000, at + 4000))) for at in (0, 4000)]
    data = TrainingSet(Vocabulary(list("abcdefghi")), {"style": ["x", "y"]}, examples)
    fitter = ClassifierTrainer(data, Params(classifier="bag", irm_steps=300), Trainer(tmp_path))

    def leaning(penalty):
        weights = fitter.fit(f"c_s-{penalty}", environments, penalty).embedding.weight.diff(dim=1)[:, 0]
        return float((weights[8] - weights[7]) / (weights[6] - weights[5]))

    assert leaning(1000) < 0.5 < 1 < leaning(0)
