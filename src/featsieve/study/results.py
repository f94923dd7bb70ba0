"""What a study and a validation both give: a report, and tables of their evidence."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd

from featsieve.data.samples import Samples
from featsieve.evaluation.summary import Evaluation
from featsieve.evaluation.verdict import Verdict
from featsieve.model.example import Example
from featsieve.model.panel_model import PanelModel
from featsieve.model.storage.staging import staged
from featsieve.report.tables import rounded, write_csv
from featsieve.study import outputs
from featsieve.study.outputs import Sources

FRAME = (
    '<iframe title="featsieve report" sandbox="allow-scripts allow-downloads" srcdoc="{page}" '
    'style="width: 100%; height: 48rem; border: 0"></iframe>'
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Results(ABC):
    model: PanelModel
    evaluation: Evaluation
    judgement: Verdict
    samples: Samples  # as the user described them
    sample_ids: np.ndarray
    y: pd.Series | pd.DataFrame | None
    notes: list[str]
    sources: Sources
    example: Example | None = None
    wording: Callable[[str], str] = str  # of the parameters that the page names, such as by flags

    @property
    def verdict(self) -> str:
        return str(self.judgement)

    @property
    def cohorts(self) -> pd.DataFrame | None:
        return self.evaluation.cohorts

    @property
    def composition(self) -> dict[str, float]:
        return self.samples.target.composition(self.samples.target_names)

    @property
    def scores(self) -> pd.DataFrame:
        return self.evaluation.summary

    @property
    def comparisons(self) -> pd.DataFrame:
        return self.evaluation.comparisons

    @property
    def measures(self) -> pd.DataFrame:
        return self.evaluation.measures

    @cached_property
    def predictions(self) -> pd.DataFrame:
        samples = pd.Index(self.sample_ids, name="sample")
        if self.y is None:
            return pd.DataFrame(index=samples)
        held_out = self.evaluation.predictions.drop_duplicates("row").set_index("row")
        y = self.y
        observed = y.to_frame("observed") if isinstance(y, pd.Series) else y.add_prefix("observed ")
        # As objects, or a sample that was never held out would make 1 into 1.0.
        whole = {name: object for name, kind in held_out.dtypes.items() if kind.kind in "biu"}
        held_out = held_out.astype(whole if len(held_out) < len(samples) else {})
        return observed.join(held_out.drop(columns="fold")).set_axis(samples)

    @property
    @abstractmethod
    def methods(self) -> str: ...

    def to_html(self) -> str:
        """Return the report: one page that works offline."""
        return self._page

    @abstractmethod
    def _render(self) -> str: ...

    @cached_property
    def _page(self) -> str:
        return self._render()

    def _repr_html_(self) -> str:
        """In a frame, so that neither the page's style nor the notebook's reaches the other."""
        return FRAME.format(page=escape(self._page))

    @contextmanager
    def _written(
        self, folder: Path, names: tuple[str, ...], tables: dict[str, pd.DataFrame | None]
    ) -> Iterator[Path]:
        """A scratch folder that holds the evidence and these tables, and then moves to `folder`."""
        predictions = None if self.y is None else rounded(self.predictions).reset_index()
        shared = {
            outputs.SCORES_FILE: self.scores.round(4),
            outputs.COMPARISONS_FILE: self.comparisons.round(4),
            outputs.MEASURES_FILE: self.measures,
            outputs.PREDICTIONS_FILE: predictions,
            outputs.COHORTS_FILE: self.cohorts,
        }
        with staged(folder) as scratch:
            for name, table in (shared | tables).items():
                if table is not None and len(table):
                    write_csv(table, scratch / name)
            for name, text in (
                (outputs.METHODS_FILE, self.methods + "\n"),
                (outputs.REPORT_FILE, self._page),
            ):
                (scratch / name).write_text(text, encoding="utf-8", errors="replace")
            yield scratch
            for name in names:  # any that stayed would be of other results
                (folder / name).unlink(missing_ok=True)
