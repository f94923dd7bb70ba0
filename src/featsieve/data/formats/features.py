"""What single-cell formats say about their features, beyond one name for each."""

from collections.abc import Sequence


def aliases_of(names: Sequence[str], others: Sequence[str]) -> Sequence[str]:
    aliases = ["" if other == name else other for name, other in zip(names, others, strict=True)]
    return aliases if any(aliases) else ()


def assays_of(feature_types: Sequence[str]) -> Sequence[str]:
    assays = [feature_type or "other" for feature_type in feature_types]
    return assays if len(set(assays)) > 1 else ()
