"""Tiny seeded networks against brute force, or a second route to the answer."""

import itertools

import pytest
import torch
from torch import nn

from restyle.core.layers import BiRNN, Soft, ended, swap_words
from restyle.core.search import beam_search
from restyle.nets.classifiers import BagOfWords, BiLSTM, TextCNN
from restyle.nets.decoder import Decoder, DecoderStepper
from restyle.nets.gru import GRU
from restyle.text.vocabulary import EOS, FIRST_WORD

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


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
