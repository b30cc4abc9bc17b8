"""The transfer model M: an LSTM encoder, and an attending LSTM decoder that is told the style."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from restyle.core.layers import BiRNN, Soft, Tokens, present
from restyle.nets.decoder import Decoder, Memory
from restyle.text.vocabulary import BOS, EOS, PAD

MIXTURE = 8  # words kept of a Gumbel-softmax sample; at the final temperature the rest weigh nothing


@dataclass(frozen=True)
class GuidedSizes:
    vocabulary: int
    embedding: int
    hidden: int


class GuidedNetwork(nn.Module):
    def __init__(self, sizes: GuidedSizes) -> None:
        super().__init__()
        self.sizes = sizes
        self.encoder = BiRNN(nn.LSTM, sizes.embedding, sizes.hidden)
        self.values = nn.Linear(sizes.hidden, sizes.embedding)
        self.decoder = Decoder(sizes.vocabulary, sizes.embedding, sizes.hidden, condition=2)

    def read(self, tokens: Tokens) -> Memory:
        vectors, mask = self.decoder.embedding(tokens), present(tokens)
        states = self.encoder(vectors, mask)
        return Memory(states, self.values(states) + vectors, mask)

    def surprise(self, target: Tensor, source: Tokens, styles: Tensor) -> Tensor:  # [batch]
        """-log p_M(target | source, style) for each word: equations 4 and 8."""
        total = self.decoder.log_likelihood(target, as_condition(styles), self.read(source))
        return -total / present(target).sum(dim=1)

    def sample(self, source: Tensor, styles: Tensor, temperature: float) -> tuple[Soft, Tensor]:
        """A Gumbel-softmax sample of the transfer, and log p_M of it [batch]."""
        memory, state = self.read(source), self.decoder.start(as_condition(styles))
        previous: Tokens = state["word"]
        steps = []
        for _ in range(source.shape[1] + 1):
            logits = self.decoder.step(state, previous, memory).float()
            # Before the softmax, or the entropy term would park all probability on these two.
            logits[:, PAD : BOS + 1] = -1e4
            log_probs = logits.log_softmax(dim=-1)
            with torch.no_grad():
                gumbel = -torch.rand_like(log_probs).clamp_(1e-9, 1 - 1e-7).log_().neg_().log_()
                ids = (log_probs + gumbel).topk(MIXTURE).indices
            likeliest = log_probs.gather(1, ids)
            previous = Soft(ids, ((likeliest + gumbel.gather(1, ids)) / temperature).softmax(dim=-1))
            steps.append((*previous, (likeliest * previous.weights).sum(dim=-1)))
        ids, weights, log_probs = (torch.stack(parts, dim=1) for parts in zip(*steps, strict=True))
        ends = ids[..., 0] == EOS
        real = ends.cumsum(dim=1) - ends.long() == 0  # up to and with the first end token
        return Soft(ids * real[..., None], weights), (log_probs * real).sum(dim=1)


def as_condition(styles: Tensor) -> Tensor:
    return nn.functional.one_hot(styles, 2).float()
