"""The papers' losses against closed forms."""

import math
import random

import pytest
import torch
from torch import nn

from restyle.core.layers import Soft, ended, present
from restyle.core.trainer import Trainer
from restyle.data.examples import Example, TrainingSet
from restyle.data.known import load_task
from restyle.experiments.parameters import Params
from restyle.methods.confounders.guided import losses
from restyle.methods.confounders.guided import training as guided
from restyle.methods.confounders.guided.network import GuidedNetwork, GuidedSizes, as_condition
from restyle.methods.confounders.irm import ClassifierTrainer
from restyle.methods.material import Material
from restyle.methods.revision.latent import LatentSpace, Sizes, kl_from_prior
from restyle.methods.revision.predictors import log_odds
from restyle.nets.decoder import LanguageModel
from restyle.text.vocabulary import BOS, EOS, PAD, Vocabulary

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


def test_a_sample_has_its_own_likelihood_and_is_no_longer_than_its_source():
    network, styles = GuidedNetwork(GuidedSizes(12, 6, 8)), torch.ones(40).long()
    source = ended([[5, 6, 7], [8]] * 20, CPU)
    sample, log_probs = network.sample(source, styles, temperature=0.5)
    hard = sample.ids[..., 0]
    expected = network.decoder.log_likelihood(hard, as_condition(styles), network.read(source))
    torch.testing.assert_close(
        (log_probs.gather(2, hard[..., None])[..., 0] * present(hard)).sum(1), expected
    )
    assert (sample.weights[..., 0] - 1).abs().max() < 1e-6  # the critics see the drawn word alone
    assert (present(hard).sum(dim=1) <= present(source).sum(dim=1)).all()
    assert all(set(row[row.index(EOS) + 1 :]) <= {PAD} for row in hard.tolist())


def test_first_words_are_drawn_as_often_as_the_model_says():
    network = GuidedNetwork(GuidedSizes(12, 6, 8))
    network.decoder.bias.data = torch.randn(12).index_fill(0, torch.tensor([PAD, BOS]), -1e4)
    sample, log_probs = network.sample(ended([[5, 6]] * 4000, CPU), torch.ones(4000).long(), temperature=1)
    shares = sample.ids[:, 0, 0].bincount(minlength=12) / 4000
    torch.testing.assert_close(shares, log_probs[0, 0].exp(), atol=0.03, rtol=0)


def test_equation_7_matches_torch_distributions():
    language, sample = LanguageModel(12, 6, 8, []).eval(), ended([[5, 6, 7], [8]], CPU)
    log_probs = torch.randn(2, 4, 12).log_softmax(dim=-1)
    each = torch.distributions.kl_divergence(
        torch.distributions.Categorical(logits=log_probs),
        torch.distributions.Categorical(logits=language.decoder(sample, torch.ones(2, 1))),
    )
    expected = torch.stack([each[0].mean(), each[1, :2].mean()])
    torch.testing.assert_close(losses.divergence(log_probs, language, sample), expected)


def test_no_classifier_can_ask_for_a_word_twice_or_in_place_of_the_end():
    ids, weights = torch.tensor([[[5, 6], [6, 7], [EOS, 7]]]), torch.ones(1, 3, 2, requires_grad=True)
    losses._without_shortcuts(Soft(ids, weights)).weights.sum().backward()
    assert weights.grad.tolist() == [[[1, 0], [1, 1], [0, 0]]]


def test_equation_9_asks_c_s_for_the_other_style_and_c_o_for_the_same():
    def always(logits):
        return lambda sample: torch.tensor([logits])

    guides = {"style": always([0.0, 1.0]), "orthogonal": always([0.0, 2.0])}
    loss = losses.transfer_loss(
        GuidedNetwork(GuidedSizes(12, 6, 8)), guides, LanguageModel(12, 6, 8, []), Params()
    )
    terms = loss([Example([5, 6], (0,))], 0.5)
    assert [float(terms[name]) for name in guides] == pytest.approx(
        [math.log1p(math.exp(-1)), math.log1p(math.exp(2))]
    )


def test_the_guided_model_is_steered_by_c_s_and_held_by_c_o(monkeypatch, tmp_path):
    monkeypatch.setattr(guided, "guiding_classifiers", lambda *_: {"c_s": "C_s", "c_o": "C_o"})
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
