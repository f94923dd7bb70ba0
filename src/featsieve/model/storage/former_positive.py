"""The positive class of a model in format 1 or 2, whose file holds it only if it was named."""

import re
from typing import Any

import pandas as pd

from featsieve.engine.arrays import HostArray
from featsieve.tasks.positive_class import Positive, positive_of

NEGATIVE = re.compile(
    r"(0|0\.0|-|false|no|non|not|neg|negative|controls?|ctrl|ctl|healthy|hc|normal|benign|good"
    r"|unaffected|absent|alive)([\W_].*)?|non.+|.*[\W_](controls?|healthy|normal|negative)",
    re.IGNORECASE,
)


def former_positive(labels: HostArray) -> dict[str, Any]:
    """The class that is not named like a control, or else the later one in sorted order."""
    if len(labels) != 2:
        return {}
    negative = [bool(NEGATIVE.fullmatch(str(label))) for label in labels]
    later = int(pd.factorize(labels, sort=True)[0].argmax())
    place = negative.index(False) if sum(negative) == 1 else later
    is_guess = positive_of(labels) != Positive(place, is_guess=False)
    return {"positive_label": labels.tolist()[place], "positive_was_guessed": is_guess}
