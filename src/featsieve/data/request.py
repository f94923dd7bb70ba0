"""What the user asks of a file."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, TypeAlias

from featsieve.data.conditions import Condition
from featsieve.data.names import find
from featsieve.messages import parameter

Layout: TypeAlias = dict[str, Any]  # of text, or lists of it


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of `read_dataset`, which describes them."""

    targets: Sequence[str] = ()
    annotations: Sequence[str] = ()
    id_column: str | None = None
    keep: Sequence[str] = ()
    exclude: Sequence[str] = ()
    include: Sequence[str] = ()
    only: Sequence[str] | None = None
    absent_as_zero: bool = False
    where: Sequence[str] = ()
    assay: Sequence[str] = ()
    feature_column: str | None = None
    value_column: str | None = None
    block: str | None = None
    samples_in: Literal["rows", "columns"] | None = None
    header_line: int | None = None
    sheet: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: Sequence[str] = ()
    layer: str | None = None
    usual_layout: Layout | None = None
    usual_features: Sequence[str] = ()
    on_disk: bool | None = None
    with_labels: bool = True
    has_sheet: bool = False
    is_one_of_several: bool = False  # so an option may be meant for another file

    @classmethod
    def of(cls, *, target: Any, usual_layer: str | None, **given: Any) -> Self:
        """From the arguments of `read_dataset`, in which one name may stand for a list."""
        layout = ({"layer": usual_layer} if usual_layer else {}) | (given["usual_layout"] or {})
        given |= {"targets": target, "usual_layout": layout}
        for field in fields(cls):
            if field.default == () or (field.name == "only" and given["only"] is not None):
                given[field.name] = _several(given[field.name])
        given["missing"] += [
            word for word in layout.get("missing", ()) if word not in given["missing"]
        ]
        given["include"] = given["include"] if given["exclude"] else []
        return cls(
            **{field.name: given[field.name] for field in fields(cls) if field.name in given}
        )

    def __post_init__(self) -> None:
        if len(self.delimiter or ",") != 1:
            raise ValueError(f"{parameter('delimiter')} takes one character.")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"{parameter('decimal')} takes a point or a comma.")
        if self.samples_in not in (None, "rows", "columns"):
            raise ValueError(f"{parameter('samples_in')} takes rows or columns.")

    def usual(self, key: str, default: Any = None) -> Any:
        return (self.usual_layout or {}).get(key, default)

    def among(self, option: str, names: Sequence[str]) -> str | None:
        """The name that the option gives, or else the usual one if the file has it."""
        usual = self.usual(option)
        return getattr(self, option) or (
            usual if usual and find(usual, names) is not None else None
        )

    @property
    def given_layout(self) -> Layout:
        """The options that will hold for the next file from the same source."""
        options = ("layer", "sheet", "block", "missing")
        return {option: value for option in options if (value := getattr(self, option))}

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of `read_dataset` that differ from its defaults."""
        given = {
            field.name: value
            for field in fields(self)
            if (value := getattr(self, field.name)) not in (field.default, [], {})
        }
        return {"target" if name == "targets" else name: value for name, value in given.items()}

    @property
    def expected(self) -> Sequence[str]:
        """The features of the model for which the file is read."""
        return self.usual_features if self.only is None else self.only

    @property
    def conditions(self) -> list[Condition]:
        return [Condition.of(text) for text in self.where]

    @property
    def descriptors(self) -> list[str]:
        """The columns asked for by name that are not features."""
        return [*self.targets, *self.annotations, *filter(None, [self.id_column])]

    @property
    def landmarks(self) -> list[str]:
        """Names that show where the header is, and which way the table lies."""
        return [*self.targets, *(self.only or ())]


def _several(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else [] if names is None else list(map(str, names))
