"""Pretrained models from Hugging Face. They need the `pretrained` extra."""

import sys
from typing import Any

from restyle.core.errors import UserError

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"  # a judge, so never a teacher


def install(requirement: str) -> str:
    """The command that adds a package to this very interpreter."""
    return f'{sys.executable} -m pip install "{requirement}"'


def hub_model(name: str, kind: str) -> tuple[Any, Any]:
    """A tokeniser and a model, downloaded on first use."""
    try:
        import transformers
    except ImportError as error:
        raise UserError(
            f"Pretrained models need one more package: {install('transformers>=4.56')}"
        ) from error
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        tokeniser = transformers.AutoTokenizer.from_pretrained(name)
        model = getattr(transformers, kind).from_pretrained(name, use_safetensors=True)
    except (OSError, ValueError) as error:
        raise UserError(
            f"Could not open {name}. It must be a folder, or a model on huggingface.co, of the kind "
            f"{kind} and with safetensors weights. {str(error)[:300]}"
        ) from error
    tokeniser.pad_token = tokeniser.pad_token or tokeniser.eos_token
    return tokeniser, model.eval()
