"""A review corpus from a small grammar: what the `smoke` scale learns, in seconds and offline."""

import random

import pandas as pd

NOUNS = {
    "clothing": ["dress", "shirt", "jacket", "scarf", "belt"],
    "home": ["kettle", "pan", "blender", "lamp", "towel"],
    "electronics": ["camera", "speaker", "router", "monitor", "printer"],
    "phones": ["phone", "charger", "case", "headset", "stylus"],
}
ADJECTIVES = [("bad", "good"), ("awful", "great"), ("flimsy", "sturdy"), ("ugly", "lovely")]
VERBS = [("hate", "love"), ("dislike", "like")]
FRAMES = [
    "{owner} {noun} {is} {very}{adjective}",
    "{who} {verb} {owner} {noun}",
    "{who} {verb} {owner} {noun} and {owner} {other}",
    "{owner} {noun} and the {other} are {very}{adjective}",
    "{when} {who} bought a {very}{adjective} {noun}",
    "{when} , {owner} {noun} {is} {adjective} and {who} {verb} it",
    "{very}{adjective} {noun}",
]
FILLERS = {
    "owner": ["the", "this", "my", "our", "that"],
    "is": ["is", "was", "seems", "looks"],
    "very": ["", "", "very ", "really ", "quite "],
    "who": ["i", "we", "they"],
    "when": ["today", "yesterday", "last week", "in june"],
}
SENTIMENTS = ["negative", "positive"]


def reviews(rows: int = 4000, seed: int = 0) -> pd.DataFrame:
    """Distinct sentences with every pairing of sentiment and category, and their opposites."""
    rng = random.Random(seed)
    found: dict[str, tuple[str, str, str, list[str]]] = {}
    while len(found) < rows:
        category, side = rng.choice(list(NOUNS)), rng.randrange(2)
        frame, adjective, verb = rng.choice(FRAMES), rng.choice(ADJECTIVES), rng.choice(VERBS)
        slots = {name: rng.choice(choices) for name, choices in FILLERS.items()}
        slots["noun"], slots["other"] = rng.sample(NOUNS[category], 2)
        both = [frame.format(adjective=adjective[at], verb=verb[at], **slots) + " ." for at in (0, 1)]
        split = rng.choices(["train", "dev", "test"], [0.9, 0.05, 0.05])[0]
        found.setdefault(both[side], (SENTIMENTS[side], category, split, [both[1 - side]]))
    columns = ["text", "sentiment", "category", "split", "references"]
    return pd.DataFrame([(text, *fields) for text, fields in found.items()], columns=columns)
