"""The one way from text into tokens: Treebank-like for English, by character for unspaced scripts.

It is a single pattern rather than nltk's tokeniser because a rewrite needs each token's exact
place in the typed text, and because importing nltk takes as long as importing torch.
"""

import unicodedata

import regex

TOKENISER_ID = "treebank-like-1"

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
UNSPACED_CHARACTER = regex.compile(UNSPACED)
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}_]--{UNSPACED}]"
CLITIC = r"(?:n['’]t|['’](?:s|m|d|re|ve|ll))\b"
TOKEN = regex.compile(
    rf"""
      </?[a-z]+>                        # markup, and the <unk> of some corpora
    | \d+(?:[.,:/]\d+)+
    | {CLITIC}
    | {_LETTER}+(?=n['’]t\b)
    | {_LETTER}+(?:-{_LETTER}+)*
    | \.{{2,}}
    | (?=\S)\X                          # a whole grapheme, so that an emoji stays in one piece
    """,
    regex.VERBOSE | regex.IGNORECASE | regex.VERSION1,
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


def is_number(token: str) -> bool:
    """Digits, or a benchmark's placeholder for them."""
    return _NUMBER.fullmatch(token) is not None


def is_word(token: str) -> bool:
    return any(map(str.isalpha, token)) and not is_number(token)


def fingerprint(text: str) -> str:
    """Equal for lines that differ only in case, punctuation and spacing."""
    return "".join(filter(str.isalnum, fold(text))) or text.strip()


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
