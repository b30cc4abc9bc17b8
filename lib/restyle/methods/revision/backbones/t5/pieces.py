"""Words to T5's lower-case pieces and back. Capitals travel beside the ids, as a flag."""

from collections.abc import Sequence

from tokenizers import Tokenizer
from tokenizers.models import Unigram

from restyle.text.tokens import UNBREAKABLE, tokenise
from restyle.text.typed import plain_text
from restyle.text.vocabulary import EOS, UNK, Ids

SPACE = "▁"
# Stand-ins for what must be copied whole. Text is lower case here, so capitals are free to use.
SLOTS = "XYZQKVWJ"
RESERVED = ["<pad>", "<s>", "</s>", "<unk>", *(SPACE + slot for slot in SLOTS)]
LONGEST_NUMBER = 4  # characters; a longer code or figure is copied whole


class Pieces:
    def __init__(self, pieces: Sequence[str], scores: Sequence[float]) -> None:
        self.pieces = list(pieces)
        self._model = Tokenizer(Unigram(list(zip(pieces, scores, strict=True)), UNK))
        self._letters = {piece for piece in pieces if len(piece) == 1} - {SPACE, "_"}
        self.opens = [0] * (UNK + 1) + list(map(_tokens_opened, pieces[UNK + 1 :]))  # to count a length

    def opaque(self, words: Sequence[str]) -> list[str]:
        """The distinct words that get a slot: links, codes, and what the pieces cannot spell."""
        found = (
            word
            for word in words
            if not self._letters.issuperset(word.lower())
            or (len(word) > LONGEST_NUMBER and sum(map(str.isdigit, word)) > 2)
            or UNBREAKABLE.fullmatch(word)
        )
        return list(dict.fromkeys(found))

    def encode(self, words: Sequence[str], opaque: Sequence[str]) -> tuple[Ids, list[bool]]:
        """Ids closed by the end token, and whether each belongs to a name."""
        slots = {word: SLOTS[at % len(SLOTS)] for at, word in enumerate(opaque)}
        chunks = plain_text([f" {slots[word]}" if word in slots else word for word in words]).split()
        ids, names = [], []
        for chunk in chunks:
            slot = chunk[0] in SLOTS and not chunk[1:2].isalnum()
            found = self._model.encode(SPACE + (chunk[0] + chunk[1:].lower() if slot else chunk.lower())).ids
            ids += found
            names += [not slot and chunk != chunk.lower()] * len(found)
        return [*ids, EOS], [*names, False]

    def decode(self, ids: Ids, opaque: Sequence[str], source: Sequence[str]) -> list[str]:
        """Words, with the slots filled and the capitals of the source's names."""
        first = len(RESERVED) - len(SLOTS)
        text = "".join(f" <slot{at - first}> " if at < len(RESERVED) else self.pieces[at] for at in ids)
        spelt = {word.lower(): word for word in source if word.lower() not in source}
        spelt |= {f"<slot{at}>": word for at, word in enumerate(opaque)}
        return [spelt.get(word, word) for word in tokenise(text.replace(SPACE, " "))]


def _tokens_opened(piece: str) -> int:
    text = piece.removeprefix(SPACE)
    if text and not text[0].isalnum() and piece != "-":
        return len(tokenise(text))
    return piece.startswith(SPACE)
