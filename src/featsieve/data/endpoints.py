"""Times and events, as clinical tables write them."""

import re
from collections.abc import Callable

import pandas as pd

from featsieve.messages import parameter, quoted

EVENT = re.compile(r"dead|deceased|died|death|event|yes|true|(relaps|progress)\w*|recurr\w+", re.I)
NO_EVENT = re.compile(r"alive|living|censored|no( .*)?|false|\w+[ -]?free", re.I)
TIME = re.compile(r"time|day|week|month|year|surv|follow|^(os|[pdre]fs|dss)", re.I)
CODES = range(5)  # 0 for censored, and one for each competing event


def as_endpoint(
    targets: pd.DataFrame, name_of: Callable[[int], str], notes: list[str]
) -> pd.DataFrame:
    """Beside a number, `Dead` and `Alive` become 1 and 0, and two columns of times become one."""
    if targets.shape[1] not in (2, 3) or targets.select_dtypes("number").empty:
        return targets
    targets = pd.concat([_coded(cells, notes) for _, cells in targets.items()], axis=1)
    events = [name for name, cells in targets.items() if cells.dropna().isin(CODES).all()]
    if len(events) != 1 or targets.select_dtypes("number").shape != targets.shape:
        return targets
    event, times = targets[events[0]], targets.drop(columns=events[0])
    if (time := _one_time(times, event, notes)) is None:
        return targets
    if TIME.search(str(time.name)) and (time < 0).any():
        row = int((time < 0).argmax())
        raise ValueError(
            f"{quoted(time.name)} is {time.iloc[row]:g} for {name_of(row)}, and a time cannot be "
            f"negative. Correct it, or leave such samples out with {parameter('where')}."
        )
    return targets if times.shape[1] == 1 else pd.concat([time, event], axis=1)


def _coded(cells: pd.Series, notes: list[str]) -> pd.Series:
    words = cells.dropna().unique() if cells.dtype.kind == "O" else []
    codes = {word: 0 if NO_EVENT.fullmatch(word) else 1 for word in words}
    if not codes or not all(EVENT.fullmatch(word) for word, code in codes.items() if code):
        return cells
    read = " and ".join(f"{quoted(word)} as {code}" for word, code in codes.items())
    notes.append(f"In {quoted(cells.name)}, read {read}.")
    return cells.map(codes).astype(float)


def _one_time(times: pd.DataFrame, event: pd.Series, notes: list[str]) -> pd.Series | None:
    """A time of death is empty for the censored, who have their time in another column."""
    for name, time in times.items():
        lacking = time.isna().groupby(event)
        share, count, size = lacking.mean(), lacking.sum().to_dict(), lacking.size().to_dict()
        if not share.max() > 0.5 > share.min() or count[code := share.idxmax()] < 2:
            continue
        whose = f"whose {quoted(event.name)} is {code:g}"
        if times.shape[1] == 1:
            raise ValueError(
                f"{quoted(name)} is empty for {count[code]:,} of the {size[code]:,} "
                f"samples {whose}, so the rest would be no fair sample. If the censored have their "
                f"last follow-up in another column, give that too as a {parameter('target')}."
            )
        other = times.drop(columns=name).iloc[:, 0]
        notes.append(f"The time is {quoted(name)}, or {quoted(other.name)} for samples {whose}.")
        return time.mask(event == code, other).rename("time")
    return times.iloc[:, 0] if times.shape[1] == 1 else None
