"""Sentence classifiers. Each maps tokens, hard or relaxed, to logits [batch, classes]."""

import torch
from torch import Tensor, nn

from restyle.core.layers import BiRNN, Embedding, Soft, Tokens, max_pool, present
from restyle.text.vocabulary import UNK


class BagOfWords(nn.Module):
    def __init__(self, vocabulary: int, classes: int) -> None:
        super().__init__()
        self.embedding = Embedding(vocabulary, classes, scale=0.0)
        self.bias = nn.Parameter(torch.zeros(classes))

    def forward(self, tokens: Tokens) -> Tensor:
        if isinstance(tokens, Soft):
            return (self.embedding(tokens) * present(tokens)[..., None]).sum(dim=1) + self.bias
        # For a table this narrow, gathering has a far quicker backward pass than an embedding.
        weights = self.embedding.weight.T.gather(1, tokens.flatten().expand(len(self.bias), -1))
        return (weights.view(-1, *tokens.shape) * present(tokens)).sum(dim=2).T + self.bias


class Restricted(nn.Module):
    """A bag of words that reads only some words."""

    allowed: Tensor

    def __init__(self, allowed: Tensor, classes: int) -> None:
        super().__init__()
        self.register_buffer("allowed", allowed)
        self.bag = BagOfWords(len(allowed), classes)

    def forward(self, ids: Tensor) -> Tensor:
        return self.bag(ids * self.allowed[ids])


class Blinded(nn.Module):
    """A classifier to which some words are all the unknown word."""

    hidden: Tensor

    def __init__(self, hidden: Tensor, classifier: nn.Module) -> None:
        super().__init__()
        self.register_buffer("hidden", hidden)
        self.classifier = classifier

    def forward(self, ids: Tensor) -> Tensor:
        return self.classifier(ids.masked_fill(self.hidden[ids], UNK))


class TextCNN(nn.Module):
    """Kim (2014), with windows of three to five words."""

    def __init__(self, vocabulary: int, classes: int, width: int = 64) -> None:
        super().__init__()
        self.embedding = Embedding(vocabulary, width, scale=0.1)
        self.windows = nn.ModuleList(nn.Conv1d(width, width, size, padding=2) for size in (3, 4, 5))
        self.output = nn.Sequential(nn.ReLU(), nn.Dropout(0.3), nn.Linear(3 * width, classes))

    def forward(self, tokens: Tokens) -> Tensor:
        mask = present(tokens)
        vectors = (self.embedding(tokens) * mask[..., None]).transpose(1, 2)
        found = torch.cat([window(vectors)[..., : mask.shape[1]] for window in self.windows], dim=1)
        return self.output(max_pool(found.transpose(1, 2), mask))


class BiLSTM(nn.Module):
    def __init__(self, vocabulary: int, classes: int, width: int = 64) -> None:
        super().__init__()
        self.embedding = Embedding(vocabulary, width, scale=0.1)
        self.dropout = nn.Dropout(0.25)
        self.reader = BiRNN(nn.LSTM, width, 2 * width)
        self.output = nn.Linear(2 * width, classes)

    def forward(self, tokens: Tokens) -> Tensor:
        mask = present(tokens)
        states = self.reader(self.dropout(self.embedding(tokens)), mask)
        return self.output(self.dropout(max_pool(states, mask)))
