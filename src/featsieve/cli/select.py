"""`featsieve select`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from featsieve.cli.methods import Method
from featsieve.cli.reading import DataFile, Reading
from featsieve.cli.study import Study
from featsieve.cli.workers import Workers

RESAMPLES = 24


def select(
    file: DataFile,
    /,
    *,
    k: Annotated[int | None, Parameter(name="-k", validator=validators.Number(gte=1))] = None,
    out: Path | None = None,
    force: bool = False,
    resamples: Annotated[int, Parameter(validator=validators.Number(gte=0))] = RESAMPLES,
    reading: Reading = Reading(),
    study: Study = Study(),
    method: Method = Method(),
    workers: Workers = Workers(),
) -> None:
    """Print the best features: a table on a terminal, TSV when piped.

    Parameters
    ----------
    file
        A table, an .h5ad file or a 10x folder; - for standard input.
    k
        How many features to choose. By default, the fewest that do as well as any number.
    out
        A folder for the panel, the full ranking, a report of the evidence, and a model.
    force
        Replace the results that are in that folder.
    resamples
        How many subsamples measure the stability for the report; 0 for none.
    """
    from featsieve.cli.output import print_table, say
    from featsieve.cli.results import check_folder, ranking, write_results
    from featsieve.study.findings import Findings
    from featsieve.study.panel_model import PanelModel

    if resamples == 1:
        raise ValueError("--resamples takes 2 or more, or 0 for none.")
    if out:
        check_folder(out, force=force)
    inputs = study.read(file, reading, scored=bool(out) or k is None or method.method == "sce-cv")
    X, names = inputs.data.X, inputs.data.feature_names
    selector = method.selector(k, inputs.task, list(names))
    selector = inputs.tuned(selector, workers.for_tuning(method.method))
    say(*inputs.notes)
    with workers.running():
        if out:
            model = PanelModel(selector, normalize=inputs.normalize, random_state=method.seed)
            findings = Findings.of(
                model, X, inputs.y, names, inputs.cv, resamples, workers.jobs, **inputs.known
            )
            findings.model.layer_ = reading.layer
            fitted = findings.model.selector_
        else:
            fitted = inputs.select(selector, method.seed)
    if chosen := getattr(fitted, "best_params_", None):
        say("Chose " + ", ".join(f"{name}={value}" for name, value in chosen.items()) + ".")
    if k is None:
        say(f"Chose a panel of {fitted.n_features_to_select_} (see -k).")
    if out:
        write_results(findings, inputs.notes, method.seed, out)
    print_table(ranking(fitted).iloc[: len(fitted.panel())])
