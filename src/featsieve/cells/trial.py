"""How the folds' panels do on held-out cells: type by type, and in a less sensitive assay."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix, f1_score
from sklearn.neighbors import NearestNeighbors

from featsieve.data.probes import spread
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import SomeRows, Table, dense, read, stored_blocks
from featsieve.evaluation.summary import Evaluation
from featsieve.tasks.classification import Classes
from featsieve.tasks.splits import stratified_sample

AS_MEASURED, EQUAL_DEPTH = "as measured", "equal depth in every type"
THINNED = {"half the counts": 0.5, "a fifth of the counts": 0.2}
MOST_CELLS, MOST_GENES = 1000, 2000  # of a fold, for its neighbourhoods
MOST_FOLDS = 2  # likewise
COMPONENTS, NEIGHBOURS = 50, (5, 10, 15, 20, 25, 30)
MOST_THINNED = 20_000
MOST_CONFUSIONS = 3


@dataclass(frozen=True)
class Trial:
    """Every held-out row of the headline's folds, one after another."""

    evaluation: Evaluation
    classes: Classes

    @cached_property
    def rows(self) -> HostArray:
        return np.concatenate([fold.test for fold in self.evaluation.held_out])

    @cached_property
    def truth(self) -> HostArray:
        return self.classes.codes[self.rows]

    @cached_property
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
        likeliest = np.argsort(-shares, axis=1)[:, :MOST_CONFUSIONS]
        confusions = [
            [f"{labels[j]} ({_percent(row[j])})" for j in others if row[j] > 0]
            for row, others in zip(shares, likeliest, strict=True)
        ]
        return pd.DataFrame({"recall": recall, "confused_with": confusions})

    def scores(self, levels: Mapping[str, Classes], counts: Table | None) -> pd.DataFrame:
        """At each level of the labels; and with the raw counts, for the model's own assay."""
        rows = {AS_MEASURED: _scores(self.truth, self.calls)}
        for name, level in levels.items():
            above = np.zeros(len(self.classes.labels), dtype=int)
            above[self.classes.codes] = level.codes
            rows[f"by {name}"] = _scores(above[self.truth], above[self.calls])
        if counts is not None:
            rows |= self._thinned(counts)
        return pd.DataFrame(rows).T.rename_axis("condition").reset_index()

    def neighbours_kept(self, table: Table) -> float:
        """Among a fold's held-out cells, against the genes that vary most in them."""
        kept = []
        for fold in self.evaluation.held_out[:MOST_FOLDS]:
            cells = read(table, np.sort(fold.test[spread(len(fold.test), MOST_CELLS)]))
            variances = np.nan_to_num((cells * cells).mean(axis=0) - cells.mean(axis=0) ** 2)
            parts = np.argsort(-variances)[:MOST_GENES], fold.panel
            kept.append(neighbours_kept(*(np.nan_to_num(dense(cells[:, j])) for j in parts)))
        return float(np.mean(kept))

    def _thinned(self, counts: Table) -> dict[str, dict[str, float]]:
        """The scores of the folds' own predictors, if each count is kept by chance."""
        rng, folds = np.random.default_rng(0), self.evaluation.held_out
        stands_for = stratified_sample(self.truth, MOST_THINNED, rng)
        taken = np.flatnonzero(stands_for)
        rows, truth = self.rows[taken], self.truth[taken]
        fold_of = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])[taken]
        chances = {name: np.full(len(rows), share) for name, share in THINNED.items()}
        chances[EQUAL_DEPTH] = _chances_for_equal_depth(SomeRows(counts, rows), truth)
        calls = {name: np.zeros_like(truth) for name in chances}
        for number in np.unique(fold_of):
            model, at = self.evaluation.models[number], fold_of == number
            columns = np.sort(model.panel_)
            steps, order = model.preprocessor_.within(columns), columns.searchsorted(model.panel_)
            whole = np.nan_to_num(dense(read(counts, rows[at], columns))).round().astype(int)
            for name, chance in chances.items():
                thinned = rng.binomial(whole, chance[at, None]).astype(np.float32)
                called = model.predictor_.predict(steps.of_panel(thinned, order))
                calls[name][at] = self.classes.codes_of(called)
        return {name: _scores(truth, each, stands_for[taken]) for name, each in calls.items()}


def neighbours_kept(full: HostArray, panel: HostArray) -> float:
    """The share of a cell's nearest neighbours among all genes that the panel finds too.

    As in spapros, they are found on 50 principal components, and several numbers are averaged.
    """
    if len(full) <= 2 * max(NEIGHBOURS):
        return np.nan
    same = _neighbours(full)[:, :, None] == _neighbours(panel)[:, None, :]
    return float(np.mean([same[:, :k, :k].sum() / (k * len(same)) for k in NEIGHBOURS]))


def _neighbours(values: HostArray) -> HostArray:
    if min(values.shape) > COMPONENTS:
        values = PCA(COMPONENTS, random_state=0).fit_transform(values)
    search = NearestNeighbors(n_neighbors=max(NEIGHBOURS)).fit(values)
    return search.kneighbors(return_distance=False)


def balanced_accuracy(truth: HostArray, calls: HostArray) -> float:
    return float(pd.Series(truth == calls).groupby(truth).mean().mean())


def _chances_for_equal_depth(counts: Table, types: HostArray) -> HostArray:
    """Those that bring each type's median depth down to the lowest."""
    parts = stored_blocks(counts, np.arange(counts.shape[1]))
    depths = pd.Series(np.concatenate([piece.sum(axis=1) for _, piece in parts]))
    usual = depths.groupby(types).transform("median").clip(lower=1)
    return (usual.min() / usual).fillna(1).to_numpy()


def _scores(
    truth: HostArray, calls: HostArray, weights: HostArray | None = None
) -> dict[str, float]:
    f1 = f1_score(truth, calls, labels=np.unique(truth), average="macro", sample_weight=weights)
    return {"balanced_accuracy": balanced_accuracy(truth, calls), "macro_f1": f1}


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"
