"""Lists of features, in all the ways that a user may give them for a file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from featsieve.data.columns import Columns, Features
from featsieve.data.names import plain
from featsieve.messages import listed, quoted


class Catalogue(Columns):
    """Also knows second names, forgives letter case, and takes a true-or-false column of `var`."""

    def __init__(
        self, names: Iterable[str], aliases: Iterable[str] | None, var: pd.DataFrame | None
    ) -> None:
        self._names, self._aliases = list(names), [] if aliases is None else list(aliases)
        super().__init__(np.array(self._names, dtype=object), len(self._names))
        self._var = pd.DataFrame() if var is None else var

    def named(self, name: str) -> list[int]:
        return super().named(name) or self._loosely.get(plain(name), [])

    def described(self, text: str) -> list[int] | None:
        if text in self._var:
            marks = self.column(text).dropna()
            if not marks.isin([0, 1]).all():
                raise ValueError(f"The column {quoted(text)} of var is not true or false.")
            return marks.index[marks.astype(bool)].tolist()
        return super().described(text)

    def column(self, name: str) -> pd.Series:
        """A column of `var`, by the features' positions."""
        if name not in self._var:
            known = listed(self._var.columns) or "none"
            raise ValueError(f"var has no column {quoted(name)}. Its columns are {known}.")
        return self._var[name].reindex(self._names).reset_index(drop=True)

    def refuse_ambiguous(self, option: str, features: Features) -> None:
        """Stops at a second name that several features share."""
        for name in np.ravel(np.array(features, dtype=object)):
            if isinstance(name, str) and len(found := self.named(name)) > 1:
                several = listed(self._names[j] for j in found)
                raise ValueError(f"{option}: {quoted(name)} names {several}. Choose among them.")

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        repeated = [re.sub(r" \(\d+\)$", "", name) for name in self._names]  # as before numbering
        shared = {name: at for name, at in _gathered(repeated).items() if len(at) > 1}
        return shared | _gathered(self._aliases) | _gathered(self._names)

    @cached_property
    def _loosely(self) -> dict[str, list[int]]:
        return _gathered([*map(plain, self._aliases)]) | _gathered([*map(plain, self._names)])


def _gathered(names: Sequence[str]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for j, name in enumerate(names):
        if name:
            positions[name].append(j)
    return dict(positions)
