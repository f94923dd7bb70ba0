"""Columns that say when a sample was taken or measured."""

import re

import pandas as pd

DATE = r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}([ T].*)?|\d{4}[-/]\d\d?"
DAYS = ("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d/%b/%Y", "%d/%b/%y")
NAMED_DATE = re.compile(r"(?i)(.*[\W_])?(date|datetime|timestamp)([\W_].*)?")


def as_dates(cells: pd.Series) -> pd.Series | None:
    """The dates in the first form that fits them all, or numbers under a date's heading."""
    if cells.dtype.kind == "M" or (
        cells.dtype.kind in "iuf" and NAMED_DATE.fullmatch(str(cells.name))
    ):
        return cells
    if cells.dtype.kind != "O" or not cells.dropna()[:20].astype(str).str.fullmatch(DATE).all():
        return None
    words = cells.astype("string")
    days = words.str.replace(r" .*", "", regex=True).str.replace(r"[-.]", "/", regex=True)
    for text, form in [(words, "ISO8601"), *((days, form) for form in DAYS)]:
        dates = pd.to_datetime(text, format=form, errors="coerce", utc=True)
        if dates.count() == cells.count():
            return dates
    return None
