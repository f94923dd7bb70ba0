"""`featsieve apply`."""

from pathlib import Path

from featsieve.cli.reading import DataFile, Reading


def apply(
    model: Path,
    file: DataFile,
    /,
    *more: Path,
    subset: bool = False,
    any_scale: bool = False,
    recentre: bool = False,
    without: list[str] | None = None,
    at_time: list[float] | None = None,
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
    more
        Further assays of the same samples, which are joined by sample id.
    subset
        Give the panel's columns, normalised as the model does, in place of predictions.
    any_scale
        Go on although the values seem to be on another scale than the model was trained on.
    recentre
        Move each feature to its training mean, if the cohort has about the training mix of classes.
    without
        A feature to take as missing, such as a gene whose probe failed. Can be repeated.
    at_time
        For survival, add the chance of being event-free at this time. Can be repeated.
    out
        Write a .csv or .tsv file in place of printing.
    force
        Replace that file if it exists.
    """
    from featsieve.cli.output import print_table
    from featsieve.study.application import apply_model, reading_options
    from featsieve.study.outputs import check_table_file, write_table
    from featsieve.study.saved_model import load_model, model_file

    if out:
        check_table_file(out, force=force, inputs=[model_file(model), file, more, reading.labels])
    fitted = load_model(model)
    fitted = fitted.without(without) if without else fitted
    data = reading.read([file, *more], **reading_options(fitted))
    table = apply_model(
        fitted, data, subset=subset, any_scale=any_scale, recentre=recentre, at_time=at_time or ()
    )
    if out:
        write_table(table, out)
    else:
        print_table(table)
