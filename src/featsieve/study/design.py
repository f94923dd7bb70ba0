"""A selector, made ready for one table: its lists looked up, and limits set for cells."""

from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

from sklearn.base import clone

from featsieve.checks.cells import behave_as_cells
from featsieve.data.columns import file_named
from featsieve.data.lists import Catalogue
from featsieve.engine.tables import Table
from featsieve.messages import parameter
from featsieve.selectors.constraints import Constraints
from featsieve.selectors.expression_limits import USUAL_DETECTION, ExpressionLimits
from featsieve.selectors.selector import RankingSelector
from featsieve.tasks.hierarchy import Hierarchy
from featsieve.tasks.target import Target

MinDetection: TypeAlias = float | Literal["auto"] | None


@dataclass(frozen=True)
class PanelDesign:
    """What the data and the plan add to a selector's own settings."""

    catalogue: Catalogue
    hierarchy: Hierarchy
    typing_cells: bool
    limits: ExpressionLimits | None

    @classmethod
    def of(
        cls,
        table: Table,
        target: Target,
        catalogue: Catalogue,
        hierarchy: Hierarchy,
        min_detection: MinDetection,
        max_share: float | None,
    ) -> Self:
        typing_cells = target.as_classes() is not None and behave_as_cells(table)
        if min_detection == "auto" and not typing_cells:
            min_detection = None
        has_limits = bool(min_detection) or max_share is not None
        limits = ExpressionLimits(min_detection, max_share) if has_limits else None
        return cls(catalogue, hierarchy, typing_cells, limits)

    def applied(self, selector: RankingSelector) -> RankingSelector:
        """A copy with its constraints by position, and these limits and hierarchy."""
        settings, copy = selector.get_params(deep=False), clone(selector)
        if isinstance(inner := settings.get("selector"), RankingSelector):
            return copy.set_params(selector=self.applied(inner))
        if self._limits_were_asked_for and not _is_unset(settings, "limits"):
            raise ValueError(
                f"{parameter('min_detection')} and {parameter('max_share')} apply only to the "
                "sieve, and to one without limits of its own."
            )
        further = {"limits": self.limits, "hierarchy": self.hierarchy}
        copy.set_params(**{name: further[name] for name in further if _is_unset(settings, name)})
        if isinstance(costs := settings.get("costs"), str) and file_named(costs) is None:
            settings["costs"] = self.catalogue.column(costs).to_numpy(object, na_value=1)
        self.catalogue.refuse_ambiguous(parameter("include"), settings.get("include"))
        return copy.with_constraints(Constraints.of(settings, self.catalogue))

    def notes(self, selector: Any) -> list[str]:
        """On a limit that the selector will get by default."""
        by_default = self.limits is not None and self.limits.min_detection == "auto"
        if not (by_default and _is_unset(selector.get_params(deep=False), "limits")):
            return []
        return [
            f"The samples behave as single cells, so a gene must be detected in "
            f"{USUAL_DETECTION:.0%} of some type's cells (see {parameter('min_detection')})."
        ]

    def describes_types(self, selector: RankingSelector) -> bool:
        """Whether the results need a table for each class."""
        asked = ("limits", "hierarchy", "min_markers", "variation")
        return self.typing_cells or any(getattr(selector, name, None) for name in asked)

    @property
    def _limits_were_asked_for(self) -> bool:
        usual = ExpressionLimits().get_params()
        return self.limits is not None and self.limits.get_params() != usual


def _is_unset(settings: dict[str, Any], name: str) -> bool:
    return name in settings and settings[name] is None
