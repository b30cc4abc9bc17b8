"""What judges the decoded text, because the predictors on z are easily fooled."""


import torch
from torch import Tensor, nn

from restyle.data.vocabulary import UNK
from restyle.nets.classifiers import BagOfWords, BiLSTM, TextCNN
from restyle.nets.decoder import LanguageModel


class Verifier(nn.Module):
    """For each attribute, an ensemble with one class more than it has labels: "mixed".

    Half-flipped sentences ("great food but rude staff") fall in that class, so they do not pass.
    """

    confounding: Tensor

    def __init__(self, vocabulary: int, outputs: int, classes: list[int], hidden: int) -> None:
        super().__init__()
        width = max(16, hidden // 4)
        self.readers = nn.ModuleList(
            nn.ModuleList([BiLSTM(vocabulary, labels + 1, width), TextCNN(vocabulary, labels + 1, width * 3 // 4)])
            for labels in classes
        )
        self.language = LanguageModel(outputs, width * 3 // 2, hidden, classes)
        # C_o. It reads the confounding words alone, and the first attribute's readers all others.
        self.orthogonal = BagOfWords(vocabulary, classes[0])
        self.register_buffer("confounding", torch.zeros(vocabulary, dtype=torch.bool))

    def member_logits(self, ids: Tensor, attribute: int) -> Tensor:  # [members, batch, labels + 1]
        if attribute == 0:
            ids = ids.masked_fill(self.confounding[ids], UNK)
        return torch.stack([reader(ids) for reader in self.readers[attribute].children()])

    def forward(self, ids: Tensor, attribute: int) -> Tensor:  # [batch, labels + 1]
        return self.member_logits(ids, attribute).mean(dim=0)

    def confounder_logits(self, ids: Tensor) -> Tensor:  # [batch, labels]
        return self.orthogonal(ids * self.confounding[ids])
