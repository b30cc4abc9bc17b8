"""The papers' losses against closed forms."""

import pytest
import torch
from torch import nn

from restyle.core.layers import ended
from restyle.methods.confounders.guided.network import GuidedNetwork, GuidedSizes, as_condition
from restyle.methods.revision.latent import LatentSpace, Sizes, kl_from_prior
from restyle.methods.revision.predictors import log_odds
from restyle.text.vocabulary import EOS, PAD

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
