"""Texts to write from texts that were read: the one scoring pass, for training and for confidence."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from restyle.core.layers import pad, sent
from restyle.methods.revision.backbones.t5.network import FluentNetwork, Steering
from restyle.methods.revision.backbones.t5.packing import Packing
from restyle.text.vocabulary import BOS, PAD, Ids


@dataclass
class Target:
    source: int  # its row among the texts that were read
    ids: Ids  # closed by the end token
    left: list[int]  # before each piece, the tokens still to write; empty where the length is free
    keyword: int = -1  # the keyword's row among the texts that were read
    due: Ids = field(default_factory=list)  # its first piece, for each place until it is written


def surprises(
    network: FluentNetwork, states: Tensor, mask: Tensor, targets: list[Target], steering: Steering
) -> Tensor:  # [batch, time]: -log p of each piece, and 0 for padding
    device = states.device
    ids = pad([target.ids for target in targets], device)
    previous = pad([[BOS, *target.ids[:-1]] for target in targets], device)
    left = pad([(target.left + [-1] * ids.shape[1])[: ids.shape[1]] for target in targets], device)
    due = pad([(target.due + [PAD] * ids.shape[1])[: ids.shape[1]] for target in targets], device)
    sources = sent([target.source for target in targets], device)
    keywords = sent([target.keyword for target in targets], device)
    width = int((mask[keywords].sum(dim=1) * (keywords >= 0)).max())

    def joined(tensor: Tensor) -> Tensor:
        return torch.cat([tensor.index_select(0, sources), tensor[:, :, :width][keywords]], dim=2)

    offered = [(joined(keys), joined(values)) for keys, values in network.remember(states, mask)]
    keyword_seen = mask[keywords, None, :width] & (due != PAD)[..., None]
    seen = torch.cat([mask[sources, None].expand(-1, ids.shape[1], -1), keyword_seen], dim=2)
    logits = network.logits(previous, steering, left, due, (offered, seen))
    each = nn.functional.cross_entropy(logits, Packing(ids != PAD).pack(ids), reduction="none")
    return each.new_zeros(ids.shape).masked_scatter(ids != PAD, each)
