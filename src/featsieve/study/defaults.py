"""What the command line must know of a study before the library has been imported."""

from featsieve.messages import parameter

RESAMPLES = 24


def check_resamples(resamples: int) -> None:
    if resamples < 0 or resamples == 1:
        raise ValueError(f"{parameter('resamples')} takes 2 or more, or 0 for none.")
