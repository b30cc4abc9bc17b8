"""Words to ids and back. Ids run from the commonest word to the rarest."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import cycle

from restyle.text.tokens import is_number, is_word

SPECIALS = ["<pad>", "<s>", "</s>", "<unk>", "_num_"]
PAD, BOS, EOS, UNK, NUM = range(len(SPECIALS))
FIRST_WORD = len(SPECIALS)

COMMONEST = 150
# The function words of languages that share an alphabet, and some words, with each other.
FOREIGN = frozenset(
    """le la les un une des du et est sont était très pas ne je nous vous il elle à au avec mais ce cette
    el los las es y muy una que de del en por para pero con está era fue tiene estaba lo se su mi
    der die das und ist nicht sehr ein eine ich wir zu mit sind aber auch leider für hat
    è di non molto che per sono ma gli della o os não muito um uma é foi com estava em da
    het een niet van erg zijn maar och är inte det var mycket ikke og jest nie bardzo się bir çok ve
    the and is was of to it with""".split()  # noqa: SIM905
)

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

    def can_read(self, words: Sequence[str]) -> bool:
        """Whether there is a known word, and the words are not those of another language.

        Related languages share many words, but a sentence has few of another's commonest.
        """
        ranks = [self._ids.get(word.lower(), 0) for word in words if is_word(word)]
        usual = sum(0 < rank < COMMONEST for rank in ranks)
        foreign = {word.lower() for word in words} & FOREIGN
        strange = sum(not 0 < self._ids.get(word, 0) < COMMONEST for word in foreign)
        unknown = ranks.count(0)
        return any(ranks) and not (strange and unknown >= 2 and 2 * strange + unknown >= 3 * usual + 3)
