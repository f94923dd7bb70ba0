"""Every selector, as a function of the panel size."""

import pytest

from featsieve import Sieve

SELECTORS = {
    "sieve": lambda k: Sieve(k, random_state=0),
}

every_selector = pytest.mark.parametrize("make", SELECTORS.values(), ids=SELECTORS)
