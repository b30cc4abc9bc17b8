"""What judges the decoded text, because the predictors on z are easily fooled."""

from itertools import accumulate

import torch
from torch import Tensor, nn

from restyle.nets.classifiers import BiLSTM, Restricted, TextCNN
from restyle.nets.decoder import LanguageModel
from restyle.text.vocabulary import UNK


class Verifier(nn.Module):
    """For each attribute, an ensemble with one class more than it has labels: "mixed".

    Half-flipped sentences ("great food but rude staff") fall in that class, so they do not pass.
    """

    foreignness: Tensor

    def __init__(self, vocabulary: int, outputs: int, classes: list[int], hidden: int) -> None:
        super().__init__()
        width = max(16, hidden // 4)
        self.readers = nn.ModuleList(
            nn.ModuleList(
                [BiLSTM(vocabulary, labels + 1, width), TextCNN(vocabulary, labels + 1, width * 3 // 4)]
            )
            for labels in classes
        )
        self.language = LanguageModel(outputs, width * 3 // 2, hidden, classes)
        # C_o. It reads the confounding words alone, and the first attribute's readers all others.
        self.orthogonal = Restricted(torch.zeros(vocabulary, dtype=torch.bool), classes[0])
        # For each label of each attribute in turn: how clearly each word belongs to another label.
        self.register_buffer("foreignness", torch.zeros(sum(classes), vocabulary))
        self.first_labels = [0, *accumulate(classes)][:-1]

    @property
    def confounding(self) -> Tensor:  # [vocab], true or false
        return self.orthogonal.allowed

    def member_logits(self, ids: Tensor, attribute: int) -> Tensor:  # [members, batch, labels + 1]
        if attribute == 0:
            ids = ids.masked_fill(self.confounding[ids], UNK)
        return torch.stack([reader(ids) for reader in self.readers[attribute].children()])

    def forward(self, ids: Tensor, attribute: int) -> Tensor:  # [batch, labels + 1]
        return self.member_logits(ids, attribute).mean(dim=0)

    def leftovers(self, ids: Tensor, labels: Tensor) -> Tensor:  # [batch, attribute]
        rows = labels + labels.new_tensor(self.first_labels)
        return self.foreignness[rows[:, :, None], ids[:, None]].sum(dim=2)
