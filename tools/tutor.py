"""More pairs for `fluent`, from a larger T5 that has learnt the committed ones. It needs a GPU.

tutor.py teach | write [part parts]

The tutor gives a sentence its level, suggests a keyword, rewrites, and judges a rewrite.
"""

import random
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import torch
from sklearn.metrics import roc_auc_score

from restyle.core.hub import hub_model
from restyle.core.layers import by_length, pick_device
from restyle.core.trainer import Terms, Trainer
from restyle.data.pairs import REWRITES, names_kept, read_pairs
from restyle.text.tokens import tokenise

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "outputs" / "tutor"
MODEL = "google/flan-t5-base"
OTHER = {"negative": "positive", "positive": "negative"}
# The rewrites that a source is given, and how often.
SHAPES = {
    ("plain",): 30,
    ("plain", "free"): 15,
    ("mild", "plain", "strong", "free"): 15,
    ("short", "long", "keyed"): 15,
    ("plain", "long", "keyed"): 25,
}
RATIOS = {"short": (0.3, 0.7), "long": (1.6, 2.6)}  # of a rewrite's length to its source's
TEMPERATURES = (0, 0.7, 0.7, 0.9)  # of each try; the first that the tutor accepts is kept
SURE = 0.75  # the chance of being sound at which it accepts
BATCH, CHARACTERS = 4096, 300_000  # at most, of the prompts that go together
CHUNK = 15_000  # sources between looks at the clock
REPEATS = 1  # further copies of the committed pairs, which are better than the tutor's


class Ask(NamedTuple):
    kind: str
    source: str
    target: str
    keyword: str = ""
    length: int = 0

    @property
    def prompt(self) -> str:
        detail = self.keyword if self.kind == "keyed" else self.length if self.kind in RATIOS else "text"
        return f"{self.kind} {self.target} {detail}: {self.source}"

    def judging(self, rewrite: str) -> str:
        return f"judge {self.target}: {self.source} | {rewrite}"

    def met_by(self, rewrite: str) -> bool:
        old, new = names_kept(self.source), names_kept(rewrite)
        low, high = RATIOS.get(self.kind, (0.4, 2.5))
        keyed = self.kind != "keyed" or (self.keyword in new and self.keyword not in old)
        return keyed and new != old and low <= len(new) / len(old) <= high


@dataclass(frozen=True)
class Example:
    prompt: str
    answer: str

    def __len__(self) -> int:
        return len(self.prompt)


def rewriting(pairs: pd.DataFrame) -> Iterator[tuple[Ask, str]]:
    for row in pairs.to_dict("records"):
        for kind in REWRITES:
            if text := row.get(kind):
                yield Ask(kind, row["source"], row["target"], row["keyword"], len(tokenise(text))), text


def examples(pairs: pd.DataFrame, attempts: pd.DataFrame) -> list[Example]:
    written = attempts[attempts.verdict == "written"].drop_duplicates(["source", "kind"])
    corrections = written.pivot(index=["source", "target", "keyword"], columns="kind", values="rewrite")
    rewrites = [*rewriting(pairs), *rewriting(corrections.fillna("").reset_index())]
    # Attempts are all close wordings, so the judge must also see that others can be sound.
    sound = random.Random(0).sample(rewrites, min(len(rewrites), len(attempts) // 3))
    return [
        *(Example(f"level: {row.source}", row.level) for row in pairs.itertuples()),
        *(Example(f"keyword: {row.source}", row.keyword) for row in pairs.itertuples() if row.keyword),
        *(Example(ask.prompt, text) for ask, text in rewrites),
        *(Example(ask.judging(text), "yes") for ask, text in sound),
        *judging(attempts),
    ]


def judging(attempts: pd.DataFrame) -> list[Example]:
    return [
        Example(Ask(r.kind, r.source, r.target).judging(r.rewrite), "no" if r.verdict == "unsound" else "yes")
        for r in attempts.itertuples()
    ]


class Tutor:
    def __init__(self, name: str) -> None:
        self.device = pick_device()
        self.tokeniser, self.model = hub_model(name, "AutoModelForSeq2SeqLM")
        self.model.to(self.device)

    def encoded(self, texts: list[str]) -> dict[str, torch.Tensor]:
        found = self.tokeniser(texts, padding=True, return_tensors="np")
        return {name: torch.from_numpy(rows).to(self.device) for name, rows in found.items()}

    def loss(self, batch: list[Example], _: float) -> Terms:
        """By the root of its length, so that a one-word answer is not drowned by a sentence."""
        ids, mask = self.encoded([one.answer for one in batch]).values()
        asked = self.encoded([one.prompt for one in batch])
        logits = self.model(**asked, decoder_input_ids=self.model._shift_right(ids), use_cache=False).logits
        each = torch.nn.functional.cross_entropy(logits.flatten(0, 1), ids.flatten(), reduction="none")
        return {"loss": ((each.view_as(ids) * mask).sum(dim=1) / mask.sum(dim=1).sqrt()).mean()}

    def answers(self, prompts: list[str], temperature: float = 0, growth: float = 0) -> list[str]:
        """An answer has at most `growth` times its prompt's pieces, and four more; a longer one is empty."""
        sampling = {"do_sample": True, "temperature": temperature, "top_k": 30} if temperature else {}

        def answered(batch: list[str]) -> torch.Tensor:
            asked = self.encoded(batch)
            most = 4 + int(growth * asked["attention_mask"].sum(dim=1).float().quantile(0.9))
            ids = self.model.generate(**asked, max_new_tokens=most, **sampling)
            ended = (ids == self.tokeniser.eos_token_id).any(dim=1, keepdim=True)
            return torch.nn.functional.pad(ids * ended, (0, 160 - ids.shape[1]))

        rows = by_length(answered, prompts, BATCH, CHARACTERS).tolist() if prompts else []
        texts = self.tokeniser.backend_tokenizer.decode_batch([list(filter(None, row)) for row in rows])
        return [text.strip() for text in texts]

    def soundness(self, prompts: list[str]) -> list[float]:
        words = self.encoded(["no", "yes"])["input_ids"][:, 0]

        def chances(batch: list[str]) -> torch.Tensor:
            first = words.new_zeros(len(batch), 1)
            logits = self.model(**self.encoded(batch), decoder_input_ids=first, use_cache=False).logits
            return logits[:, 0, words].float().softmax(dim=1)[:, 1]

        return by_length(chances, prompts, BATCH, CHARACTERS).tolist() if prompts else []

    def rewrites(self, asks: list[Ask]) -> dict[Ask, str]:
        kept: dict[Ask, str] = {}
        for temperature in TEMPERATURES:
            tried: dict[Ask, str] = {}
            for long in (False, True):
                todo = [ask for ask in asks if ask not in kept and (ask.kind == "long") == long]
                texts = self.answers([ask.prompt for ask in todo], temperature, 1.2 + 0.8 * long)
                tried |= {ask: text for ask, text in zip(todo, texts, strict=True) if ask.met_by(text)}
            chances = self.soundness([ask.judging(text) for ask, text in tried.items()])
            kept |= {ask: tried[ask] for ask, chance in zip(tried, chances, strict=True) if chance > SURE}
        return kept

    def pairs(self, sources: pd.DataFrame) -> pd.DataFrame:
        rows: list[dict[str, Any]] = sources.to_dict("records")
        levels = self.answers([f"level: {row['source']}" for row in rows])
        keywords = self.answers([f"keyword: {row['source']}" for row in rows], temperature=1)
        asks: list[list[Ask]] = [[] for _ in rows]
        for row, level, keyword, its in zip(rows, levels, keywords, asks, strict=True):
            own = row.pop("sentiment")
            own = own if level == "mixed" else "negative" if level.startswith("-") else "positive"
            row |= {"level": level, "target": "" if level == "0" else OTHER.get(own, "")}
            row["keyword"] = random.choice([row["keyword"], ""]) or keyword.lower()  # its own are all apt
            size = len(tokenise(row["source"]))
            for kind in random.choices(list(SHAPES), list(SHAPES.values()))[0] if row["target"] else ():
                length = 2 * size if kind == "long" else max(3, round(size / 2))
                its.append(Ask(kind, row["source"], row["target"], row["keyword"], length))
        kept = self.rewrites([ask for its in asks for ask in its])
        for row, its in zip(rows, asks, strict=True):
            for ask in sorted(its, key=lambda ask: ask.kind != "plain"):
                if ask in kept and kept[ask] != row.get("plain"):
                    row[ask.kind] = kept[ask]
        table = pd.DataFrame(rows, columns=["corpus", "source", "level", "target", "keyword", *REWRITES])
        return table[table.level.str.fullmatch("-?[0-3]|mixed")]


def teach(epochs: float = 4) -> None:
    for stale in ROOT.glob("pairs/tutored-*.tsv"):  # or it would learn from itself
        stale.unlink()
    attempts = pd.read_csv(ROOT / "pairs" / "attempts.csv", na_filter=False)
    held = attempts.source.isin(attempts.source.drop_duplicates().sample(frac=0.05, random_state=0))
    tutor = Tutor(MODEL)
    trainer = Trainer(FOLDER / "cache", device=tutor.device, callbacks=[print])
    taught = examples(read_pairs(), attempts[~held])
    weights = torch.nn.ParameterList(tutor.model.train().parameters())  # a checkpoint cannot hold tied ones
    trainer.fit("tutor", weights, taught, tutor.loss, epochs=epochs, batch_size=256, learning_rate=5e-4)
    for part in (tutor.tokeniser, tutor.model.eval().bfloat16()):
        part.save_pretrained(FOLDER / "model")
    check = judging(attempts[held])
    chances = tutor.soundness([one.prompt for one in check])
    print("AUC on held-out verdicts:", roc_auc_score([one.answer == "yes" for one in check], chances))


def write(part: int = 0, parts: int = 1, minutes: float = 60) -> None:
    """Several parts at once keep a GPU busier."""
    random.seed(part)
    torch.manual_seed(part)
    tutor, deadline = Tutor(str(FOLDER / "model")), time.monotonic() + 60 * minutes
    sources = pd.read_csv(FOLDER / "sources.csv", na_filter=False)[part::parts]
    written = [] if part else [read_pairs()] * REPEATS
    for start in range(0, len(sources), CHUNK):
        written.append(tutor.pairs(sources[start : start + CHUNK]))
        print(written[-1].count().to_dict())
        if time.monotonic() > deadline:
            break
    pd.concat(written).to_csv(ROOT / "pairs" / f"tutored-{part}.tsv", sep="\t", index=False)


if __name__ == "__main__":
    teach() if sys.argv[1] == "teach" else write(*map(int, sys.argv[2:]))
