"""`featsieve evaluate`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from featsieve.cli.methods import Method
from featsieve.cli.reading import DataFile, Reading
from featsieve.cli.study import Study
from featsieve.cli.workers import Workers

Baseline = Literal["all", "random", "anova", "l1", "rfe", "forest"]


def evaluate(
    file: DataFile,
    /,
    *,
    k: Annotated[list[int] | None, Parameter(name=["-k", "--ks"], consume_multiple=True)] = None,
    panel: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    model: Path | None = None,
    baselines: Annotated[list[Baseline] | None, Parameter(consume_multiple=True)] = None,
    scoring: str | None = None,
    reading: Reading = Reading(),
    study: Study = Study(),
    method: Method = Method(),
    workers: Workers = Workers(),
) -> None:
    """Print how well panels of each size do on samples that their selection has not seen.

    Parameters
    ----------
    file
        A table, an .h5ad file or a 10x folder; - for standard input.
    k
        Panel sizes. By default 1, 2, 5, 10, 20, 50, 100, and the size that the method chooses.
    panel
        Score these features, in place of a method. They must not have been chosen on this file.
    model
        Score a saved model as it is, in place of a method. It is refused on its training rows.
    baselines
        What to compare with. By default all features, random ones, and the ANOVA F test.
    scoring
        The name of a scikit-learn scorer. By default one that suits the task.
    """
    import featsieve
    from featsieve.cli.output import print_table, say

    contenders: dict[str, Any] = {"model": featsieve.load(model)} if model else {}
    contenders |= {"panel": panel} if panel else {}
    inputs = study.read(file, reading, scored=True)
    if not contenders:
        selector = method.selector(max(k) if k else None, inputs.task)
        contenders[method.method] = inputs.tuned(selector, None)
    say(*inputs.notes)
    with workers.running():
        result = featsieve.evaluate(
            contenders,
            inputs.data.X,
            inputs.y,
            ks=k,
            cv=inputs.cv,
            task=inputs.task,
            scoring=scoring,
            baselines=baselines or ("all", "random", "anova"),
            normalize=inputs.normalize,
            feature_names=inputs.data.feature_names,
            n_jobs=workers.jobs,
            random_state=method.seed,
            verbose=True,
            **inputs.known,
        )
    print_table(result.summary.round(4))
    say(result.verdict)
