"""`featsieve select`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators

from featsieve.cli.methods import MethodOptions
from featsieve.cli.predictor import PredictorOptions
from featsieve.cli.reading import DataFile, Reading
from featsieve.cli.study import StudyOptions
from featsieve.cli.workers import Workers


def select(
    file: DataFile,
    /,
    *more: Path,
    k: Annotated[int | None, Parameter(name="-k", validator=validators.Number(gte=1))] = None,
    out: Path | None = None,
    force: bool = False,
    resamples: int | None = None,
    scoring: str | None = None,
    reading: Reading = Reading(),
    study: StudyOptions = StudyOptions(),
    method: MethodOptions = MethodOptions(),
    predictor: PredictorOptions = PredictorOptions(),
    workers: Workers = Workers(),
) -> None:
    """Print the best features: a table on a terminal, TSV when piped.

    Parameters
    ----------
    file
        A table, an .h5ad file or a 10x folder; - for standard input.
    more
        Further assays of the same samples, which are joined by sample id.
    k
        How many features to choose. By default a size that does about as well as the best: the one
        nearest to 10, unless fewer are shown to do as well.
    out
        A folder for the panel, the full ranking, a report of the evidence, and a model.
    force
        Replace the results that are in that folder.
    resamples
        How many subsamples measure the stability for the report; 0 for none. By default up to 24.
    scoring
        The name of a scikit-learn scorer to head the report, such as average_precision.
    """
    from featsieve.cli.output import print_table, write_study
    from featsieve.study.outputs import check_folder
    from featsieve.study.selection import head_of, select_panel
    from featsieve.study.study import run_study

    settings: dict[str, Any] = {
        "n_features_to_select": k,
        "selector": method.chosen(),
        "n_jobs": workers.jobs,
        "random_state": method.seed,
        "verbose": True,
        **study.arguments(),
        **predictor.arguments(),
    }
    for_a_study = [scoring, resamples, study.use_covariates, study.cohort and not study.harmonize]
    if not out and (predictor != PredictorOptions() or any(for_a_study)):
        raise ValueError(
            "--cohort, --scoring, --resamples, --use-covariates and the predictor's options need "
            "--out."
        )
    if out:
        check_folder(out, force=force, inputs=[file, more, reading.labels])
    data = reading.read([file, *more], annotations=study.columns, include=method.include or ())
    with workers.running(reporting=bool(out)):
        if out:
            finished = run_study(data, resamples=resamples, scoring=scoring, **settings)
            write_study(finished, out, force=force)
            panel = head_of(finished.ranking, len(finished.panel))
        else:
            panel = select_panel(data, **settings)
    print_table(panel)
