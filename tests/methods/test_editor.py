"""The editor, by two routes to the same score."""

import random

import pytest
import torch

from restyle.core.layers import ended
from restyle.core.search import beam_search
from restyle.methods.revision.backbones.editor.decoder import COPY, KEYWORD, WRITE, Edit, script
from restyle.methods.revision.backbones.editor.network import AnchoredNetwork
from restyle.methods.revision.backbones.editor.stepper import EditorStepper
from restyle.methods.revision.latent import Sizes
from restyle.text.vocabulary import EOS, PAD

CPU = torch.device("cpu")

SIZES = Sizes(vocabulary=12, outputs=12, embedding=6, hidden=8, latent=4)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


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
