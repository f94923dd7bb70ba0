"""`featsieve apply`."""

from pathlib import Path
from typing import TYPE_CHECKING

from featsieve.cli.reading import DataFile, Reading

if TYPE_CHECKING:
    import pandas as pd

    from featsieve.io.dataset import Dataset
    from featsieve.study.panel_model import PanelModel


def apply(
    model: Path,
    file: DataFile,
    /,
    *,
    subset: bool = False,
    out: Path | None = None,
    force: bool = False,
    reading: Reading = Reading(),
) -> None:
    """Predict for new samples with a saved model: a table on a terminal, TSV when piped.

    Parameters
    ----------
    model
        The model that `select --out` wrote, or its folder.
    file
        The new samples. They need only the columns that the panel and its normalisation use.
    subset
        Give the panel's columns, normalised as the model does, in place of predictions.
    out
        Write a CSV file in place of printing.
    force
        Replace that file if it exists.
    """
    from featsieve import PanelModel, load
    from featsieve.cli.output import print_table, say
    from featsieve.io.writing import refuse_to_overwrite, staged, write_csv

    if out and not force:
        refuse_to_overwrite([out])
    fitted = load(model / "model.featsieve" if model.is_dir() else model)
    if not isinstance(fitted, PanelModel):
        raise ValueError(f"{model} holds a {type(fitted).__name__}, and apply needs a PanelModel.")
    data = reading.read(file, only=list(fitted.required_names_))
    say(*data.notes)
    table = fitted.transform(data.X, data.feature_names) if subset else _predictions(fitted, data)
    table = table.reset_index(drop=True)
    table.insert(0, "sample", data.sample_ids, allow_duplicates=True)
    if not subset and (seen := fitted.count_training_rows(data.X, data.feature_names)):
        say(f"The model was trained on {seen} of these samples, so it predicts them too well.")
    if out is None:
        print_table(table)
        return
    with staged(out.parent) as folder:
        write_csv(table, folder / out.name)


def _predictions(model: "PanelModel", data: "Dataset") -> "pd.DataFrame":
    import pandas as pd

    names = {"classification": ["prediction"], "survival": ["log hazard"]}
    columns = names.get(model.task_, [f"predicted {name}" for name in model.target_names_])
    table = pd.DataFrame(model.predict(data.X, data.feature_names), columns=columns)
    if model.task_ not in ("classification", "multilabel"):
        return table
    labels = model.classes_ if model.task_ == "classification" else model.target_names_
    chances = model.predict_proba(data.X, data.feature_names).round(4)
    return table.join(pd.DataFrame(chances, columns=[f"P({label})" for label in labels]))
