"""Tiny seeded networks against brute force, calculus, or a second route to the answer."""

import itertools
import random

import pytest
import torch
from torch import nn

from restyle.data.vocabulary import EOS, FIRST_WORD, PAD
from restyle.guided.network import GuidedNetwork, GuidedSizes, as_condition
from restyle.nets.classifiers import BagOfWords, BiLSTM, TextCNN
from restyle.nets.decoder import Decoder, DecoderStepper
from restyle.nets.editor import COPY, KEYWORD, WRITE, Edit, script
from restyle.nets.editor_search import EditorStepper
from restyle.nets.gru import GRU
from restyle.nets.layers import BiRNN, Soft, ended, swap_words
from restyle.nets.search import beam_search
from restyle.reviser.anchored_network import AnchoredNetwork
from restyle.reviser.latent import LatentSpace, Sizes, kl_from_prior, log_odds
from restyle.reviser.revision import revision_step

CPU = torch.device("cpu")
SIZES = Sizes(vocabulary=12, outputs=12, embedding=6, hidden=8, latent=4)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_revision_step_matches_the_gradient_from_calculus():
    latent, goal = torch.randn(2, 3, 4)

    def loss(z):
        return 0.5 * (z - goal).square().sum(dim=1)

    torch.testing.assert_close(revision_step(latent, loss, 0.1), latent - 0.1 * (latent - goal))
    direction = (goal - latent) / (goal - latent).norm(dim=1, keepdim=True)
    torch.testing.assert_close(revision_step(latent, loss, 0.1, unit=True), latent + 0.1 * direction)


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


def test_the_reader_matches_a_packed_bidirectional_lstm():
    reader, oracle = BiRNN(nn.LSTM, 3, 8), nn.LSTM(3, 4, batch_first=True, bidirectional=True)
    backward = {f"{name}_reverse": value for name, value in reader.leftward.state_dict().items()}
    oracle.load_state_dict(reader.rightward.state_dict() | backward)
    vectors, lengths = torch.randn(2, 5, 3), torch.tensor([5, 2])
    packed = nn.utils.rnn.pack_padded_sequence(vectors, lengths, batch_first=True)
    expected, _ = nn.utils.rnn.pad_packed_sequence(oracle(packed)[0], batch_first=True)
    mask = torch.arange(5) < lengths[:, None]
    torch.testing.assert_close(reader(vectors, mask)[mask], expected[mask])


@pytest.mark.parametrize("steps", [1, 5])
def test_our_gru_has_the_states_and_gradients_of_torchs(steps):
    ours, oracle = GRU(3, 4, batch_first=True), nn.GRU(3, 4, batch_first=True)
    oracle.load_state_dict(ours.state_dict())
    vectors, pull = torch.randn(2, steps, 3, requires_grad=True), torch.randn(2, steps, 4)

    def run(network):
        states, last = network(vectors)
        return states, last, torch.autograd.grad((states * pull).sum(), [vectors, *network.parameters()])

    torch.testing.assert_close(run(ours), run(oracle))


def test_swapped_words_come_from_the_same_place_and_lengths_stay():
    ids = ended([[10 * row + at for at in range(row)] for row in range(1, 9)], CPU)
    noisy = swap_words(ids, 0.5)
    words = ids > EOS
    assert (noisy != ids).any() and (noisy[~words] == ids[~words]).all()
    assert (noisy[words] % 10 == ids[words] % 10).all() and (swap_words(ids, 0) == ids).all()


@pytest.mark.parametrize("kind", [BagOfWords, BiLSTM, TextCNN])
def test_classifiers_ignore_padding_and_read_soft_tokens_alike(kind):
    classifier = kind(12, 3).eval()
    nn.init.normal_(classifier.embedding.weight)
    alone, padded = ended([[5, 6]], CPU), ended([[5, 6], [7] * 9], CPU)
    torch.testing.assert_close(classifier(padded)[:1], classifier(alone))
    soft = Soft(padded[..., None].repeat(1, 1, 2), torch.full((*padded.shape, 2), 0.5))
    torch.testing.assert_close(classifier(soft), classifier(padded))


def test_a_wide_beam_finds_what_brute_force_finds():
    decoder, condition = Decoder(8, 6, 8, 4), torch.randn(1, 4)
    every = [list(s) for size in (1, 2, 3) for s in itertools.product(range(FIRST_WORD, 8), repeat=size)]
    scores = decoder.log_likelihood(ended(every, CPU), condition.expand(len(every), -1))
    stepper, none = DecoderStepper(decoder), torch.zeros(1, dtype=torch.long)
    (found,) = beam_search(stepper, stepper.start(condition, none.repeat(1, 2), none, none + 3), beam=40)
    assert [ids for ids, _ in found] == [every[at] for at in scores.argsort(descending=True)]
    torch.testing.assert_close(
        torch.tensor([score for _, score in found]), scores.sort(descending=True).values
    )


def test_a_script_rebuilds_its_target():
    rng = random.Random(0)
    for _ in range(300):
        draft, target = (rng.choices(range(5, 10), k=rng.randint(low, 8)) for low in (0, 1))
        edit = Edit(draft, target, rng.randrange(-1, len(target)))
        actions = script(edit)
        copies = [action - COPY for action in actions if action >= COPY]
        assert copies == sorted(set(copies)) and copies[-1] == len(draft)
        assert all(
            a in (WRITE, KEYWORD) or draft[a - COPY] == word for a, word in zip(actions, target, strict=False)
        )


def editor_stepper(network, draft, keywords=(), length=-1):
    ids = ended([draft], CPU)
    view = network.draft(ids, network.editor.from_draft(network.space.read(ids)), torch.ones(1, 4))
    wanted, free = torch.tensor([[*keywords, PAD]]), torch.zeros(ids.shape)
    return EditorStepper(
        network.editor, network.space.embedding, view, wanted, torch.tensor([length]), free, torch.zeros(12)
    )


@torch.no_grad()
@pytest.mark.parametrize(
    "edit", [Edit([5, 6, 7], [5, 9, 7]), Edit([5, 6, 7], [6, 8, 9, 7], 1, True), Edit([], [8])]
)
def test_the_editor_scores_an_edit_alike_in_training_and_in_search(edit):
    network = AnchoredNetwork(SIZES, [2])
    keywords = [edit.target[edit.keyword_at]] if edit.keyword_at >= 0 else []
    stepper = editor_stepper(network, edit.draft, keywords, len(edit.target) if edit.tell_length else -1)
    choices = [
        word if action == WRITE else 12 + action
        for action, word in zip(script(edit), edit.target, strict=False)
    ]
    state, total = stepper.start(), 0.0
    for time, choice in enumerate([*choices, EOS]):
        log_probs, options = stepper.expand(state, time, 12, torch.tensor([1e9]))
        total += log_probs[options == choice].max()
        stepper.advance(state, torch.tensor([choice]))
    torch.testing.assert_close(-total, network.editor.loss(network.space.embedding, stepper.draft, [edit]))


@torch.no_grad()
def test_even_an_untrained_editor_meets_length_and_keywords():
    network, rng = AnchoredNetwork(SIZES, [2]), random.Random(0)
    for _ in range(30):
        draft, keywords = rng.choices(range(5, 12), k=rng.randint(1, 6)), ["x", "y"][: rng.randint(0, 2)]
        length = rng.randint(2, 9)
        stepper = editor_stepper(network, draft, [5] * len(keywords), length)
        (found,) = beam_search(stepper, stepper.start(), beam=3, margin=7)
        assert found
        for choices, _ in found:
            words = stepper.spell(choices, list("abcdefghijkl"), list(map(str, draft)), keywords)
            assert len(words) == length and set(keywords) <= set(words)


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
