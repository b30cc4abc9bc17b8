"""The shipped models, through the public surface."""

import re
from itertools import permutations
from pathlib import Path

import pytest

import restyle
from restyle import lab
from restyle.core.errors import UserError
from restyle.core.options import MAX_WORDS
from restyle.data.known import read_splits
from restyle.evaluation.scoring import Benchmark, score
from restyle.experiments.opening import open_judges, task_benchmark
from restyle.experiments.tuning import rewrite_all
from restyle.text.tokens import tokenise
from restyle.text.wording import overlap

ROOT = Path(__file__).parents[2]
CASES = (ROOT / "tests/cases/typed-sentences.txt").read_text(encoding="utf-8").splitlines()
SOUP = "The soup was cold and the waiter was rude."


@pytest.fixture(scope="module")
def dev():
    return Benchmark.of("yelp", read_splits("yelp", ("dev",)), "dev", 120)


@pytest.fixture(params=["yelp", "yelp_paper", "reviews"])
def model(request):
    return request.getfixturevalue(request.param)


def test_typed_sentences_come_out_as_people_type(model):
    rewrites = dict(zip(CASES, model.transfer(CASES, to="positive"), strict=True))
    for rewrite in rewrites.values():
        assert not re.search(r"<unk>|_num_| n't| [.,!?]| 's", rewrite.text)
    for line in ("", "!!!", "这家餐厅的服务很差。"):
        assert (rewrites[line].text, rewrites[line].reached) == (line, False)
    assert rewrites["The food was wonderful."].text == "The food was wonderful."
    assert rewrites["The food was wonderful."].reached


def test_names_numbers_and_symbols_survive(yelp):
    text = "\n".join(rewrite.text for rewrite in yelp.transfer(CASES, to="positive"))
    for kept in (
        "Quillfeather's",
        "5th Ave",
        "$18.50",
        "kouign-amann",
        "😞",
        "crème brûlée",
        "<b>",
        "=SUM(A1:A2)",
    ):
        assert kept in text


def test_each_sentence_of_a_line_is_rewritten(yelp):
    rewrite = yelp.transfer("The room was dirty. The staff were rude. I won't be back.", to="positive")
    assert not {"dirty", "rude", "n't"} & set(tokenise(rewrite.text))
    assert rewrite.trajectory.groupby("sentence").chosen.sum().tolist() == [1, 1, 1]


def test_the_plotted_path_is_the_one_that_made_the_text(model):
    rewrite = model.transfer(SOUP, to="positive")
    steps = rewrite.trajectory
    assert list(steps.columns) == ["sentence", "step", "text", "p_target", "chosen"]
    assert steps.text[steps.chosen].tolist() == [rewrite.text] != [SOUP]
    assert steps.p_target.iloc[0] < 0.5 < steps.p_target.iloc[-1]


def test_a_result_does_not_depend_on_its_batch(model, dev):
    texts = dev.sources[:24]
    together = [rewrite.text for rewrite in model.transfer(texts, to="positive")]
    assert together == [model.transfer(text, to="positive").text for text in texts]


def test_sliders_trade_what_they_say(yelp, dev):
    judges = open_judges("yelp")

    def measure(**options):
        return score(rewrite_all(yelp, dev, **options), dev, judges).metrics

    assert measure(lambda_c=0)["overlap"] < measure()["overlap"] < measure(lambda_c=3)["overlap"]
    assert measure(beta=0.2, lambda_c=2)["accuracy"] < measure(beta=0.99, lambda_c=2)["accuracy"]


@pytest.mark.parametrize("keywords", [["noodles"], ["Zanzibar"], ["ice cream", "Zoë"], ["cold"]])
def test_keywords_appear_as_typed(yelp, keywords):
    rewrite = yelp.transfer(f"{SOUP} We left.", to="positive", keywords=keywords)
    assert all(re.search(rf"\b{word}\b", rewrite.text, re.IGNORECASE * word.islower()) for word in keywords)
    assert "keywords" not in rewrite.missed


def test_the_paper_recipe_copies_an_unknown_keyword_in(yelp_paper):
    assert "Zanzibar" in yelp_paper.transfer(SOUP, to="positive", keywords=["Zanzibar"]).text


@pytest.mark.parametrize("length", [1, 4, 12, 30])
def test_length_counts_the_whole_line(yelp, length):
    assert len(tokenise(yelp.transfer(f"{SOUP} We hated it.", length=length).text)) == length


def test_an_attribute_that_is_not_asked_for_is_kept(yelp):
    longer = yelp.transfer([SOUP, "Great prices and friendly staff."], length_ratio=2)
    assert open_judges("yelp").classify([rewrite.text for rewrite in longer]) == ["negative", "positive"]


def test_a_target_that_is_not_met_is_reported(yelp):
    rewrite = yelp.transfer(SOUP, to="positive", rounds=1, step_size=0.001, beam=1, lambda_c=10)
    assert (rewrite.missed, rewrite.reached) == (["sentiment"], False)


def test_long_lines_work_up_to_the_limit_and_pass_unchanged_beyond(yelp):
    long = " ".join(["the food was terrible and"] * (MAX_WORDS // 5))
    rewrite = yelp.transfer(long, to="positive")
    assert rewrite.text != long and overlap(tokenise(long), tokenise(rewrite.text)) > 0.2
    with pytest.warns(UserWarning, match="left unchanged"):
        assert yelp.transfer(f"{long} more", to="positive").text == f"{long} more"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"to": "formal"}, 'Unknown style "formal".*"negative", "positive"'),
        ({"to": {"tone": "formal"}}, 'Unknown attribute "tone"'),
        ({}, "Nothing to do"),
        ({"to": ["positive"] * 2}, "2 styles for 1 texts"),
        ({"to": "positive", "n": 0}, "n must be"),
        ({"to": "positive", "keep": [""]}, "not empty"),
        ({"length": 0}, "length must be a whole number from 1"),
        ({"length": 3, "length_ratio": 2}, "not both"),
        ({"length": 2, "keywords": ["a", "b", "c"]}, "do not fit"),
        ({"keywords": list("abcdefghi")}, "do not fit"),
        ({"to": "positive", "beta": 1.5}, "beta must be a number from 0 to 1"),
        ({"to": "positive", "lambda_c": float("nan")}, "lambda_c must be"),
        ({"to": "positive", "hold": 1}, "cannot honour hold"),
    ],
)
def test_mistakes_name_their_cause(yelp, options, message):
    with pytest.raises(UserError, match=message):
        yelp.transfer(SOUP, **options)


def test_the_paper_vae_reconstructs(yelp_paper):
    assert yelp_paper.decode(yelp_paper.encode(["The food was great."])) == ["the food was great."]


def test_added_attributes_steer():
    model, texts = restyle.load("yelp"), read_splits("yelp", ("dev",)).text.tolist()[::3]
    model.add_attribute("excited", lambda text: text.endswith("!"), texts)
    assert model.transfer("The food was good.", to={"excited": True}).text.endswith("!")
    model.add_attribute("size", lambda text: float(len(tokenise(text))), texts)
    long = "We came here for lunch on Friday and the food was really very good."
    assert len(model.transfer(long, to={"size": 6}).text) < len(long)


def test_hold_keeps_the_topic():
    rewrite = restyle.load("categories").transfer("This dress is terrible and I hate it.", to="positive")
    assert "dress" in rewrite.text and not {"terrible", "hate"} & set(tokenise(rewrite.text))


@pytest.mark.parametrize(
    ("name", "recipe"), [("yelp", "best"), ("yelp-paper", "paper"), ("reviews", "fluent")]
)
def test_the_committed_rewrites_are_what_the_shipped_models_write(name, recipe):
    test, committed = (
        task_benchmark("yelp"),
        (ROOT / f"outputs/yelp/rewrites/{recipe}.txt").read_text("utf-8").splitlines(),
    )
    again = rewrite_all(restyle.load(name), Benchmark("part", test.sources[::10], test.targets[::10]))
    # Another processor may round a near tie the other way.
    assert sum(map(str.__eq__, again, committed[::10])) >= 98


def test_reading_clauses_alone_leaves_fewer_half_flips():
    praise = ["helpful", "attentive", "knowledgeable", "courteous", "professional", "accommodating"]
    texts = [f"the staff is {first} and very {second} ." for first, second in permutations(praise, 2)]

    def half_flips(**search):
        model = restyle.load("yelp").tuned(**search)
        written = [rewrite.text.split() for rewrite in model.transfer(texts, to="negative")]
        return sum(bool(set(words) & set(praise)) and "not" not in words for words in written)

    assert half_flips() < half_flips(clause=0.0) / 2


LEFT_ALONE = [
    line.split("\t") for line in (ROOT / "tests/cases/left-alone.tsv").read_text("utf-8").splitlines()[1:]
]


@pytest.mark.parametrize(("to", "line", "survivor"), LEFT_ALONE)
def test_what_is_not_an_opinion_is_left_alone(reviews, to, line, survivor):
    text = reviews.transfer(line, to).text
    assert text == line if survivor == "=" else survivor in text


@pytest.mark.parametrize("name", ["yelp", "yelp-paper", "categories"])
def test_every_model_keeps_links_whole_and_passes_other_languages(name):
    model = restyle.load(name)
    assert all(survivor in model.transfer(line, to).text for to, line, survivor in LEFT_ALONE[:6])
    foreign = [model.transfer(line, to) for to, line, _ in LEFT_ALONE[-3:]]
    assert all(rewrite.text == rewrite.source and not rewrite.reached for rewrite in foreign)


def test_opposite_and_a_list_of_styles(model):
    texts = [SOUP, "The food was wonderful."]
    expected = [
        model.transfer(text, to).text for text, to in zip(texts, ["positive", "negative"], strict=True)
    ]
    for to in ("opposite", ["positive", "negative"], ["Opposite", {"sentiment": "negative"}]):
        assert [rewrite.text for rewrite in model.transfer(texts, to)] == expected != texts


def test_kept_words_survive(model):
    assert (
        "Nasty Nick's"
        in model.transfer("The soup at Nasty Nick's was awful.", "positive", keep=["nasty nick's"]).text
    )


def test_beta_is_strength_and_lambda_c_is_closeness(reviews, dev):
    few = Benchmark("few", dev.sources[::4], dev.targets[::4])
    judges = open_judges("yelp")

    def written(**options):
        return rewrite_all(reviews, few, **options)

    def intense(texts):
        return sum(
            bool(re.search("absolutely|amazing|wonderful|fantastic|awful|horrible", text)) for text in texts
        )

    assert intense(written(beta=0.99)) > 2 * intense(written(beta=0.6))
    free, close = (score(written(lambda_c=weight), few, judges).metrics["self_bleu"] for weight in (0, 9))
    assert free < close - 10


@pytest.mark.parametrize("name", ["yelp", "reviews"])
def test_more_rounds_do_not_overshoot(request, name, dev):
    model, few = request.getfixturevalue(name), Benchmark("few", dev.sources[::6], dev.targets[::6])
    assert sum(map(str.__eq__, rewrite_all(model, few), rewrite_all(model, few, rounds=100))) >= 19


def test_reached_needs_the_stated_confidence(reviews, yelp, dev):
    rewrites, level = reviews.transfer(dev.sources[::3], dev.targets[::3]), reviews.card.calibration["level"]
    assert {rewrite.reached for rewrite in rewrites} == {True, False}
    assert all(
        rewrite.reached == (rewrite.confidence >= level and not rewrite.missed) for rewrite in rewrites
    )
    assert yelp.transfer(SOUP, "positive").confidence is None


def test_a_text_method_gets_typed_text_in_batches():
    calls = []

    def shout(texts, styles):
        calls.append((texts, styles))
        return [text.upper() for text in texts]

    rewrites = lab.text_method(shout, ["calm", "loud"]).transfer(["It's Zoë.  Hi", "NO"], "loud")
    assert calls == [(["It's Zoë.  Hi", "NO"], ["loud", "loud"])]
    assert [(rewrite.text, rewrite.reached) for rewrite in rewrites] == [
        ("IT'S ZOË.  HI", True),
        ("NO", False),
    ]
