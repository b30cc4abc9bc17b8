"""The editor as the beam search sees it. `Editor.loss` is the plain form of the same scores."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from restyle.core.layers import Embedding, present
from restyle.core.search import NEVER, State
from restyle.methods.revision.backbones.editor.decoder import (
    COPY,
    FARTHEST_SKIP,
    KEY_WIDTH,
    KEYWORD,
    WRITE,
    Draft,
    Editor,
)
from restyle.text.vocabulary import BOS, EOS, FIRST_WORD, PAD


@dataclass
class EditorStepper:
    """A choice is a word's id, or `first_action` + an action.

    A step is many small operations, so all that depends only on the place in a draft is tabled first.
    """

    editor: Editor
    words: Embedding
    draft: Draft
    keywords: Tensor  # [batch, most + 1], in the order to place them, then padding
    lengths: Tensor  # [batch], -1 where free
    drop_costs: Tensor  # [batch, source], for leaving each word of the draft out
    word_costs: Tensor  # [outputs] or [batch, outputs], for writing each word

    def __post_init__(self) -> None:
        self.first_action, self.places = len(self.editor.bias), self.draft.ids.shape[1]
        self.ends = present(self.draft.ids).sum(dim=1) - 1
        self.due = present(self.keywords).sum(dim=1)
        self.fixed = self.lengths >= 0
        self.limits = torch.where(self.fixed, self.lengths, self.ends + self.due + 8 + 8 * (self.ends == 0))
        self.constrained = bool((self.fixed | (self.due > 0)).any())
        self.earliest_limit = int(self.limits.min())
        self.word_costs = self.word_costs.expand(len(self.ends), -1).clone()
        self.word_costs[:, :FIRST_WORD] = -NEVER
        self._weights = list(self.editor.rnn.parameters())
        self._table_moves()
        self._table_free_prompt()

    def _table_moves(self) -> None:
        """For each (row, pointer): the editor's score for skipping to each place, and our price for it."""
        source = torch.arange(self.places, device=self.ends.device)
        skip, skipped = source - source[:, None], self.draft.skipped
        unreachable = (skip < 0) | (source > self.ends[:, None, None])
        dropped = self.drop_costs.cumsum(dim=1) - self.drop_costs
        self._jumps = skip.clamp(0, FARTHEST_SKIP)
        self._skips = (skipped[:, None] - skipped[..., None]).masked_fill_(unreachable, NEVER).flatten(0, 1)
        self._prices = nn.functional.pad(dropped[:, None] - dropped[..., None], (COPY, 0)).flatten(0, 1)
        moves = torch.arange(KEYWORD, COPY + self.places, device=source.device)
        self._moves = torch.where(moves == COPY + self.ends[:, None], EOS, moves + self.first_action)

    def _table_free_prompt(self) -> None:
        """With no keyword or length, the prompt varies only by the last word and whether it was copied."""
        nothing = self.ends.new_full((2,), PAD)
        copied = torch.arange(2, device=nothing.device)
        inputs, hints = self.editor.prompt(self.words, nothing, copied, nothing, nothing - 1, nothing)
        self._free_inputs = (self.draft.style[:, None] + inputs - self.words(nothing)).flatten(0, 1)
        self._states = (self.draft.states + (0 if self.constrained else hints[0])).flatten(0, 1)

    def start(self) -> State:
        zeros = torch.zeros_like(self.ends)
        return {
            "row": torch.arange(len(zeros), device=zeros.device),
            "hidden": torch.zeros_like(self.draft.states[:, 0]),
            "pointer": zeros,
            "placed": zeros,
            "word": zeros + BOS,
            "copied": zeros.bool(),
        }

    def expand(self, state: State, time: int, width: int, room: Tensor) -> tuple[Tensor, Tensor]:
        editor, rows, pointer = self.editor, state["row"], state["pointer"]
        place = pointer.add(rows, alpha=self.places)
        here = self._states.index_select(0, place)
        if self.constrained:
            keyword, left = self.keywords[rows, state["placed"]], (self.lengths[rows] - time).clamp(min=-1)
            inputs, hints = editor.prompt(
                self.words, state["word"], state["copied"], keyword, left, self.ends[rows] - pointer
            )
            inputs, here = inputs + self.draft.style[rows], here + hints
        else:
            inputs = self._free_inputs.index_select(0, state["copied"] + 2 * rows)
            inputs += self.words.weight.index_select(0, state["word"])
        state["hidden"] = torch.gru_cell(inputs, state["hidden"], *self._weights)
        hidden = here.add_(editor.from_state(state["hidden"])).relu_()

        first, jumps, query = editor.moves(hidden).split([COPY, FARTHEST_SKIP + 1, KEY_WIDTH], dim=1)
        if self.constrained:
            first[:, KEYWORD].masked_fill_(keyword == PAD, NEVER)
        else:
            first[:, KEYWORD] = NEVER
        copy = self._skips.index_select(0, place).add_(jumps.gather(1, self._jumps.index_select(0, pointer)))
        copy.add_(self.draft.keys.index_select(0, rows).mul_(query[:, None]).sum(2), alpha=KEY_WIDTH**-0.5)
        actions = torch.cat([first, copy], dim=1).log_softmax(dim=1).sub_(self._prices.index_select(0, place))
        if self.constrained or not 0 < time < self.earliest_limit:
            actions.masked_fill_(~self._allowed(state, time, actions.shape[1]), NEVER)

        written, ids = self._write(hidden, rows, actions, min(width, self.first_action), room)
        moves = self._moves.index_select(0, rows)
        return torch.cat([written, actions[:, KEYWORD:]], dim=1), torch.cat([ids, moves], dim=1)

    def _write(
        self, hidden: Tensor, rows: Tensor, actions: Tensor, width: int, room: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The best words, scored only where a written word stands a chance of staying in the beam."""
        written, ids = actions.new_full((len(rows), width), NEVER), rows.new_zeros(len(rows), width)
        writing = actions[:, WRITE]
        writers = (writing + room + 0.5 > actions.amax(dim=1)).nonzero()[:, 0]
        if len(writers):
            own = rows.index_select(0, writers)
            wanted = self.draft.wanted.index_select(0, own)
            words = self.editor.word_logits(self.words, hidden.index_select(0, writers), wanted)
            best, chosen = words.log_softmax(dim=1).sub_(self.word_costs.index_select(0, own)).topk(width)
            best.clamp_(max=0)  # a cost may be a reward, but no word is worth writing for its own sake
            written.index_copy_(0, writers, best.add_(writing.index_select(0, writers)[:, None]))
            ids.index_copy_(0, writers, chosen)
        return written, ids

    def _allowed(self, state: State, time: int, actions: int) -> Tensor:
        """End only with every keyword placed and at the asked length, and leave room for both."""
        rows = state["row"]
        due, room = self.due[rows] - state["placed"], self.limits[rows] - time
        may_end = (due == 0) & (time > 0) & (~self.fixed[rows] | (room == 0))
        allowed = (room > due)[:, None].repeat(1, actions)
        allowed[:, KEYWORD] = True
        return allowed.scatter_(1, COPY + self.ends[rows, None], may_end[:, None])

    def advance(self, state: State, choices: Tensor) -> None:
        rows, source = state["row"], choices - (self.first_action + COPY)
        copied = source >= 0
        if self.constrained:
            placed = source == KEYWORD - COPY
            choices = torch.where(placed, self.keywords[rows, state["placed"]], choices)
            state["placed"] = state["placed"] + placed
        taken = self.draft.ids.take(source.clamp(min=0).add_(rows, alpha=self.places))
        state["word"], state["copied"] = torch.where(copied, taken, choices), copied
        state["pointer"] = state["pointer"].maximum(source + 1)

    def spell(
        self, choices: list[int], vocabulary: list[str], draft: list[str], keywords: list[str]
    ) -> list[str]:
        keyword = self.first_action + KEYWORD
        waiting, words = iter(keywords), []
        for choice in choices:
            if choice == keyword:
                words += next(waiting).split()
            else:
                words.append(draft[choice - keyword - 1] if choice > keyword else vocabulary[choice])
        return words
