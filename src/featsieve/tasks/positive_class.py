"""Which of two classes are the cases, going by their names."""

import re
from typing import NamedTuple

import pandas as pd

from featsieve.engine.arrays import HostArray

CONTROL = re.compile(
    r"0|false|no|neg|negative|((healthy|normal|adjacent|matched) )?"
    r"(controls?|ctrl|ctl|healthy|hc|normal|benign|unaffected)"
    r"( (group|tissue|(sample|subject|donor|volunteer)s?))?"
)
LIKELY_CONTROL = re.compile(
    r"absent|alive|living|surviv(or|ed)|good|wt|wild ?type|cn|nc|placebo|vehicle|mock|sham|dmso"
    r"|baseline|pre|before|.+ free|(no|not|non|un|without)\b.*|non.+"
    r"|(.* )?(controls?|healthy|normal)( .*)?"
)
NEGATIONS = {"negative": "positive", "neg": "pos", "-": "+"}


class Positive(NamedTuple):
    place: int
    is_guess: bool


def positive_of(labels: HostArray) -> Positive:
    """It is certain only beside an unmistakable control, or as in 0 and 1, or ER- and ER+."""
    typed = list(map(as_typed, labels))
    words = [re.sub(r"(?<=\w)[\W_]+(?=\w)", " ", label) for label in typed]
    are_controls = [bool(CONTROL.fullmatch(word)) for word in words]
    for place, (own, other) in enumerate([typed, typed[::-1]]):
        if any(
            other.endswith(no) and other.removesuffix(no) + yes == own
            for no, yes in NEGATIONS.items()
        ):
            return Positive(place, False)
        if are_controls[1 - place] and not are_controls[place] and (other != "0" or own == "1"):
            return Positive(place, False)
    for signs in (
        [word in ("survivor", "survived", "survivors") for word in words],
        [word == f"un{other}" for word, other in zip(words, words[::-1], strict=True)],
        [bool(LIKELY_CONTROL.fullmatch(word)) for word in words],
    ):
        if sum(signs) == 1:
            return Positive(signs.index(False), True)
    return Positive(int(pd.factorize(labels, sort=True)[0].argmax()), True)


def as_typed(label: object) -> str:
    return str(label).strip().casefold().removesuffix(".0")
