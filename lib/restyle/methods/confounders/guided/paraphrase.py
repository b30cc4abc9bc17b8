"""The first half of Krishna et al. (2020), scaled down: a small pretrained model paraphrases."""

import functools

from restyle.core.hub import hub_model
from restyle.text.tokens import tokenise
from restyle.text.typed import plain_text

PARAPHRASER = "google/flan-t5-small"  # a stand-in for their fine-tuned GPT-2 Large


class Paraphraser:
    def __init__(self) -> None:
        self._open = functools.cache(hub_model)  # on first use, so that a model opens without the download

    def __call__(self, sentences: list[list[str]]) -> list[list[str]]:
        (tokeniser, model), written = self._open(PARAPHRASER, "AutoModelForSeq2SeqLM"), []
        for start in range(0, len(sentences), 64):
            prompts = [f"Paraphrase: {plain_text(words)}" for words in sentences[start : start + 64]]
            batch = tokeniser(prompts, padding=True, return_tensors="pt")
            # Without the ban on the input's longer phrases, a model this small only copies.
            ids = model.generate(
                **batch, max_new_tokens=batch.input_ids.shape[1], encoder_no_repeat_ngram_size=4
            )
            written += tokeniser.batch_decode(ids, skip_special_tokens=True)
        return [tokenise(text) or words for text, words in zip(written, sentences, strict=True)]
