"""The folder that `--out` names."""

import os
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from featsieve.cli.output import say
from featsieve.io.saved import save
from featsieve.io.writing import refuse_to_overwrite, staged, write_csv
from featsieve.methods.selector import RankingSelector
from featsieve.study.description import flattened
from featsieve.study.findings import Findings

FILES = ("panel.csv", "ranking.csv", "scores.csv", "report.html", "model.featsieve")


def check_folder(out: Path, *, force: bool) -> None:
    """Fail before the work and not after it."""
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ValueError(f"--out needs a folder that can be written to, and {nearest} is not one.")
    if not force:
        refuse_to_overwrite(out / name for name in FILES)


def ranking(selector: RankingSelector) -> pd.DataFrame:
    ends = selector._panel_ends()
    columns = selector.panel(len(ends))
    return pd.DataFrame(
        {
            "rank": np.searchsorted(ends, selector.ranking_[columns]) + 1,
            "feature": selector.panel_names(len(ends)),
            "score": [float(f"{score:.4g}") for score in selector.scores_[columns]],
        }
    )


def write_results(findings: Findings, notes: list[str], seed: int, out: Path) -> None:
    from featsieve.report import render_report  # matplotlib is slow to import

    command = shlex.join(["featsieve", *sys.argv[1:]])
    with staged(out) as folder:
        panel, ranks, scores, report, model = (folder / name for name in FILES)
        write_csv(flattened(findings.panel).round(4), panel)
        write_csv(ranking(findings.model.selector_), ranks)
        write_csv(findings.evaluation.summary.round(4), scores)
        page = render_report(findings, notes=notes, command=command, seed=seed)
        report.write_text(page, encoding="utf-8")
        save(findings.model, model)
    say(findings.evaluation.verdict, f"Wrote {out / 'report.html'}, with the panel and a model.")
