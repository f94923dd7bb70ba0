"""The library's messages name parameters. On the command line these are flags."""

import re
import shlex
from ast import literal_eval
from logging import Formatter, LogRecord

PARAMETER = re.compile(r"""`([a-z][a-z_]*)(?:=('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[\w.-]+))?`""")
RENAMED = {
    "n_features_to_select": "-k",
    "selector": "--method",
    "kinds": "--kind",
    "n_jobs": "--jobs",
    "random_state": "--seed",
    "hidden_layer_sizes": "--hidden",
    "n_centers": "--centers",
}


class FlagFormatter(Formatter):
    def format(self, record: LogRecord) -> str:
        return with_flags(record.getMessage())


def with_flags(message: str) -> str:
    """
    >>> with_flags("Give `missing='not done'`, `independent=True` or `header_line`.")
    "Give --missing 'not done', --independent or --header-line."
    """
    return PARAMETER.sub(_flag, message)


def _flag(match: re.Match[str]) -> str:
    name, value = match.groups()
    flag = RENAMED.get(name, "--" + name.replace("_", "-"))
    if value in (None, "True"):
        return flag
    is_text = value.startswith(("'", '"'))
    return f"{flag} {shlex.quote(literal_eval(value) if is_text else value)}"
