"""How often a type that was left out of training is flagged as unfamiliar, and a known one.

Each of the ten commonest types is left out in turn. A model is fitted on 70% of the other cells.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import train_test_split

from benchmarks.common import load, markdown, parser_for
from featsieve import ExpressionLimits, PanelModel, Sieve

MOST_TYPES, FEWEST_CELLS = 10, 10


def flagged(counts: sparse.csr_array, types: pd.Series, new: str, size: int, seed: int) -> list:
    known = np.flatnonzero(types != new)
    train, test = train_test_split(known, test_size=0.3, random_state=seed, stratify=types[known])
    sieve = Sieve(size, limits=ExpressionLimits())
    model = PanelModel(sieve, "linear", normalize="panel", check_scale=False, random_state=seed)
    flags = model.fit(counts[train], types[train]).predict_table(counts)["unfamiliar"]
    return [100 * flags[types == new].mean(), 100 * flags[test].mean()]


def main() -> None:
    parser = parser_for(__doc__, ["pbmc3k", "baron_mouse1", "zeisel"])
    parser.add_argument("--size", type=int, default=50)
    args = parser.parse_args()
    for name in args.sets:
        if (data := load(args.data, name)) is None:
            continue
        sizes = pd.Series(data["y"]).value_counts().loc[lambda n: n >= FEWEST_CELLS]
        kept = np.isin(data["y"], sizes.index)
        counts, types = sparse.csr_array(data["X"][kept].astype("f4")), pd.Series(data["y"][kept])
        rows = {
            new: flagged(counts, types, new, args.size, 100 + number)
            for number, new in enumerate(sizes.index[:MOST_TYPES])
        }
        rows["Mean"] = np.mean(list(rows.values()), axis=0)
        table = [[new, *(f"{share:.1f}" for share in row)] for new, row in rows.items()]
        print(
            markdown(name, ["Left out", "Flagged, %", "Known cells flagged, %"], table), flush=True
        )


if __name__ == "__main__":
    main()
