"""What every method's config has. A config's fields are the key under which its model is cached."""

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt

SCREEN_THRESHOLD = 0.4  # the gap in log-odds between sources that marks a word, for `best` and the audit


class MethodConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seed: NonNegativeInt = 0
    max_sentences: int = Field(default=170_000, ge=100)
    vocabulary: int = Field(default=7000, ge=20, le=100_000)
    embedding: int = Field(default=96, ge=4, le=2048)
    hidden: int = Field(default=192, ge=8, le=4096, multiple_of=2)
    epochs: PositiveFloat = 2
    minutes: PositiveFloat | None = None
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 4e-3
