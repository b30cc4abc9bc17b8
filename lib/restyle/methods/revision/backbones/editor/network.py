"""The networks of the `best` recipe."""

from torch import Tensor, nn

from restyle.core.layers import mlp
from restyle.methods.revision.backbones.editor.decoder import Draft, Editor
from restyle.methods.revision.backbones.editor.verifier import Verifier
from restyle.methods.revision.latent import LatentSpace, Sizes
from restyle.nets.gru import GRU


class AnchoredNetwork(nn.Module):
    def __init__(self, sizes: Sizes, classes: list[int]) -> None:
        super().__init__()
        self.sizes = sizes
        self.space = LatentSpace(sizes, classes, GRU)
        self.confounder = mlp(sizes.latent, 64, classes[0])  # C_o's twin on z, which `hold` pins
        self.editor = Editor(sizes.outputs, sizes.embedding, sizes.hidden, sizes.latent)
        self.verifier = Verifier(sizes.vocabulary, sizes.outputs, classes, sizes.hidden)

    def draft(self, ids: Tensor, states: Tensor, latent: Tensor) -> Draft:
        return self.editor.view(self.space.embedding, ids, states, latent, self.space.content(latent))
