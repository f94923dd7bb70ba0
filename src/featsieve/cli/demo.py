"""`featsieve demo`."""

from pathlib import Path
from tempfile import mkdtemp

from featsieve.cli.select import RESAMPLES


def demo(*, out: Path | None = None, force: bool = False) -> None:
    """Find the 10 pixels that best tell handwritten digits apart, and write the report.

    Parameters
    ----------
    out
        The folder for the results. By default a new temporary one.
    force
        Replace the results that are in that folder.
    """
    from sklearn.datasets import load_digits

    from featsieve import PanelModel, Sieve
    from featsieve.cli.output import print_table, say
    from featsieve.cli.results import check_folder, ranking, write_results
    from featsieve.study.findings import Findings

    out = out or Path(mkdtemp(prefix="featsieve-demo-"))
    check_folder(out, force=force)
    X, y = load_digits(return_X_y=True, as_frame=True)
    note = f"scikit-learn's digits: {len(X):,} images of {X.shape[1]} pixels, in 10 classes."
    say(note)
    model = PanelModel(Sieve(10, verbose=True), random_state=0)
    findings = Findings.of(model, X, y, n_resamples=RESAMPLES)
    print_table(ranking(findings.model.selector_).head(10))

    say("Balanced accuracy on images that the selection had not seen:")
    scores = findings.evaluation.summary.query("k == 10 or method == 'all'")
    for method, k, score in zip(scores["method"], scores["k"], scores["score"], strict=True):
        say(f"  {method:8}{k:3} pixels {score:6.1%}")
    write_results(findings, [note], 0, out)
