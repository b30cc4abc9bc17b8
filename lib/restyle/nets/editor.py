"""The anchored decoder: it walks along a draft, and at each step copies, skips ahead or writes.

Copying is monotonic, so it needs no attention to learn, keeps unknown words, and pays for a
softmax over the vocabulary only where it writes.
"""

from dataclasses import dataclass
from difflib import SequenceMatcher

import torch
from torch import Tensor, nn

from restyle.data.vocabulary import BOS, EOS, FIRST_WORD, PAD, Ids
from restyle.nets.layers import Embedding, pad, present, within
from restyle.nets.search import NEVER, State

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
        self.rnn = nn.GRU(embedding, hidden, batch_first=True)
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
        rows, places, ids = torch.tensor(written, device=device, dtype=torch.long).view(-1, 3).T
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


@dataclass
class EditorStepper:
    """The editor as the search sees it. A choice is a word's id, or `first_action` + an action."""

    editor: Editor
    words: Embedding
    draft: Draft
    keywords: Tensor  # [batch, most + 1], in the order to place them, then padding
    lengths: Tensor  # [batch], -1 where free
    drop_costs: Tensor  # [batch, source], for leaving each word of the draft out
    word_costs: Tensor  # [outputs], for writing each word

    def __post_init__(self) -> None:
        self.first_action = len(self.editor.bias)
        self.ends = present(self.draft.ids).sum(dim=1) - 1
        self.dropped = self.drop_costs.cumsum(dim=1) - self.drop_costs
        self.due = present(self.keywords).sum(dim=1)
        self.fixed = self.lengths >= 0
        self.limits = torch.where(self.fixed, self.lengths, self.ends + self.due + 8 + 8 * (self.ends == 0))
        self.constrained = bool((self.fixed | (self.due > 0)).any())
        self.earliest_limit = int(self.limits.min())
        self.word_costs = self.word_costs.clone()
        self.word_costs[:FIRST_WORD] = -NEVER

    def start(self) -> State:
        zeros = torch.zeros_like(self.ends)
        return {
            "row": torch.arange(len(zeros), device=zeros.device),
            "hidden": torch.zeros_like(self.draft.states[:, 0]),
            "word": zeros + BOS,
            "copied": zeros.bool(),
            "pointer": zeros,
            "placed": zeros,
        }

    def expand(self, state: State, time: int, width: int, room: Tensor) -> tuple[Tensor, Tensor]:
        editor, draft, rows, pointer = self.editor, self.draft, state["row"], state["pointer"]
        ends, keyword = self.ends[rows], self.keywords[rows, state["placed"]]
        left = (self.lengths[rows] - time).clamp(min=-1)
        inputs, hints = editor.prompt(
            self.words, state["word"], state["copied"], keyword, left, ends - pointer
        )
        state["hidden"] = torch.gru_cell(
            inputs + draft.style[rows], state["hidden"], *editor.rnn.parameters()
        )
        hidden = (editor.from_state(state["hidden"]) + draft.states[rows, pointer] + hints).relu()
        logits = editor.action_logits(
            hidden[:, None],
            draft.keys[rows],
            draft.skipped[rows],
            pointer[:, None],
            ends[:, None],
            keyword[:, None],
        )
        actions = logits[:, 0].log_softmax(dim=-1)
        dropped = self.dropped[rows]
        actions[:, COPY:] -= dropped - dropped.gather(1, pointer[:, None])
        if self.constrained or not 0 < time < self.earliest_limit:
            actions.masked_fill_(~self._allowed(state, time, actions.shape[1]), NEVER)

        width = min(width, self.first_action)
        written = actions.new_full((len(rows), width), NEVER)
        ids = torch.zeros_like(written, dtype=torch.long)
        # The vocabulary is scored only where a written word stands a chance of staying in the beam.
        writers = (actions[:, WRITE] > actions.amax(dim=1) - room - 0.5).nonzero()[:, 0]
        if len(writers):
            words = editor.word_logits(self.words, hidden[writers], draft.wanted[rows[writers]])
            best, ids[writers] = (words.log_softmax(dim=-1) - self.word_costs).topk(width)
            written[writers] = best + actions[writers, WRITE, None]
        moves = torch.arange(KEYWORD, actions.shape[1], device=rows.device).expand(len(rows), -1)
        moves = torch.where(moves == COPY + ends[:, None], EOS, moves + self.first_action)
        return torch.cat([written, actions[:, KEYWORD:]], dim=1), torch.cat([ids, moves], dim=1)

    def _allowed(self, state: State, time: int, actions: int) -> Tensor:
        """End only with every keyword placed and at the asked length, and leave room for both."""
        rows = state["row"]
        due, room = self.due[rows] - state["placed"], self.limits[rows] - time
        may_end = (due == 0) & (time > 0) & (~self.fixed[rows] | (room == 0))
        allowed = (room > due)[:, None].repeat(1, actions)
        allowed[:, KEYWORD] = True
        return allowed.scatter_(1, COPY + self.ends[rows, None], may_end[:, None])

    def advance(self, state: State, choices: Tensor) -> None:
        rows, action = state["row"], choices - self.first_action
        copied, placed = action >= COPY, action == KEYWORD
        word = torch.where(placed, self.keywords[rows, state["placed"]], choices)
        state["word"] = torch.where(copied, self.draft.ids[rows, (action - COPY).clamp(min=0)], word)
        state["pointer"] = torch.where(copied, action - COPY + 1, state["pointer"])
        state["copied"], state["placed"] = copied, state["placed"] + placed

    def spell(
        self, choices: list[int], vocabulary: list[str], draft: list[str], keywords: list[str]
    ) -> list[str]:
        waiting, keyword = iter(keywords), self.first_action + KEYWORD
        return [
            vocabulary[choice]
            if choice < keyword
            else next(waiting)
            if choice == keyword
            else draft[choice - keyword - 1]
            for choice in choices
        ]
