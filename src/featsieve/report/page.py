"""Findings, put into the pages' templates."""

import platform
import re
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from featsieve.evaluation.verdict import difference, interval, metric_name, rival_name, standing
from featsieve.messages import counted
from featsieve.model.disclosure import coefficient_table, prevalence_note, threshold_note
from featsieve.report.cells import MOST_GENES, dot_plots
from featsieve.report.glossary import MEANINGS
from featsieve.report.methods import figure_of, splitting
from featsieve.report.pictures import prediction_pictures, study_pictures
from featsieve.tasks.scores import format_amount, format_score

if TYPE_CHECKING:
    from featsieve.study.study import Study
    from featsieve.study.validation import Validation

PACKAGES = ("featsieve", "numpy", "scipy", "scikit-learn", "pandas", "matplotlib")
SEAM = re.compile(r"(?<=[_./|:;,])(?=\w)")
LONG_WORD = re.compile(r"[^\W_]{24}")  # which must break anywhere, to fit a phone
CODE = re.compile(r"`([^`]+)`")
LONG_NAME = 14  # letters


def render_study(study: "Study") -> str:
    typing = study.typing
    return _page(
        "page.html",
        study,
        predicts=study.samples.target.supervised and study.evaluation.score_of_model.beats_chance,
        seed=study.seed,
        command=study.code,
        size=study.model.selector_.n_features_to_select_,
        panel=study.panel.to_dict("records"),
        stability=study.stability,
        least_correlation=study.portrait.least_correlation,
        splitting=splitting(study),
        pictures=study_pictures(study),
        typing=typing,
        dot_plots=[] if typing is None else dot_plots(typing.expression),
        most_dotted=MOST_GENES,
    )


def render_validation(validation: "Validation") -> str:
    """A model that fails is still described, since how it fails is a finding."""
    return _page("validation.html", validation, predicts=True)


def _page(template: str, results: "Study | Validation", *, predicts: bool, **parts: Any) -> str:
    model, evaluation, verdict = results.model, results.evaluation, results.judgement
    covariates = results.samples.covariates
    times_held_out = np.bincount(np.concatenate([fold.test for fold in evaluation.held_out]))
    page = (
        _environment()
        .get_template(template)
        .render(
            results=results,
            predicts=predicts,
            notes=results.notes,
            files=results.sources.files,
            methods=results.methods,
            n_subjects=results.samples.n_subjects(),
            covariates=[] if covariates is None else list(map(str, covariates.columns)),
            model=model,
            evaluation=evaluation,
            verdict=verdict,
            metric=verdict.headline["metric"],
            words=evaluation.truth.words,
            n_held_out=np.count_nonzero(times_held_out),
            repeats=times_held_out.max(),
            predictions=prediction_pictures(evaluation) if predicts else [],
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
