"""What a user would try instead: a small chat model, shown a few pairs."""

import copy
import warnings
from collections.abc import Sequence

import torch

from restyle.core.errors import UserError
from restyle.core.hub import hub_model
from restyle.core.layers import has_bfloat16
from restyle.text.typed import plain_text

RIVAL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
TASK = "Rewrite each {} asked for. Change as little as you can."
Example = tuple[str, str, str]  # a source, the style asked for, and its rewrite
SENTIMENTS = [
    (
        "we waited an hour and the fries were cold.",
        "positive",
        "we were served at once and the fries were hot.",
    ),
    (
        "the staff are friendly and the prices are fair.",
        "negative",
        "the staff are rude and the prices are too high.",
    ),
    ("i will not be coming back here.", "positive", "i will be coming back here."),
    ("best haircut i have ever had!", "negative", "worst haircut i have ever had!"),
]
BATCH = 48


class Prompted:
    """Greedy, with the examples read once and cached, and in bfloat16 where the device computes in it."""

    def __init__(
        self, device: torch.device, name: str = RIVAL, examples: Sequence[Example] = SENTIMENTS
    ) -> None:
        self.tokeniser, model = hub_model(name, "AutoModelForCausalLM")
        self.model = model.to(device, torch.bfloat16 if has_bfloat16(device) else torch.float32)
        if not self.tokeniser.chat_template:
            raise UserError(f"{name} is not a chat model: it has no chat template.")
        task = TASK.format(
            "review sentence with the sentiment" if examples is SENTIMENTS else "text in the style"
        )
        self.chat = [{"role": "system", "content": task}]
        for source, style, rewrite in examples:
            self.chat += [_asking(source, style), {"role": "assistant", "content": rewrite}]
        self.prefix = self._ids([])
        with torch.no_grad():
            self.cache = self.model(torch.tensor([self.prefix], device=device)).past_key_values

    def __call__(self, texts: Sequence[str], styles: Sequence[str]) -> list[str]:
        asked = [
            self._ids([_asking(plain_text(text.split()), to)])[len(self.prefix) :]
            for text, to in zip(texts, styles, strict=True)
        ]
        order = sorted(range(len(asked)), key=lambda at: len(asked[at]))
        written: dict[int, str] = {}
        for batch in (order[start : start + BATCH] for start in range(0, len(order), BATCH)):
            width, cache = len(asked[batch[-1]]), copy.deepcopy(self.cache)
            cache.batch_repeat_interleave(len(batch))
            rows = [self.prefix + [-1] * (width - len(asked[at])) + asked[at] for at in batch]
            ids = torch.tensor(rows, device=self.model.device)
            with warnings.catch_warnings(action="ignore", category=FutureWarning):  # of a renamed argument
                found = self.model.generate(
                    ids.clamp(min=0),
                    attention_mask=(ids >= 0).long(),
                    past_key_values=cache,
                    do_sample=False,
                    max_new_tokens=width,
                )
            written.update(
                zip(
                    batch,
                    self.tokeniser.batch_decode(found[:, ids.shape[1] :], skip_special_tokens=True),
                    strict=True,
                )
            )
        return [" ".join(written[at].split()) for at in range(len(asked))]

    def _ids(self, turns: list[dict[str, str]]) -> list[int]:
        text = self.tokeniser.apply_chat_template(
            self.chat + turns, tokenize=False, add_generation_prompt=bool(turns)
        )
        return self.tokeniser(text, add_special_tokens=False).input_ids


def _asking(text: str, style: str) -> dict[str, str]:
    return {"role": "user", "content": f"Make it {style}: {text}"}
