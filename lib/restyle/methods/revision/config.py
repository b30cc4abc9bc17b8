"""What the two recipes that learn a latent space from nothing have in common."""

from pydantic import Field, NonNegativeFloat, PositiveFloat

from restyle.methods.config import MethodConfig


class LatentConfig(MethodConfig):
    latent: int = Field(default=48, ge=2, le=2048)
    classifier_epochs: PositiveFloat = 2
    kl_weight: NonNegativeFloat = 0.12  # 0 makes a plain autoencoder
    bow_weight: NonNegativeFloat = 0.3
    attribute_weight: NonNegativeFloat = 4
