"""The transfer model M: an LSTM encoder, and an attending LSTM decoder that is told the style."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from restyle.core.layers import BiRNN, Soft, Tokens, present
from restyle.nets.classifiers import BagOfWords, TextCNN
from restyle.nets.decoder import Decoder, LanguageModel, Memory
from restyle.text.vocabulary import BOS, EOS, PAD

MIXTURE = 16  # the likeliest words, among which a Gumbel-softmax sample chooses


@dataclass(frozen=True)
class GuidedSizes:
    vocabulary: int
    embedding: int
    hidden: int
    blend: int = 0
    critics: int = 0  # the width of C_s and C_o where they are kept, which for bags of words is 2


class GuidedNetwork(nn.Module):
    def __init__(self, sizes: GuidedSizes) -> None:
        super().__init__()
        self.sizes = sizes
        self.encoder = BiRNN(nn.LSTM, sizes.embedding, sizes.hidden)
        self.values = nn.Linear(sizes.hidden, sizes.embedding)
        self.decoder = Decoder(sizes.vocabulary, sizes.embedding, sizes.hidden, 2, sizes.blend)
        self.critics = nn.ModuleDict()
        if sizes.critics:
            classifier = BagOfWords if sizes.critics == 2 else TextCNN
            self.critics.update({role: classifier(sizes.vocabulary, 2) for role in ("style", "orthogonal")})
            self.critics["language"] = LanguageModel(sizes.vocabulary, sizes.embedding, sizes.hidden, [])

    def read(self, tokens: Tokens) -> Memory:
        vectors, mask = self.decoder.embedding(tokens), present(tokens)
        states = self.encoder(vectors, mask)
        return Memory(states, self.values(states) + vectors, mask)

    def surprise(self, target: Tensor, source: Tokens, styles: Tensor) -> Tensor:  # [batch]
        """-log p_M(target | source, style) for each word: equations 4 and 8."""
        total = self.decoder.log_likelihood(target, as_condition(styles), self.read(source))
        return -total / present(target).sum(dim=1)

    def sample(self, source: Tensor, styles: Tensor, temperature: float) -> tuple[Soft, Tensor]:
        """A straight-through Gumbel-softmax sample, and log p_M at each place of it [batch, time, vocab]."""
        memory, condition = self.read(source), as_condition(styles)
        ids, noise = self._draw(memory, condition)
        log_probs = self.decoder(ids[..., 0], condition, memory).log_softmax(dim=-1, dtype=torch.float)
        soft = ((log_probs.gather(2, ids) + noise) / temperature).softmax(dim=-1)
        hard = torch.arange(ids.shape[2], device=ids.device) == 0
        return Soft(ids, soft - soft.detach() + hard), log_probs

    @torch.no_grad()
    def _draw(self, memory: Memory, condition: Tensor) -> tuple[Tensor, Tensor]:  # [batch, time, mixture]
        """Each place's words, the drawn one first, and their Gumbel noise.

        A sample is no longer than its source. With room to spare, M pleases C_s by tacking a word on.
        """
        state, last = self.decoder.start(condition), memory.mask.sum(dim=1) - 1
        previous, steps = state["word"], []
        for time in range(memory.mask.shape[1]):
            logits = self.decoder.step(state, previous, memory).float()
            logits[:, PAD : BOS + 1] = -1e4
            logits[:, EOS] += 1e4 * (last == time)
            likeliest, ids = logits.topk(min(MIXTURE, logits.shape[1]))
            noise = -torch.rand_like(likeliest).clamp_(1e-9, 1 - 1e-7).log_().neg_().log_()
            order = (likeliest + noise).argsort(dim=1, descending=True)
            steps.append((ids.gather(1, order), noise.gather(1, order)))
            previous = steps[-1][0][:, 0]
        ids, noise = (torch.stack(parts, dim=1) for parts in zip(*steps, strict=True))
        ends = ids[..., 0] == EOS
        real = ends.cumsum(dim=1) - ends.long() == 0  # up to and with the first end token
        return ids * real[..., None], noise


def as_condition(styles: Tensor) -> Tensor:
    return nn.functional.one_hot(styles, 2).float()
