"""Drafts that teach the editor length and keywords: shortened, padded, or missing a word."""

import random
from collections import Counter
from typing import Any

from restyle.data.examples import TrainingSet
from restyle.methods.revision.backbones.editor.decoder import Edit
from restyle.text.tokens import is_word
from restyle.text.vocabulary import FIRST_WORD, UNK, Ids

# How often each kind of draft is drawn. The rest differ from their target in style alone.
KINDS = {"same": 0.04, "keyword": 0.13, "longer": 0.09, "shorter": 0.07, "word": 0.04, "empty": 0.01}
UNPUNCTUATED = 0.06  # people often type no closing mark, and should not be given one


class Noise:
    def __init__(self, data: TrainingSet) -> None:
        self.examples = data.examples
        words = data.vocabulary.words
        self.marks = {at for at, word in enumerate(words) if at >= FIRST_WORD and not is_word(word)}
        self.commonest = FIRST_WORD + min(60, len(words) // 10)
        # The corpus's own glue between clauses: its usual inner mark, and "and" where it has one.
        inner = Counter(word for e in self.examples[:5000] for word in e.ids[:-1] if word in self.marks)
        comma = [word for word, _ in inner.most_common(1)]
        conjunction = [word for word in data.vocabulary.encode(["and"]) if word != UNK]
        self.glue = [comma, conjunction or comma, comma + conjunction]

    def neighbour(self, at: int, rng: Any = random) -> Ids:
        """A sentence in the same style: the next one if possible, which often shares the subject."""
        for other in [at + 1, *rng.choices(range(len(self.examples)), k=20)]:
            if other < len(self.examples) and self.examples[other].labels == self.examples[at].labels:
                return self.examples[other].ids
        return self.examples[at].ids

    def join(self, first: Ids, second: Ids, rng: Any = random) -> Ids:
        return self._split(first)[0] + rng.choice(self.glue) + second

    def edit(self, flipped: Ids, target: Ids, at: int) -> Edit:
        """One way to reach `target`, which is example `at` or a rewrite in that example's style."""
        if random.random() < UNPUNCTUATED:
            flipped, target = self._split(flipped)[0], self._split(target)[0]
        kind = random.choices([*KINDS, "style"], [*KINDS.values(), 1 - sum(KINDS.values())])[0]
        if kind == "style":
            return Edit(flipped, target, tell_length=random.random() < 0.05)
        draft = random.choice([flipped, target])
        if kind == "keyword":
            return self._ask_for_keyword(Edit(draft, target, tell_length=random.random() < 0.1))
        if kind == "longer":
            edit = self._lengthen(draft, target, self.neighbour(at))
        elif kind == "shorter":
            edit = Edit(self._pad(draft), target, tell_length=True)
        elif kind == "word":
            place = random.randrange(len(draft) or 1)
            return Edit(draft[:place] + self._span(random.randint(0, 1)) + draft[place + 1 :], target)
        else:
            return Edit(target if kind == "same" else [], target)
        return self._ask_for_keyword(edit) if random.random() < 0.2 else edit

    def _split(self, ids: Ids) -> tuple[Ids, Ids]:
        """A sentence's body, and its closing mark."""
        return (ids[:-1], ids[-1:]) if len(ids) > 1 and ids[-1] in self.marks else (ids, [])

    def _span(self, size: int) -> Ids:
        body = self._split(random.choice(self.examples).ids)[0]
        start = random.randint(0, max(0, len(body) - size))
        return body[start : start + size]

    def _lengthen(self, draft: Ids, target: Ids, neighbour: Ids) -> Edit:
        if len(target) < 8 or random.random() < 0.35:
            return Edit(
                draft, self.join(target, self._split(neighbour)[0] + self._split(target)[1]), tell_length=True
            )
        body, mark = self._split(draft)
        for _ in range(2):
            size = random.randint(0, len(body) * 2 // 5)
            start = min(random.randint(0, len(body) + 3), len(body) - size)
            body = body[:start] + body[start + size :]
        return Edit(body + mark, target, tell_length=True)

    def _pad(self, draft: Ids) -> Ids:
        body, mark = self._split(draft)
        extra = random.randint(1, min(14, len(draft) + 2))
        while extra > 0:
            span = self._span(random.randint(1, extra)) or [UNK]
            place = random.choice([0, len(body), random.randint(0, len(body))])
            body, extra = body[:place] + span + body[place:], extra - len(span)
        return body + mark

    def _ask_for_keyword(self, edit: Edit) -> Edit:
        """Take a word of substance out of the draft, alone or with its phrase, and ask for it."""
        places = [at for at, word in enumerate(edit.target) if word == UNK or word >= self.commonest]
        if not places:
            return edit
        place, draft = random.choice(places), edit.draft
        if edit.target[place] in draft:
            at = draft.index(edit.target[place])
            if random.random() < 0.2:
                draft = draft[:at] + self._span(1) + draft[at + 1 :]
            else:
                start = at
                while start > max(0, at - 2) and draft[start - 1] < self.commonest and random.random() < 0.75:
                    start -= 1
                draft = draft[:start] + draft[at + 1 :]
        return Edit(draft, edit.target, place, edit.tell_length)
