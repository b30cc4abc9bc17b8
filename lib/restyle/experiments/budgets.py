"""How a time budget is divided: each phase's share of the time that is left when it begins."""

from restyle.experiments.parameters import Params


def shares(params: Params, attributes: int) -> dict[str, float]:
    """By patterns of phases' names; the first that matches counts, and any other phase may take it all."""
    rounds: dict[str, float] = {}
    for done in range(params.redraft_rounds):
        share = 1 / (params.redraft_rounds - done)
        rounds |= {f"redrafts-{done}": 0.55 * share, f"redraft-{done}": 0.95 * share**1.5}
    return rounds | {
        "judge-language": 0.8,
        "judge-*": 0.45 / attributes,
        "labeller-*": 0.06,
        "pairs": 0.96,
        "vae": 0.88,
        "predictors": 0.8,
        "orthogonal": 0.02,
        "restricted-*": 0.02,
        "verifier-*": 0.12 / attributes,
        "language*": 0.2,
        "drafts": 0.12,
        "editor": 0.5 if rounds else 0.95,
        "teacher": 0.3,
        "*lessons": 0.1,
        "c_[so]-*": 0.04,
        "erm": 0.04,
        "reconstruction": 0.25,
        "transfer": 0.95,
    }
