"""The word-by-word LSTM decoder, with or without attention, and the language model made of it."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from restyle.core.layers import Embedding, Soft, Tokens, mlp, present, within
from restyle.core.search import NEVER, State
from restyle.text.vocabulary import BOS, EOS, NUM, PAD, UNK


@dataclass
class Memory:
    """What a decoder attends to."""

    keys: Tensor  # [batch, source, hidden]
    values: Tensor  # [batch, source, embedding]
    mask: Tensor  # [batch, source]


class Decoder(nn.Module):
    """p(sentence | condition). The condition joins every input, and sets the first state."""

    def __init__(self, vocabulary: int, embedding: int, hidden: int, condition: int, blend: int = 0) -> None:
        super().__init__()
        self.embedding = Embedding(vocabulary, embedding)
        self.first_state = nn.Linear(condition, hidden)
        self.steady_input = nn.Linear(condition, embedding)
        self.rnn = nn.LSTM(embedding, hidden, batch_first=True)
        self.query = nn.Linear(hidden, embedding)
        self.bias = nn.Parameter(torch.zeros(vocabulary))
        # A sum of state and attended word can copy, but cannot turn each word into its own opposite.
        self.blend = mlp(hidden + embedding, blend, embedding) if blend else None

    def forward(self, tokens: Tokens, condition: Tensor, memory: Memory | None = None) -> Tensor:
        """Logits [batch, time, vocab] for each token, given those before it."""
        state = self.start(condition)
        vectors = torch.cat([self.embedding(state["word"])[:, None], self.embedding(tokens)[:, :-1]], 1)
        inputs = vectors + state["steady"][:, None]
        outputs, _ = self.rnn(inputs, (state["hidden"][None], state["cell"][None]))
        return self._logits(outputs, memory)

    def log_likelihood(self, tokens: Tokens, condition: Tensor, memory: Memory | None = None) -> Tensor:
        log_probs = self(tokens, condition, memory).log_softmax(dim=-1, dtype=torch.float)
        if isinstance(tokens, Soft):
            each = (log_probs.gather(2, tokens.ids) * tokens.weights).sum(dim=-1)
        else:
            each = log_probs.gather(2, tokens[..., None])[..., 0]
        return (each * present(tokens)).sum(dim=1)  # [batch]

    def start(self, condition: Tensor) -> State:
        cell = self.first_state(condition)
        return {
            "word": torch.full((len(condition),), BOS, device=condition.device),
            "steady": self.steady_input(condition),
            "hidden": cell.tanh(),
            "cell": cell,
        }

    def step(self, state: State, previous: Tokens, memory: Memory | None = None) -> Tensor:
        """Read one token, update `state`, and give the next logits [batch, vocab]."""
        inputs, before = self.embedding(previous) + state["steady"], [state["hidden"], state["cell"]]
        state["hidden"], state["cell"] = torch.lstm_cell(inputs, before, *self.rnn.parameters())
        return self._logits(state["hidden"][:, None], memory)[:, 0]

    def _logits(self, outputs: Tensor, memory: Memory | None) -> Tensor:
        queries = self.query(outputs)
        if memory is not None:
            scores = (outputs @ memory.keys.transpose(1, 2)).masked_fill(~memory.mask[:, None], -1e4)
            attended = scores.softmax(dim=-1) @ memory.values
            queries = queries + attended
            if self.blend:
                queries = queries + self.blend(torch.cat([outputs, attended], dim=-1))
        return self.embedding.logits(queries, self.bias)


@dataclass
class DecoderStepper:
    """A decoder as the search sees it, kept to sentences that can be spelled out."""

    decoder: Decoder
    memory: Memory | None = None

    def start(self, condition: Tensor, fillers: Tensor, owed: Tensor, limits: Tensor) -> State:
        """`fillers` [batch, 2] counts the unknown words and numbers at hand; `owed`, those due."""
        rows = torch.arange(len(condition), device=condition.device)
        return self.decoder.start(condition) | {
            "row": rows,
            "fillers": fillers,
            "owed": owed,
            "limit": limits,
        }

    def expand(self, state: State, time: int, width: int, room: Tensor) -> tuple[Tensor, Tensor]:
        memory, rows = self.memory, state["row"]
        if memory is not None:
            memory = Memory(memory.keys[rows], memory.values[rows], memory.mask[rows])
        log_probs = self.decoder.step(state, state["word"], memory).log_softmax(dim=-1)
        log_probs[:, [PAD, BOS]] = NEVER
        log_probs[:, UNK : NUM + 1].masked_fill_(state["fillers"] <= 0, NEVER)
        log_probs[:, EOS].masked_fill_((state["owed"] > 0) | (time == 0), NEVER)
        full = (time + state["owed"] >= state["limit"]).nonzero()[:, 0]
        forced = torch.where(state["owed"][full] > 0, UNK, EOS)
        kept = log_probs[full, forced]
        log_probs[full] = NEVER
        log_probs[full, forced] = kept
        return log_probs.topk(min(width, log_probs.shape[1]))

    def advance(self, state: State, choices: Tensor) -> None:
        used = torch.stack([choices == UNK, choices == NUM], dim=1).long()
        state["word"], state["fillers"] = choices, state["fillers"] - used
        state["owed"] = (state["owed"] - used[:, 0]).clamp(min=0)


class LanguageModel(nn.Module):
    """A one-layer LSTM over the commonest words, optionally told each attribute's label."""

    def __init__(self, vocabulary: int, embedding: int, hidden: int, classes: list[int]) -> None:
        super().__init__()
        self.classes = classes
        self.decoder = Decoder(vocabulary, embedding, hidden, 1 + sum(classes))

    def forward(self, tokens: Tokens, labels: Tensor | None = None) -> Tensor:  # log p, [batch]
        ids = tokens.ids if isinstance(tokens, Soft) else tokens
        known = within(ids, len(self.decoder.bias))
        parts = [torch.ones(len(ids), 1, device=ids.device)]
        if labels is not None:
            parts += [nn.functional.one_hot(labels[:, at], n) for at, n in enumerate(self.classes)]
        tokens = Soft(known, tokens.weights) if isinstance(tokens, Soft) else known
        return self.decoder.log_likelihood(tokens, torch.cat(parts, dim=1))
