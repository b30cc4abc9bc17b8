"""The first half of Krishna et al. (2020), scaled down: a small pretrained model paraphrases."""

from restyle.data.tokens import tokenise
from restyle.data.typed import plain_text
from restyle.evaluation.pretrained import hub_model

PARAPHRASER = "google/flan-t5-small"  # a stand-in for their fine-tuned GPT-2 Large


def paraphrase(sentences: list[list[str]]) -> list[list[str]]:
    tokeniser, model = hub_model(PARAPHRASER, "AutoModelForSeq2SeqLM")
    written = []
    for start in range(0, len(sentences), 64):
        prompts = [f"Paraphrase: {plain_text(words)}" for words in sentences[start : start + 64]]
        batch = tokeniser(prompts, padding=True, return_tensors="pt")
        # Without the ban on the input's longer phrases, a model this small only copies.
        ids = model.generate(**batch, max_new_tokens=batch.input_ids.shape[1], encoder_no_repeat_ngram_size=4)
        written += tokeniser.batch_decode(ids, skip_special_tokens=True)
    return [tokenise(text) or words for text, words in zip(written, sentences, strict=True)]
