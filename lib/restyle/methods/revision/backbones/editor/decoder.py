"""The anchored decoder: it walks along a draft, and at each step copies, skips ahead or writes.

Copying is monotonic, so it needs no attention to learn, keeps unknown words, and pays for a
softmax over the vocabulary only where it writes.
"""

from dataclasses import dataclass
from difflib import SequenceMatcher

import torch
from torch import Tensor, nn

from restyle.core.layers import Embedding, pad, present, sent, within
from restyle.core.search import NEVER
from restyle.nets.gru import GRU
from restyle.text.vocabulary import BOS, PAD, Ids

WRITE, KEYWORD, COPY = 0, 1, 2  # an action; COPY + j copies word j of the draft
FARTHEST_SKIP = 7  # longer skips share a score
COUNTDOWN, SLACK = 24, 12  # how far the decoder can count
KEY_WIDTH = 32


@dataclass(frozen=True)
class Edit:
    """A training pair: make `target` from `draft`."""

    draft: Ids
    target: Ids
    keyword_at: int = -1  # the place in `target` of a word that is asked for
    tell_length: bool = False


@dataclass
class Draft:
    """A draft as seen from one latent point."""

    ids: Tensor  # [batch, source], closed by the end token
    states: Tensor  # [batch, source, hidden]
    keys: Tensor  # [batch, source, key]
    skipped: Tensor  # [batch, source]: the summed score for dropping every word before each place
    style: Tensor  # [batch, embedding], the latent's part of each input
    wanted: Tensor  # [batch, embedding], the content predictor's word query


def script(edit: Edit) -> list[int]:
    """The action behind each word of the target, and the closing copy of the end token."""
    actions = [WRITE] * len(edit.target) + [COPY + len(edit.draft)]
    free = [-1 if at == edit.keyword_at else word for at, word in enumerate(edit.target)]
    for source, target, size in SequenceMatcher(None, edit.draft, free, False).get_matching_blocks():
        actions[target : target + size] = range(COPY + source, COPY + source + size)
    if edit.keyword_at >= 0:
        actions[edit.keyword_at] = KEYWORD
    return actions


class Editor(nn.Module):
    def __init__(self, outputs: int, embedding: int, hidden: int, latent: int) -> None:
        super().__init__()
        self.from_draft = nn.Linear(hidden, hidden)
        self.from_latent = nn.Linear(latent, hidden + embedding)
        self.from_wanted = nn.Linear(1, hidden, bias=False)
        self.keys = nn.Linear(hidden, KEY_WIDTH + 1)
        self.from_keyword = nn.Linear(embedding, embedding, bias=False)
        self.copied = Embedding(2, embedding, scale=0.1)
        self.countdown = Embedding(COUNTDOWN + 2, embedding + hidden, scale=0.1)
        self.slack = Embedding(2 * SLACK + 2, embedding + hidden, scale=0.1)
        self.rnn = GRU(embedding, hidden, batch_first=True)
        self.from_state = nn.Linear(hidden, hidden)
        self.moves = nn.Linear(hidden, COPY + FARTHEST_SKIP + 1 + KEY_WIDTH)
        self.query = nn.Linear(hidden, embedding)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def view(self, words: Embedding, ids: Tensor, states: Tensor, latent: Tensor, wanted: Tensor) -> Draft:
        """`states` is `from_draft` of the reader's states, which does not depend on the latent."""
        steer, style = self.from_latent(latent).split([states.shape[-1], wanted.shape[-1]], dim=-1)
        liked = words(ids) @ wanted[..., None] / 8
        states = states + steer[:, None] + self.from_wanted(liked)
        keys, drop = self.keys(states.relu()).split([KEY_WIDTH, 1], dim=-1)
        return Draft(ids, states, keys, drop[..., 0].cumsum(dim=1) - drop[..., 0], style, wanted)

    def loss(self, words: Embedding, draft: Draft, edits: list[Edit]) -> Tensor:
        """-log p(target | draft, z), summed over the batch."""
        device = draft.ids.device
        scripts = [script(edit) for edit in edits]
        actions = pad(scripts, device, value=-100)
        previous = pad([[BOS, *edit.target] for edit in edits], device)
        after = nn.functional.pad((actions - COPY + 1).clamp(min=0), (1, -1))
        ends = present(draft.ids).sum(dim=1, keepdim=True) - 1
        pointer = after.cummax(dim=1).values.minimum(ends)
        left = pad([range(len(e.target), -1, -1) if e.tell_length else [] for e in edits], device, -1)
        left = nn.functional.pad(left, (0, actions.shape[1] - left.shape[1]), value=-1)
        keyword = pad([[e.target[e.keyword_at]] * (e.keyword_at + 1) for e in edits], device)
        keyword = nn.functional.pad(keyword, (0, actions.shape[1] - keyword.shape[1]))

        inputs, hints = self.prompt(words, previous, after > 0, keyword, left, ends - pointer)
        outputs, _ = self.rnn(inputs + draft.style[:, None])
        here = draft.states.gather(1, pointer[..., None].expand(-1, -1, outputs.shape[-1]))
        hidden = (self.from_state(outputs) + here + hints).relu()
        logits = self.action_logits(hidden, draft.keys, draft.skipped, pointer, ends, keyword)
        moves = nn.functional.cross_entropy(logits.flatten(0, 1), actions.flatten(), reduction="sum")

        # Listed from the scripts, so that a GPU is never asked which places write.
        written = [
            (row, at, edit.target[at])
            for row, (edit, steps) in enumerate(zip(edits, scripts, strict=True))
            for at, action in enumerate(steps)
            if action == WRITE
        ]
        rows, places, ids = sent(written, device, torch.long).view(-1, 3).T
        logits = self.word_logits(words, hidden[rows, places], draft.wanted[rows])
        return moves + nn.functional.cross_entropy(logits, within(ids, len(self.bias)), reduction="sum")

    def prompt(
        self,
        words: Embedding,
        previous: Tensor,
        copied: Tensor,
        keyword: Tensor,
        left: Tensor,
        unread: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """The recurrent input and the hints on length. `left` is -1 where the length is free."""
        slack = ((left - unread).clamp(-SLACK, SLACK) + SLACK + 1) * (left >= 0)
        counts = self.countdown(left.clamp(-1, COUNTDOWN) + 1) + self.slack(slack)
        width = words.weight.shape[1]
        inputs = words(previous) + self.copied(copied.long()) + self.from_keyword(words(keyword))
        return inputs + counts[..., :width], counts[..., width:]

    def action_logits(
        self, hidden: Tensor, keys: Tensor, skipped: Tensor, pointer: Tensor, ends: Tensor, keyword: Tensor
    ) -> Tensor:  # [batch, time, COPY + source]
        write, place, jumps, query = self.moves(hidden).split([1, 1, FARTHEST_SKIP + 1, KEY_WIDTH], -1)
        source = torch.arange(keys.shape[1], device=keys.device)
        skip = source - pointer[..., None]
        copy = query @ keys.transpose(1, 2) / KEY_WIDTH**0.5 + jumps.gather(2, skip.clamp(0, FARTHEST_SKIP))
        copy = copy + skipped[:, None] - skipped.gather(1, pointer)[..., None]
        copy = copy.masked_fill((skip < 0) | (source > ends[..., None]), NEVER)
        return torch.cat([write, place.masked_fill(keyword[..., None] == PAD, NEVER), copy], dim=-1)

    def word_logits(self, words: Embedding, hidden: Tensor, wanted: Tensor) -> Tensor:
        return words.logits(self.query(hidden) + wanted / 2, self.bias)
