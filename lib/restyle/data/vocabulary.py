"""Words to ids and back. Ids run from the commonest word to the rarest."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import cycle

from restyle.data.tokens import is_number, is_word

SPECIALS = ["<pad>", "<s>", "</s>", "<unk>", "_num_"]
PAD, BOS, EOS, UNK, NUM = range(len(SPECIALS))
FIRST_WORD = len(SPECIALS)

Ids = list[int]


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        # Specials are left out, so that a typed "</s>" is only an unknown word.
        self._ids = {word: at for at, word in enumerate(self.words) if at >= FIRST_WORD}

    @classmethod
    def build(cls, sentences: Iterable[Sequence[str]], size: int) -> "Vocabulary":
        """The commonest words, of those seen twice or more."""
        counts = Counter(word for sentence in sentences for word in sentence)
        common = (word for word, count in counts.most_common() if count > 1)
        words = [word for word in common if word not in SPECIALS and not is_number(word)]
        return cls((SPECIALS + words)[:size])

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, words: Iterable[str]) -> Ids:
        return [self._ids.get(word) or (NUM if is_number(word) else UNK) for word in words]

    def decode(self, ids: Iterable[int], source: Sequence[str] = ()) -> list[str]:
        """Spell ids out; unknown words and numbers are those of `source`, in their order."""
        known = list(zip(self.encode(source), source, strict=True))
        fillers = {slot: cycle([word for at, word in known if at == slot]) for slot in (UNK, NUM)}
        return [next(fillers[at], SPECIALS[at]) if at in fillers else self.words[at] for at in ids]

    def can_read(self, words: Iterable[str]) -> bool:
        return any(word in self._ids and is_word(word) for word in words)
