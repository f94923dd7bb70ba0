"""What is saved of a selector from elsewhere: its name and its ranking."""

from typing import Any, NoReturn

from featsieve.selectors.adapter import as_selector
from featsieve.selectors.selector import RankingSelector


class SavedRanking(RankingSelector):
    def __init__(self, method: str) -> None:
        self.method = method

    def fit(self, X: Any, y: Any = None) -> NoReturn:
        raise ValueError(
            f"Only the ranking of {self.method} was saved, so it cannot be fitted again. "
            "Give the model that selector anew."
        )

    def method_name(self) -> str:
        return self.method

    def declared_task(self) -> None:
        return None


def as_saved_selector(selector: Any) -> SavedRanking:
    ranking = SavedRanking(as_selector(selector).method_name())
    ranking.__dict__ = vars(selector) | vars(ranking)
    return ranking
