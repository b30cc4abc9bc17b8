"""The one way from text into tokens: Treebank-like for English, by character for unspaced scripts.

It is a single pattern rather than nltk's tokeniser because a rewrite needs each token's exact
place in the typed text, and because importing nltk takes as long as importing torch.
"""

import unicodedata
from collections.abc import Sequence

import regex

TOKENISER_ID = "treebank-like-1"

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
UNSPACED_CHARACTER = regex.compile(UNSPACED)
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}_]--{UNSPACED}]"
CLITIC = r"(?:n['’]t|['’](?:s|m|d|re|ve|ll))\b"
_UNBREAKABLE = r"""
      </?(?!unk>)[a-z][\w-]*(?:\s+[\w:-]+=(?:"[^"]*"|'[^']*'|[^\s<>]+))*\s?/?>       # markup
    | (?:[a-z]{2,9}://|www\.)[^\s<>"]*[^\s<>".,!?;:)\]'’”]                           # a link
    | [\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+                                              # an address
    | (?:[\w-]{1,63}\.){1,5}(?:com|org|net|edu|gov|io|co|ly|uk)\b(?:/[^\s<>"]*[\w/])?  # a bare link
    | (?<!\w)[@\#]\w*\p{L}\w*                                                        # a handle or a tag
    | (?:v\d+(?:\.\d+)+|\d+(?:\.\d+){2,})(?:[-+]?\w+(?:\.\d+)*)?                     # a version
"""
_FLAGS = regex.VERBOSE | regex.IGNORECASE | regex.VERSION1
_QUICK = "(?-f)"  # full case folding, which would match "ß" with "ss", is fifteen times slower
UNBREAKABLE = regex.compile(_QUICK + _UNBREAKABLE, _FLAGS)
TOKEN = regex.compile(
    rf"""{_QUICK}
      {_UNBREAKABLE}
    | <unk>                             # of some corpora
    | \d+(?:[.,:/]\d+)+
    | {CLITIC}
    | {_LETTER}+(?=n['’]t\b)
    | {_LETTER}+(?:-{_LETTER}+)*
    | \.{{2,}}
    | (?=\S)\X                          # a whole grapheme, so that an emoji stays in one piece
    """,
    _FLAGS,
)
_NUMBER = regex.compile(r"[\d.,:/]*\d|_num_|num_num|num_extend")
_ABBREVIATIONS = frozenset(["dr", "mr", "mrs", "ms", "st", "ave", "jr", "vs", "etc", "prof", "oz"])
_STOPS = frozenset(".!?。！？")
_CLOSERS = _STOPS | frozenset("\"'”’)]»")
_PAUSES = frozenset(",;:，；、")
MAX_SENTENCE = 40  # tokens; a longer sentence is handled in pieces

Span = tuple[int, int]


def fold(text: str) -> str:
    """The spelling that models see: lower case, composed accents, straight apostrophes."""
    return unicodedata.normalize("NFC", text).lower().replace("’", "'")


def tokenise(text: str) -> list[str]:
    return TOKEN.findall(fold(text))


def fold_but_names(typed: Sequence[str]) -> list[str]:
    """Folded tokens, except that those whose capitals suggest a name keep an initial one."""
    capital = [token[0].isupper() and not token.isupper() for token in typed]
    words = [at for at, token in enumerate(typed) if token[0].isalpha()]
    if not any(typed[at].islower() and typed[at] != "n't" for at in words):  # A Title, or SHOUTING
        return list(map(fold, typed))
    opener = words[0]
    linked = typed[opener + 1 : opener + 2] in (["and"], ["&"], ["of"], ["'s"])
    capital[opener] &= any(capital[opener + 1 + linked : opener + 2 + linked])
    return [
        fold(token).capitalize() if name else fold(token) for token, name in zip(typed, capital, strict=True)
    ]


def is_number(token: str) -> bool:
    """Digits, or a benchmark's placeholder for them."""
    return _NUMBER.fullmatch(token) is not None


def is_word(token: str) -> bool:
    return any(map(str.isalpha, token)) and not is_number(token)


def fingerprint(text: str) -> str:
    """Equal for lines that differ only in case, punctuation and spacing."""
    return "".join(filter(str.isalnum, fold(text))) or text.strip()


def masked(text: str, phrases: Sequence[str]) -> str:
    """The text with each phrase, where it stands as whole words, turned into one word of its length."""
    patterns = [r"\s+".join(map(regex.escape, phrase.replace("’", "'").split())) for phrase in phrases]
    if not patterns:
        return text
    either = "|".join(sorted(patterns, key=len, reverse=True)).replace("'", "['’]")
    whole = rf"(?<!{_LETTER})(?:{either})(?!{_LETTER})"
    return regex.sub(whole, lambda found: "ǂ" * len(found[0]), text, flags=regex.IGNORECASE | regex.VERSION1)


def sentence_spans(text: str) -> list[list[Span]]:
    """Where each token of each sentence lies in `text`."""
    sentences: list[list[Span]] = [[]]
    before, stopped, last_end = "", False, 0
    for match in TOKEN.finditer(text):
        token, gap = match.group(), text[last_end : match.start()]
        continues = token in _STOPS or (token in _CLOSERS and not gap)
        if "\n" in gap or (stopped and not continues and (gap or not before.isascii())):
            sentences.append([])
        abbreviated = token == "." and (before.lower() in _ABBREVIATIONS or _is_initial(before))
        stopped = (token in _STOPS and not abbreviated) or (stopped and continues)
        sentences[-1].append(match.span())
        before, last_end = token, match.end()
    return [piece for spans in sentences if spans for piece in _pieces(text, spans)]


def sentences(text: str) -> list[list[str]]:
    """The tokens of each sentence."""
    return [[fold(text[start:end]) for start, end in spans] for spans in sentence_spans(text)]


def _is_initial(token: str) -> bool:
    return len(token) == 1 and token.isalpha() and token.isascii() and token != "t"


def _pieces(text: str, spans: list[Span]) -> list[list[Span]]:
    """Halve an overlong sentence, at the pause nearest its middle if there is one."""
    if len(spans) <= MAX_SENTENCE:
        return [spans]
    middle = len(spans) // 2
    inner = range(middle // 2, middle + middle // 2)
    pauses = [at + 1 for at in inner if text[slice(*spans[at])] in _PAUSES]
    cut = min(pauses, key=lambda at: abs(at - middle), default=middle)
    return _pieces(text, spans[:cut]) + _pieces(text, spans[cut:])
