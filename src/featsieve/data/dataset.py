"""What reading a file gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from featsieve.data.lists import Catalogue
from featsieve.data.names import unknown
from featsieve.data.request import Layout


@dataclass(frozen=True)
class Dataset:
    """Features, labels, and what the user should be told about how they were read.

    Attributes
    ----------
    X : DataFrame, csr_array or DiskMatrix of shape (n_samples, n_features)
        A matrix left on disk has `shape` and `dtype`, and gives blocks of rows when sliced.
    feature_names : ndarray of str
        No two are the same.
    sample_ids : ndarray of str
        Row numbers from 1, if the file has no ids.
    y : Series, DataFrame or None
        A DataFrame for several targets. Numeric if every cell is a number.
    annotations : DataFrame
        The further columns that were asked for, under the names they were asked by.
    notes : list of str
        Sentences for the user. The first gives the shape and the classes.
    left_out : dict
        The names of the columns that are not features, by reason.
    descriptors : DataFrame
        Every column about the samples that could be a target or an annotation.
    id_column : str or None
        The descriptor that holds the sample ids.
    places : sequence of str
        How the user finds each sample: by its id, or else by its line or row in the file.
    aliases : ndarray of str or None
        Each feature's second name, such as the symbol beside an Ensembl id, or "" if it has none.
        None if the file has no second names.
    assays : ndarray of str or None
        The assay that each feature is from. None if there is only one.
    var : DataFrame or None
        The table of genes of an AnnData file, by feature name.
    paths : sequence of Path
        The files of measurements, as absolute paths. Standard input is "-".
    options : dict
        The other arguments of `read_dataset`, where they differ from their defaults. `labels` is
        a list of absolute paths.
    layout : dict
        What was given or decided about the files' layout, such as the layer or the columns of a
        long table. As `usual_layout`, it has a new file read in the same way.
    """

    X: Any
    feature_names: np.ndarray
    sample_ids: np.ndarray
    y: pd.Series | pd.DataFrame | None
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    descriptors: pd.DataFrame = field(default_factory=pd.DataFrame)
    id_column: str | None = None
    places: Sequence[str] = ()
    aliases: np.ndarray | None = None
    assays: np.ndarray | None = None
    var: pd.DataFrame | None = None
    paths: Sequence[Path] = ()
    options: dict[str, Any] = field(default_factory=dict)
    layout: Layout = field(default_factory=dict)

    def spelled(self, typed: Iterable[str], option: str) -> list[str]:
        """The features that were given to an option, by either name and in any letter case."""
        catalogue, names = Catalogue(self.feature_names, self.aliases, None), [*typed]
        catalogue.refuse_ambiguous(option, names)
        for name in (name for name in names if not catalogue.named(name)):
            raise ValueError(f"{option}: {unknown(name, list(self.feature_names), 'feature')}")
        return [self.feature_names[catalogue.named(name)[0]] for name in names]

    @property
    def feature_facts(self) -> pd.DataFrame:
        """By feature, its `alias` and `assay`. A column is there only if the data has them."""
        facts = {"alias": self.aliases, "assay": self.assays}
        known = {name: column for name, column in facts.items() if column is not None}
        return pd.DataFrame(known, index=pd.Index(self.feature_names, name="feature"))
