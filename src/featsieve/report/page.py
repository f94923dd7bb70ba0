"""Findings, put into the pages' templates."""

import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from featsieve.cells.cell_typing import CellTyping
from featsieve.evaluation.findings import LEAST_CORRELATION, Findings
from featsieve.evaluation.validation import ValidationFindings
from featsieve.evaluation.verdict import difference, interval, metric_name, rival_name, standing
from featsieve.messages import counted
from featsieve.model.disclosure import coefficient_table, prevalence_note, threshold_note
from featsieve.report.cells import MOST_GENES, dot_plots
from featsieve.report.glossary import MEANINGS
from featsieve.report.methods import figure_of, splitting, study_methods, validation_methods
from featsieve.report.pictures import prediction_pictures, study_pictures
from featsieve.tasks.scores import format_amount, format_score

PACKAGES = ("featsieve", "numpy", "scipy", "scikit-learn", "pandas", "matplotlib")
SEAM = re.compile(r"(?<=[_./|:;,])(?=\w)")
LONG_WORD = re.compile(r"[^\W_]{24}")  # which must break anywhere, to fit a phone
CODE = re.compile(r"`([^`]+)`")
LONG_NAME = 14  # letters
FEWEST_FOR_FALSE_SHARE = 100  # subjects; on a few dozen, the seed moves it over most of its range


def render_report(
    findings: Findings,
    *,
    notes: list[str],
    seed: int,
    command: str | None = None,
    files: Sequence[str] = (),
    typing: CellTyping | None = None,
) -> str:
    """Return the page. `notes` are sentences on what was read, left out and normalised."""
    stability = findings.stability
    return _page(
        "page.html",
        findings,
        notes=notes,
        seed=seed,
        command=command,
        files=files,
        size=findings.model.selector_.n_features_to_select_,
        panel=findings.panel.to_dict("records"),
        stability=stability,
        fewest_for_false_share=FEWEST_FOR_FALSE_SHARE,
        least_correlation=LEAST_CORRELATION,
        splitting=splitting(findings),
        pictures=study_pictures(findings),
        methods=study_methods(findings),
        typing=typing,
        dot_plots=[] if typing is None else dot_plots(typing.expression),
        most_dotted=MOST_GENES,
    )


def render_validation(
    findings: ValidationFindings, *, notes: list[str], files: Sequence[str]
) -> str:
    methods = validation_methods(findings)
    return _page("validation.html", findings, notes=notes, files=files, methods=methods)


def _page(template: str, findings: Findings | ValidationFindings, **parts: Any) -> str:
    model, evaluation, verdict = findings.model, findings.evaluation, findings.verdict
    times_held_out = np.bincount(np.concatenate([fold.test for fold in evaluation.held_out]))
    page = (
        _environment()
        .get_template(template)
        .render(
            findings=findings,
            model=model,
            evaluation=evaluation,
            verdict=verdict,
            metric=verdict.headline["metric"],
            words=evaluation.truth.words,
            n_held_out=np.count_nonzero(times_held_out),
            repeats=times_held_out.max(),
            predictions=prediction_pictures(evaluation) if findings.predicts else [],
            meanings=MEANINGS,
            coefficients=coefficient_table(model),
            calls=" ".join(filter(None, [threshold_note(model), prevalence_note(model)])),
            versions={name: version(name) for name in PACKAGES}
            | {"Python": platform.python_version()},
            **parts,
        )
    )
    return page.encode(errors="replace").decode()  # a file's name need not be valid Unicode


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("featsieve.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "score": format_score,
        "interval": interval,
        "difference": difference,
        "standing": standing,
        "metric_name": metric_name,
        "rival_name": rival_name,
        "percent": "{:.0%}".format,
        "number": figure_of,
        "amount": lambda value: format_amount(value).replace("-", "\N{MINUS SIGN}"),
        "counted": counted,
        "sentence": lambda text: text[:1].upper() + text[1:],
        "breakable": _breakable,
        "with_code": _with_code,
        "rows": lambda table: list(table.itertuples(index=False)),
    }
    environment.tests |= {"known": pd.notna, "endless": lambda name: LONG_WORD.search(str(name))}
    return environment


def _with_code(message: str) -> Markup:
    """The parameters that a message names in backticks, set as code."""
    parts = enumerate(CODE.split(message))
    return Markup().join(Markup("<code>%s</code>") % part if j % 2 else part for j, part in parts)


def _breakable(name: object) -> Markup:
    """A long name may wrap after its punctuation, so that it need not wrap within a word."""
    text = str(name)
    return Markup("<wbr>").join(SEAM.split(text) if len(text) > LONG_NAME else [text])
