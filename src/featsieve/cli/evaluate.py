"""`featsieve evaluate`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from featsieve.cli.methods import MethodOptions
from featsieve.cli.predictor import PredictorOptions
from featsieve.cli.reading import DataFile, Reading
from featsieve.cli.study import StudyOptions
from featsieve.cli.workers import Workers

Baseline = Literal["all", "random", "anova", "lasso", "rfe", "forest"]


def evaluate(
    file: DataFile,
    /,
    *more: Path,
    k: Annotated[list[int] | None, Parameter(name=["-k", "--ks"], consume_multiple=True)] = None,
    panel: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    model: Path | None = None,
    against: list[str] | None = None,
    recalibrate: bool = False,
    any_scale: bool = False,
    recentre: bool = False,
    baselines: Annotated[list[Baseline] | None, Parameter(consume_multiple=True)] = None,
    scoring: str | None = None,
    out: Path | None = None,
    force: bool = False,
    reading: Reading = Reading(),
    study: StudyOptions = StudyOptions(),
    method: MethodOptions = MethodOptions(),
    predictor: PredictorOptions = PredictorOptions(),
    workers: Workers = Workers(),
) -> None:
    """Print how well panels of each size do on samples that their selection has not seen.

    Parameters
    ----------
    file
        A table, an .h5ad file or a 10x folder; - for standard input.
    more
        Further assays of the same samples, which are joined by sample id.
    k
        Panel sizes. By default 1, 2, 5, 10, 20, 50, 100, and the size that the method chooses.
    panel
        Score these features, in place of a method. They must not have been chosen on this file.
    model
        Score a saved model, or the one in a folder, as it is. It is refused on its training rows.
    against
        With --model, a column with an established marker or score to compare with. Can be repeated.
    recalibrate
        With --out, also write a copy of the model with the intercept and slope that suit this file.
    any_scale
        Go on although the values seem to be on another scale than that model was trained on.
    recentre
        Move each feature to its training mean, if the cohort has about the training mix of classes.
    baselines
        What to compare with. By default all features, random ones, the ANOVA F test and the lasso;
        with --out, none.
    scoring
        The name of a scikit-learn scorer. By default one that suits the task.
    out
        With --model, a folder for a validation report and its tables.
    force
        Replace the results that are in that folder.
    """
    from featsieve.cli.output import print_table, say_verdict, write_study
    from featsieve.evaluation.evaluate import BASELINES
    from featsieve.study.evaluation import evaluate_dataset
    from featsieve.study.notes import tell
    from featsieve.study.outputs import check_validation_folder
    from featsieve.study.saved_model import load_model, validation_options
    from featsieve.study.validation import validate

    if model or panel:
        method.refuse_settings("--model" if model else "--panel")
    is_validation = model and not (k or panel or scoring)
    if (out or against) and not is_validation:
        raise ValueError(
            f"{'--out' if out else '--against'} reports on one --model, without -k, --panel or "
            "--scoring. For the report of a method, use `featsieve select --out`."
        )
    if recalibrate and not out:
        raise ValueError("--recalibrate needs --out, a folder for the new model.")
    if out:
        check_validation_folder(out, force=force, inputs=[file, more, reading.labels, model])
    saved = load_model(model) if model else None
    columns = list(dict.fromkeys([*study.columns, *(saved.covariate_names_ if saved else ())]))
    data = reading.read(
        [file, *more],
        annotations=columns,
        include=method.include or (),
        **(validation_options(saved) if saved else {}),
    )
    settings: dict[str, Any] = {
        "any_scale": any_scale,
        "recentre": recentre,
        "baselines": baselines or (None if out else BASELINES),
        "n_jobs": workers.jobs,
        "random_state": method.seed,
        **study.arguments(),
        **predictor.arguments(),
    }
    with workers.running():
        if saved and is_validation:
            validation = validate(saved, data, against=against, recalibrate=recalibrate, **settings)
            print_table(validation.scores.round(4))
            if out:
                write_study(validation, out, force=force)
            else:
                tell(*validation.judgement.paragraphs())
            return
        result = evaluate_dataset(
            data,
            method=method.chosen(),
            panel=panel,
            model=saved,
            ks=k,
            scoring=scoring,
            verbose=True,
            **settings,
        )
    print_table(result.summary.round(4))
    say_verdict(result)
