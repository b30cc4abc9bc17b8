"""The networks of the published method."""

import torch
from torch import Tensor, nn

from restyle.core.search import beam_search
from restyle.methods.revision.latent import LatentSpace, Sizes
from restyle.nets.classifiers import TextCNN
from restyle.nets.decoder import Decoder, DecoderStepper
from restyle.text.vocabulary import Ids


class PaperNetwork(nn.Module):
    def __init__(self, sizes: Sizes, classes: list[int]) -> None:
        super().__init__()
        self.sizes = sizes
        self.space = LatentSpace(sizes, classes, nn.LSTM)
        self.decoder = Decoder(sizes.vocabulary, sizes.embedding, sizes.hidden, sizes.latent)
        # Equation 6's labellers. They also tell whether a decoded sentence met its target.
        self.labellers = nn.ModuleList(TextCNN(sizes.vocabulary, labels) for labels in classes)

    def generate(self, latents: Tensor, limit: int) -> list[Ids]:
        """Greedy sentences with no source: unknown words and numbers stay as their symbols."""
        stepper = DecoderStepper(self.decoder)
        limits = torch.full((len(latents),), limit, device=latents.device)
        state = stepper.start(latents, limits[:, None].expand(-1, 2), limits * 0, limits)
        return [found[0][0] for found in beam_search(stepper, state, beam=1)]
