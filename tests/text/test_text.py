"""Tokens, sentences, and the way back to typed text."""

import random
from pathlib import Path

import pytest
from nltk.tokenize import TreebankWordTokenizer

from restyle import lab
from restyle.data.known import read_splits
from restyle.text.tokens import MAX_SENTENCE, fingerprint, sentence_spans, sentences, tokenise
from restyle.text.vocabulary import NUM, UNK, Vocabulary

CASES = (Path(__file__).parents[1] / "cases" / "typed-sentences.txt").read_text(encoding="utf-8").splitlines()


def rewritten(text, words):
    return lab.method(lambda *_: words.split(), ["a", "b"]).transfer(text, "b").text


@pytest.mark.parametrize(
    "text", ["I can't say it's well-made, but we'd pay $18.50.", "They won't open (ever); who's to blame?"]
)
def test_english_tokens_match_nltks(text):
    assert tokenise(text) == TreebankWordTokenizer().tokenize(text.lower())


def test_other_scripts():
    assert tokenise("服务很差。Очень плохо! हिन्दी 👍🏽") == [
        *"服务很差。",
        "очень",
        "плохо",
        "!",
        "हिन्दी",
        "👍🏽",
    ]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Dr. Lee was late. Bad!", 2),
        ("It cost $3.50 at a.b.com", 1),
        ('"Go." He left', 2),
        ("好。差。", 2),
        ("a ! ! !", 1),
    ],
)
def test_sentence_count(text, count):
    assert len(sentences(text)) == count


def test_sentences_hold_every_character_once_and_stay_short():
    rng = random.Random(0)
    for _ in range(200):
        text = "".join(
            rng.choices(["word ", "N't", "é", ".", "! ", ",", " ", "\n", "差", "😞", "3.5", '"'], k=150)
        )
        spans = sentence_spans(text)
        assert "".join(text[a:b] for sentence in spans for a, b in sentence) == "".join(text.split())
        assert max(map(len, spans)) <= MAX_SENTENCE


def test_a_rewrite_that_changes_nothing_gives_the_typed_text_back():
    texts = CASES + read_splits("amazon", ("dev",)).text.tolist()[:300]
    assert [r.text for r in lab.method(lambda words, _: words, ["a"]).transfer(texts, "a")] == texts


@pytest.mark.parametrize(
    ("typed", "words", "expected"),
    [
        ("The waiter wasn’t friendly.", "the waiter was friendly .", "The waiter was friendly."),
        ("It was good, really.", "it was n't good , really .", "It wasn't good, really."),
        ("it was good .", "it was n't good .", "it was n't good ."),
        ("The fries were COLD.", "the fries were hot .", "The fries were HOT."),
        ("  Slow,rude staff ", "fast , kind staff", "  Fast,kind staff "),
        ("<b>Awful</b> pizza", "<b> great </b> pizza", "<b>Great</b> pizza"),
        ('"Bad" food at Zoë\'s', '" very good " food at zoë \'s', '"Very good" food at Zoë\'s'),
        ("Not good.", "good , i think .", "Good, I think."),
        ("服务很差。", "服 务 非 常 好 。", "服务非常好。"),
    ],
)
def test_capitals_and_spacing_follow_the_input(typed, words, expected):
    assert rewritten(typed, words) == expected


def test_unknown_words_and_numbers_come_back_in_order():
    vocabulary = Vocabulary.build([["at", "for"]] * 2, 20)
    source = ["zed", "at", "5", "for", "qux", "7.50"]
    assert vocabulary.encode(["</s>", "_num_"]) == [UNK, NUM]
    assert vocabulary.decode(vocabulary.encode(source), source) == source


def test_fingerprints_ignore_punctuation_case_and_spacing():
    assert fingerprint("It wasn't bad!") == fingerprint("it was n't  bad .") != fingerprint("it was bad")
