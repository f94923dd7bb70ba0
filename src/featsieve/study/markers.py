"""Marker panels for AnnData, in scanpy's style."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from featsieve.cells.cell_typing import CellTyping
from featsieve.cells.expression import Expression
from featsieve.data.conversion import as_table
from featsieve.data.dataset import Dataset
from featsieve.data.labels import narrowed, tidied
from featsieve.data.names import distinguished
from featsieve.data.spellings import NO_LABEL, as_text, texts
from featsieve.engine.tables import rows_of
from featsieve.evaluation.evaluate import evaluation_of
from featsieve.preprocessing.depth import Normalize
from featsieve.preprocessing.kinds import Kinds
from featsieve.report.tables import flattened, lists_as_text
from featsieve.selectors.arguments import Seed
from featsieve.selectors.description import describe_panel
from featsieve.selectors.sieve import Sieve
from featsieve.study.notes import tell
from featsieve.study.selection import chosen_panel, set_up
from featsieve.tasks.hierarchy import Hierarchy, finest_level, with_undivided_classes

NOT_SCANPYS_GROUPS = (
    "`groups` is the column of obs that names each cell's donor, and not, as in scanpy, a list of "
    "clusters. To tell only some clusters apart, pass adata[adata.obs[groupby].isin(clusters)]."
)


def select_markers(
    adata: Any,
    groupby: str | Sequence[str],
    *,
    n_features_to_select: int | Literal["auto"] = "auto",
    layer: str | None = None,
    gene_symbols: str | None = None,
    key_added: str = "featsieve",
    groups: str | None = None,
    covariates: str | Sequence[str] | None = None,
    kinds: Kinds = None,
    normalize: Normalize = "auto",
    min_detection: float | Literal["auto"] | None = "auto",
    max_share: float | None = None,
    folds: int | None = None,
    random_state: Seed = 0,
    **settings: Any,
) -> None:
    """Find the genes that together best tell the values of an `obs` column apart.

    Unlike in scanpy, `groups` names the donors and not some of the clusters.

    Parameters
    ----------
    adata : AnnData
        In memory or backed. Its matrix is not changed.
    groupby : str or list of str
        The column of `obs` to predict, or several, such as class and subtype. Cells without a
        value, or with one such as "" or "nan", are left out. A class without any subtype stays.
    n_features_to_select : int or "auto", default="auto"
    layer : str, optional
        Use this layer in place of `X`, or "raw" for `adata.raw`, whose panel can hold genes that
        `var` lacks.
    gene_symbols : str, optional
        A column of `var`. Genes may be given by these names too, and the results use them.
    key_added : str, default="featsieve"
        `var` gets the columns KEY_selected, KEY_rank and KEY_score. `uns[KEY]` gets `panel`, the
        names best first; `table`, what each marks and its substitutes; and `params`. For classes
        it also gets `markers`, by type; `types`, a table; and what scanpy's plots of ranked genes
        read. If several label columns together make up the types, `obs` gets KEY_type.
    groups : str, optional
        The column of `obs` that names each cell's donor. No split has a donor on both sides.
    covariates : str or list of str, optional
        Columns of `obs` with influences such as batch.
    kinds, normalize : optional
        As for `run_study`.
    min_detection, max_share : float, optional
        As for `ExpressionLimits`. "auto" applies only if the values behave as single cells do.
    folds : int, optional
        Repeat the selection in so many folds. `types` then has each type's held-out recall and
        what it is confused with, and `uns[KEY]` has `held_out` scores and `neighbours_kept`.
    random_state : int, RandomState or Generator, default=0
    **settings
        Further parameters of `Sieve`, such as `include`, `exclude`, `candidates`, `costs`,
        `min_markers` and `variation`. The first four also take the name of a column of `var`.
    """
    _refuse_clusters(adata, groupby, groups)
    rows, labels, hierarchy = _labelled(_obs(adata, groupby))
    matrix, var = _matrix(adata, layer)
    raw, ids = as_table(matrix), _distinct(var.index)
    raw = raw if len(rows) == raw.shape[0] else rows_of(raw, rows)
    symbols = _symbols(var, gene_symbols)
    given = {"groups": groups, "covariates": covariates}
    known = {
        name: _obs(adata, keys).iloc[rows].reset_index(drop=True)
        for name, keys in given.items()
        if keys is not None
    }
    aliases = None if gene_symbols is None else symbols
    cells = texts(adata.obs_names[rows])
    data = Dataset(
        raw,
        ids,
        np.array(cells, object),
        labels,
        aliases=aliases,
        var=var.set_axis(ids),
        places=cells,
    )
    settings.setdefault("hierarchy", hierarchy)
    sieve = Sieve(n_features_to_select, **settings)
    setup = set_up(
        data,
        selector=sieve,
        kinds=kinds,
        normalize=normalize,
        min_detection=min_detection,
        max_share=max_share,
        folds=folds,
        random_state=random_state,
        **known,
    )
    training = setup.training_set()
    sieve = chosen_panel(setup, training, n_jobs=None, verbose=False)
    for sentence in sieve.unmet_:
        warnings.warn(sentence, stacklevel=2)

    panel = sieve.panel()
    found: dict[str, Any] = {
        "panel": symbols[panel],
        "table": flattened(describe_panel(sieve, training.table, labels, feature_names=symbols)),
    }
    if (classes := setup.samples.target.as_classes()) is not None:
        expression = Expression.of(training.table, classes, panel, symbols)
        typing = CellTyping.of(expression, single_cells=setup.audit.single_cells)
        if folds is not None:
            tested = evaluation_of(setup, ks=[], cv=folds, baselines=(), n_jobs=1)
            typing = typing.tested(tested, training, sieve)
        found["table"] = found["table"].join(typing.genes)
        found |= _about_types(typing) | _as_ranked_genes(expression, panel, var.index)
    elif folds is not None:
        raise ValueError("`folds` scores types. For any other target, use run_study.")

    is_complete = labels.name in adata.obs and adata.obs[labels.name].iloc[rows].notna().all()
    column = labels.name if is_complete else f"{key_added}_type"
    if column != labels.name:
        adata.obs[column] = labels.set_axis(rows).reindex(range(adata.n_obs)).array
    _annotate(adata, key_added, sieve, ids)
    params = {"groupby": column, "layer": layer, "gene_symbols": gene_symbols, **given}
    params |= {"task": sieve.task_, "method": "featsieve", "reference": "rest"}
    found["params"] = {name: str(value) for name, value in params.items() if value is not None}
    found["params"] |= {"normalized": setup.audit.normalize is not None, "use_raw": layer == "raw"}
    adata.uns[key_added] = found


def _refuse_clusters(adata: Any, groupby: Any, groups: Any) -> None:
    if groups is None:
        return
    labels, keys = _obs(adata, groupby), np.ravel(groups).tolist()
    clusters = {"all", *map(str, pd.unique(labels.to_numpy().ravel()))}
    is_donor_column = len(keys) == 1 and keys[0] in adata.obs and keys[0] not in labels
    is_misspelt = isinstance(groups, str) and groups not in clusters and groups not in labels
    if not (is_donor_column or is_misspelt):
        raise ValueError(NOT_SCANPYS_GROUPS)


def _obs(adata: Any, keys: str | Sequence[str]) -> pd.DataFrame:
    keys = [keys] if isinstance(keys, str) else list(keys)
    for key in keys:
        if key not in adata.obs:
            raise ValueError(f"obs has no column {key!r}. Its columns are {list(adata.obs)}.")
    return adata.obs[keys]


def _matrix(adata: Any, layer: str | None) -> tuple[Any, pd.DataFrame]:
    """The matrix, and the table of its genes."""
    if layer is None:
        return adata.X, adata.var
    if layer in adata.layers:
        return adata.layers[layer], adata.var
    if layer == "raw" and adata.raw is not None:
        return adata.raw.X, adata.raw.var
    layers = [*adata.layers, *(["raw"] if adata.raw is not None else [])]
    raise ValueError(f"There is no layer {layer!r}. The layers are {layers}.")


def _labelled(columns: pd.DataFrame) -> tuple[np.ndarray, pd.Series, Hierarchy]:
    """The rows that have every label, and their finest. Numbers in categories stay classes."""
    tidy = with_undivided_classes(columns.reset_index(drop=True).apply(tidied, args=(NO_LABEL,)))
    rows = np.flatnonzero(tidy.notna().all(axis=1))
    tidy = tidy.iloc[rows].reset_index(drop=True).apply(narrowed)
    if tidy.shape[1] > 1:
        labels, hierarchy = finest_level(tidy)
        return rows, labels.astype("category"), hierarchy
    labels = tidy.iloc[:, 0]
    return rows, labels.astype("category") if columns.dtypes.iloc[0] == "category" else labels, None


def _distinct(names: pd.Index) -> np.ndarray:
    return np.array(distinguished([*map(as_text, names)]), dtype=object)


def _symbols(var: pd.DataFrame, column: str | None) -> np.ndarray:
    """A gene without a symbol goes by its name."""
    if column is None:
        return _distinct(var.index)
    if column not in var:
        raise ValueError(f"var has no column {column!r}. Its columns are {list(var)}.")
    symbols = np.array(texts(var[column]), dtype=object)
    return np.where(symbols == "", _distinct(var.index), symbols)


def _about_types(typing: CellTyping) -> dict[str, Any]:
    markers = zip(typing.types["type"], typing.types["markers"], strict=True)
    found: dict[str, Any] = {
        # In an .h5ad file, a slash in a key would begin a folder.
        "markers": {str(label).replace("/", "|"): genes for label, genes in markers if genes},
        "types": lists_as_text(typing.types),
    }
    if typing.crowding is not None:
        found["crowding"] = typing.crowding.note()
        tell(found["crowding"])
    if typing.scores is None:
        return found
    for alert in typing.alerts():
        warnings.warn(alert, stacklevel=3)
    return found | {"held_out": typing.scores, "neighbours_kept": typing.neighbours_kept}


def _as_ranked_genes(
    expression: Expression, panel: np.ndarray, genes: pd.Index
) -> dict[str, np.recarray]:
    """For each type, the panel in the order of its effects there, as `rank_genes_groups` has it.

    Some of scanpy's plots want every gene, so the others follow, without figures. There are no
    p-values, since the genes were chosen on these cells.
    """
    effects, types = expression.effects.to_numpy(), [*map(str, expression.effects.index)]
    order, others = (
        np.argsort(-effects, axis=1, kind="stable"),
        np.delete(np.arange(len(genes)), panel),
    )
    columns = np.hstack([panel[order], np.tile(others, (len(types), 1))])
    tables = {"names": genes.to_numpy(dtype=object)[columns]}
    for name in ("scores", "logfoldchanges", "pvals", "pvals_adj"):
        tables[name] = np.full(columns.shape, np.nan, np.float32)
    for name, values in {
        "scores": effects,
        "logfoldchanges": expression.log_fold_changes(),
    }.items():
        tables[name][:, : len(panel)] = np.take_along_axis(values, order, axis=1)
    return {
        name: pd.DataFrame(table.T, columns=types).to_records(index=False)
        for name, table in tables.items()
    }


def _annotate(adata: Any, key: str, sieve: Sieve, names: np.ndarray) -> None:
    """`raw` can have other genes than `var`. Those that it lacks come last, with no score."""
    at = pd.Index(names).get_indexer(pd.Index(_distinct(adata.var_names)))
    adata.var[f"{key}_selected"] = np.append(sieve.get_support(), False)[at]
    adata.var[f"{key}_rank"] = np.append(sieve.ranking_, len(names) + 1)[at]
    adata.var[f"{key}_score"] = np.append(sieve.scores_, np.nan)[at]
