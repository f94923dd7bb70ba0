"""`featsieve demo`."""

from pathlib import Path
from tempfile import mkdtemp


def demo(*, out: Path | None = None, force: bool = False) -> None:
    """Find 5 measurements that tell malignant from benign breast biopsies, and write the report.

    Parameters
    ----------
    out
        The folder for the results. By default a new temporary one.
    force
        Replace the results that are in that folder.
    """
    from featsieve.cli.output import print_table, write_study
    from featsieve.study.demo import biopsy_study
    from featsieve.study.outputs import check_folder
    from featsieve.study.selection import head_of

    if out:
        check_folder(out, force=force)
    study = biopsy_study(verbose=True)
    print_table(head_of(study.ranking, len(study.panel)))
    write_study(study, out or Path(mkdtemp(prefix="featsieve-demo-")), force=force)
