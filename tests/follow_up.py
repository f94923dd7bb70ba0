"""One simulated cohort, on which R gave the reference values in these tests."""

import numpy as np
import pandas as pd


def cohort(size=300, seed=0, hazard=1.0, rounded=np.ceil):
    """Whole-number times, so that ties are many. `risk` is the true incidence of 1 by time 5."""
    rng = np.random.default_rng(seed)
    marker, age, other = rng.normal(size=(3, size))
    marker = marker + 0.5 * age
    own, rival = hazard * 0.08 * np.exp(0.7 * marker), 0.06 * np.exp(0.8 * age)
    ends = np.array(
        [rng.uniform(0, 18, size), rng.exponential(1 / own), rng.exponential(1 / rival)]
    )
    columns = {
        "time": rounded(ends.min(axis=0)),
        "cause": ends.argmin(axis=0),
        "marker": marker,
        "age": age,
        "other": other,
        "risk": own / (own + rival) * -np.expm1(-5 * (own + rival)),
    }
    return pd.DataFrame(columns)
