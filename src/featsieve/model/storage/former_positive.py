"""The positive class of a model in format 1 or 2, whose file holds it only if it was named."""

import re
from dataclasses import replace

import pandas as pd

from featsieve.tasks.classification import Classes
from featsieve.tasks.positive_class import Positive, positive_of

NEGATIVE = re.compile(
    r"(0|0\.0|-|false|no|non|not|neg|negative|controls?|ctrl|ctl|healthy|hc|normal|benign|good"
    r"|unaffected|absent|alive)([\W_].*)?|non.+|.*[\W_](controls?|healthy|normal|negative)",
    re.IGNORECASE,
)


def with_former_positive(classes: Classes) -> Classes:
    """The class that is not named like a control, or else the later one in sorted order."""
    if len(classes.labels) != 2 or classes.positive_label is not None:
        return classes
    negative = [bool(NEGATIVE.fullmatch(str(label))) for label in classes.labels]
    later = int(pd.factorize(classes.labels, sort=True)[0].argmax())
    place = negative.index(False) if sum(negative) == 1 else later
    is_guess = positive_of(classes.labels) != Positive(place, is_guess=False)
    label = classes.labels.tolist()[place]
    return replace(classes, positive_label=label, positive_was_guessed=is_guess)
