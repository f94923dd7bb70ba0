"""Marker panels for AnnData, in scanpy's style."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from featsieve.engine.tables import Table, dense, read, rows_of
from featsieve.methods.sieve import Sieve
from featsieve.methods.validation import Seed, as_table
from featsieve.study.description import describe_panel, flattened
from featsieve.study.normalisation import Normalize, normalised

GLANCE_ROWS = 200


def select_markers(
    adata: Any,
    groupby: str,
    *,
    n_features_to_select: int | Literal["auto"] = "auto",
    layer: str | None = None,
    key_added: str = "featsieve",
    groups: str | None = None,
    covariates: str | Sequence[str] | None = None,
    normalize: Normalize | Literal["auto"] = "auto",
    random_state: Seed = 0,
    **settings: Any,
) -> None:
    """Find the genes that together best tell the values of an `obs` column apart.

    Parameters
    ----------
    adata : AnnData
        In memory or backed. Its matrix is not changed.
    groupby : str
        The column of `obs` to predict. Cells without a value are left out.
    n_features_to_select : int or "auto", default="auto"
    layer : str, optional
        Use this layer in place of `X`.
    key_added : str, default="featsieve"
        `var` gets the columns KEY_selected, KEY_rank and KEY_score. `uns[KEY]` gets `panel`, the
        names best first; `table`, what each marks and its substitutes; and `params`.
    groups, covariates : str, optional
        Columns of `obs`: each cell's donor, and influences such as batch.
    normalize : "auto", "library", sequence of str or None, default="auto"
        "auto" normalises for library size and takes logs if the values are raw counts.
    random_state : int, RandomState or Generator, default=0
    **settings
        Further parameters of `Sieve`, such as `include`.
    """
    labels = _obs(adata, [groupby])[groupby]
    rows, names = np.flatnonzero(labels.notna()), np.asarray(adata.var_names, dtype=object)
    if layer is not None and layer not in adata.layers:
        raise ValueError(f"There is no layer {layer!r}. The layers are {list(adata.layers)}.")
    table = as_table(adata.X if layer is None else adata.layers[layer])
    table, labels = table if len(rows) == len(labels) else rows_of(table, rows), labels.iloc[rows]
    if isinstance(normalize, str) and normalize == "auto":
        normalize = "library" if _holds_counts(table) else None
    table = normalised(table, normalize, names)

    sieve = Sieve(n_features_to_select, random_state=random_state, **settings)
    given = {"groups": groups, "covariates": covariates}
    known = {name: _obs(adata, keys).iloc[rows] for name, keys in given.items() if keys is not None}
    sieve = sieve._under(sieve._constraints(names, len(names))).fit(table, labels, **known)
    described = describe_panel(sieve, table, labels, feature_names=names)

    adata.var[f"{key_added}_selected"] = sieve.get_support()
    adata.var[f"{key_added}_rank"] = sieve.ranking_
    adata.var[f"{key_added}_score"] = sieve.scores_
    params = {"groupby": groupby, "layer": layer, "task": sieve.task_, **given}
    adata.uns[key_added] = {
        "panel": names[sieve.panel()],
        "table": flattened(described),
        "params": {name: str(value) for name, value in params.items() if value is not None}
        | {"normalized": normalize is not None},
    }


def _obs(adata: Any, keys: str | Sequence[str]) -> pd.DataFrame:
    keys = [keys] if isinstance(keys, str) else list(keys)
    for key in keys:
        if key not in adata.obs:
            raise ValueError(f"obs has no column {key!r}. Its columns are {list(adata.obs)}.")
    return adata.obs[keys]


def _holds_counts(table: Table) -> bool:
    values = dense(
        read(table, np.unique(np.linspace(0, table.shape[0] - 1, GLANCE_ROWS, dtype=int)))
    )
    return bool(np.all((values >= 0) & (values == np.round(values))))
