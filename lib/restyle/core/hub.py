"""Pretrained models from Hugging Face. They need the `pretrained` extra."""

import sys
from typing import Any

from restyle.core.errors import UserError

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"  # a judge, so never a teacher


def hub_model(name: str, kind: str) -> tuple[Any, Any]:
    """A tokeniser and a model, downloaded on first use."""
    try:
        import transformers
    except ImportError as error:
        raise UserError(
            f'Pretrained models need one more package: {sys.executable} -m pip install "transformers>=4.56"'
        ) from error
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        tokeniser = transformers.AutoTokenizer.from_pretrained(name)
        model = getattr(transformers, kind).from_pretrained(name, use_safetensors=True)
    except OSError as error:
        raise UserError(f"Could not download {name} from huggingface.co: {error}") from error
    tokeniser.pad_token = tokeniser.pad_token or tokeniser.eos_token
    return tokeniser, model.eval()
