"""How the folds' panels do on held-out cells: type by type, and in a less sensitive assay."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix, f1_score, recall_score

from featsieve.cells.neighbours import neighbours_kept
from featsieve.data.probes import spread
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table, dense, read, stored_blocks
from featsieve.evaluation.summary import Evaluation
from featsieve.tasks.classification import Classes

AS_MEASURED, EQUAL_DEPTH = "as measured", "equal depth in every type"
THINNED = {"half the counts": 0.5, "a fifth of the counts": 0.2}
MOST_CELLS, MOST_GENES = 1000, 2000  # of a fold, for its neighbourhoods
OFTEN, MOST_CONFUSIONS = 0.05, 3


@dataclass(frozen=True)
class Trial:
    """Every held-out row of the headline's folds, one after another."""

    evaluation: Evaluation
    classes: Classes

    @property
    def truth(self) -> HostArray:
        return self.classes.codes[np.concatenate([fold.test for fold in self.evaluation.held_out])]

    @property
    def calls(self) -> HostArray:
        return self.classes.codes_of(self.evaluation.predictions["prediction"].to_numpy())

    def by_type(self) -> pd.DataFrame:
        """Each type's recall, and the types that its cells are often taken for."""
        labels = self.classes.labels
        counts = confusion_matrix(self.truth, self.calls, labels=np.arange(len(labels)))
        tested = counts.sum(axis=1, keepdims=True)
        shares = counts / np.where(tested > 0, tested, np.nan)
        recall = shares.diagonal().copy()
        np.fill_diagonal(shares, 0)
        confusions = [
            [f"{labels[j]} ({row[j]:.0%})" for j in np.argsort(-row) if row[j] >= OFTEN]
            for row in shares
        ]
        return pd.DataFrame(
            {"recall": recall, "confused_with": [each[:MOST_CONFUSIONS] for each in confusions]}
        )

    def scores(self, levels: Mapping[str, Classes], counts: Table | None) -> pd.DataFrame:
        """At each level of the labels; and with the raw counts, for the model's own assay."""
        rows = {AS_MEASURED: _scores(self.truth, self.calls)}
        for name, level in levels.items():
            above = np.zeros(len(self.classes.labels), dtype=int)
            above[self.classes.codes] = level.codes
            rows[f"by {name}"] = _scores(above[self.truth], above[self.calls])
        if counts is not None:
            rows |= {name: _scores(self.truth, calls) for name, calls in self._thinned(counts)}
        return pd.DataFrame(rows).T.rename_axis("condition").reset_index()

    def neighbours_kept(self, table: Table) -> float:
        """Among each fold's held-out cells, against the genes that vary most in them."""
        kept = []
        for fold in self.evaluation.held_out:
            cells = read(table, np.sort(fold.test[spread(len(fold.test), MOST_CELLS)]))
            variances = np.nan_to_num((cells * cells).mean(axis=0) - cells.mean(axis=0) ** 2)
            parts = np.argsort(-variances)[:MOST_GENES], fold.panel
            kept.append(neighbours_kept(*(np.nan_to_num(dense(cells[:, j])) for j in parts)))
        return float(np.mean(kept))

    def _thinned(self, counts: Table) -> Iterator[tuple[str, HostArray]]:
        """What the folds' own predictors call the cells, if each count is kept by chance."""
        rng, n_rows = np.random.default_rng(0), len(self.classes)
        chances = {name: np.full(n_rows, share) for name, share in THINNED.items()}
        chances[EQUAL_DEPTH] = self._chances_for_equal_depth(counts)
        calls: dict[str, list[Any]] = {name: [] for name in chances}
        for fold, model in zip(self.evaluation.held_out, self.evaluation.models, strict=True):
            columns = np.sort(fold.panel)
            steps, order = model.preprocessor_.within(columns), columns.searchsorted(fold.panel)
            whole = np.nan_to_num(dense(read(counts, fold.test, columns))).round().astype(int)
            for name, chance in chances.items():
                thinned = rng.binomial(whole, chance[fold.test, None]).astype(np.float32)
                calls[name].append(model.predictor_.predict(steps.of_panel(thinned, order)))
        return ((name, self.classes.codes_of(np.concatenate(each))) for name, each in calls.items())

    def _chances_for_equal_depth(self, counts: Table) -> HostArray:
        """Those that bring each type's median depth down to the lowest."""
        parts = stored_blocks(counts, np.arange(counts.shape[1]))
        depths = pd.Series(np.concatenate([piece.sum(axis=1) for _, piece in parts]))
        usual = depths.groupby(self.classes.codes).transform("median").clip(lower=1)
        return (usual.min() / usual).fillna(1).to_numpy()


def _scores(truth: HostArray, calls: HostArray) -> dict[str, float]:
    present = np.unique(truth)
    return {
        "balanced_accuracy": recall_score(truth, calls, labels=present, average="macro"),
        "macro_f1": f1_score(truth, calls, labels=present, average="macro"),
    }
