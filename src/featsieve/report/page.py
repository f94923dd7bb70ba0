"""A study or a validation, put into the pages' templates."""

import platform
import re
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from featsieve.evaluation.cohorts import FAILING_RATE
from featsieve.evaluation.verdict import difference, interval, metric_name, rival_name, standing
from featsieve.messages import counted
from featsieve.plot.predictions import predictors_of
from featsieve.report import methods, pictures
from featsieve.report.cells import MOST_GENES, dot_plots
from featsieve.report.formula import exact, formula_of
from featsieve.report.tables import as_text, best_known
from featsieve.tasks.regression import Quantities
from featsieve.tasks.scores import format_number, format_score

if TYPE_CHECKING:
    from featsieve.study.results import Results
    from featsieve.study.study import Study
    from featsieve.study.validation import Validation

PACKAGES = ("featsieve", "numpy", "scipy", "scikit-learn", "pandas", "matplotlib")
SEAM = re.compile(r"(?<=[_./|:;,])(?=\w)")
LONG_WORD = re.compile(r"[^\W_]{24}")  # which must break anywhere, to fit a phone
CODE = re.compile(r"(`[^`]+`)")
LONG_NAME = 14  # letters
RANGES = 4  # of a continuous target


def render_study(study: "Study") -> str:
    typing, sizes = study.typing, study.sizes
    labels = best_known(study.ranking.head(max(len(study.panel), sizes["adds"].map(len).sum())))
    return _page(
        "page.html",
        study,
        predicts=study.samples.target.supervised and study.evaluation.score_of_model.beats_chance,
        size=study.model.selector_.n_features_to_select_,
        sizes=sizes,
        panel=study.panel.to_dict("records"),
        labels=labels,
        pictures=pictures.study_pictures(study, labels),
        testing=" ".join(methods.testing(study)),
        typing=typing,
        dot_plots=[] if typing is None else dot_plots(typing.expression, labels),
        most_dotted=MOST_GENES,
    )


def render_validation(validation: "Validation") -> str:
    """A model that fails is still described, since how it fails is a finding."""
    return _page("validation.html", validation, predicts=True)


def _page(template: str, results: "Results", *, predicts: bool, **parts: Any) -> str:
    model, evaluation, verdict = results.model, results.evaluation, results.judgement
    times_held_out = np.bincount(np.concatenate([fold.test for fold in evaluation.held_out]))
    page = (
        _environment()
        .get_template(template)
        .render(
            results=results,
            predicts=predicts,
            n_subjects=results.samples.n_subjects(),
            model=model,
            evaluation=evaluation,
            verdict=verdict,
            metric=verdict.headline["metric"],
            words=evaluation.truth.words,
            repeats=times_held_out.max(),
            automatic=methods.has_automatic_size(results),
            failing_rate=FAILING_RATE,
            predictors=predictors_of(evaluation),
            predictions=pictures.prediction_pictures(results) if predicts else [],
            ranges=_errors_by_range(results),
            formula=formula_of(model, results.example),
            calls=" ".join(methods.calling(model)),
            versions={name: version(name) for name in PACKAGES}
            | {"Python": platform.python_version()},
            **parts,
        )
    )
    return page.encode(errors="replace").decode()  # a file's name need not be valid Unicode


def _errors_by_range(results: "Results") -> dict[str, pd.DataFrame]:
    """For the first targets, each sample's error, and the quarters that its values lie in."""
    if not isinstance(results.evaluation.truth, Quantities):
        return {}
    table, tables = results.predictions.dropna().infer_objects(), {}
    for name in results.model.target_names_[: pictures.MOST_SCATTERS]:
        observed = table[f"observed {name}" if f"observed {name}" in table else "observed"]
        values = pd.DataFrame({"observed": observed, "predicted": table[f"predicted {name}"]})
        quarters = (RANGES * values.rank(pct=True)).apply(np.ceil).add_prefix("by ")
        errors = values["predicted"] - values["observed"]
        tables[name] = pd.concat([values.assign(error=errors), quarters], axis=1)
    return tables


@cache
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
        "percent": lambda x: f"{min(x, 0.999):.1%}" if 0.995 <= x < 1 else f"{x:.0%}",
        "number": methods.figure_of,
        "digits": lambda value: format_number(value).replace("-", "\N{MINUS SIGN}"),
        "exact": exact,
        "exp": np.exp,
        "counted": counted,
        "sentence": lambda text: text[:1].upper() + text[1:],
        "breakable": _breakable,
        "with_code": _with_code,
        "as_text": as_text,
        "label": lambda name, labels: labels.get(name, name),
        "rows": lambda table: list(table.itertuples(index=False)),
    }
    environment.tests |= {"known": pd.notna, "endless": lambda name: LONG_WORD.search(str(name))}
    return environment


@pass_context
def _with_code(context: Context, message: str) -> Markup:
    """The parameters that a message names in backticks, as code, and in the reader's wording."""
    wording, parts = context["results"].wording, CODE.split(message)
    parts[1::2] = [Markup("<code>%s</code>") % wording(code).strip("`") for code in parts[1::2]]
    return Markup().join(parts)


def _breakable(name: object) -> Markup:
    """A long name may wrap after its punctuation, so that it need not wrap within a word."""
    text = str(name)
    return Markup("<wbr>").join(SEAM.split(text) if len(text) > LONG_NAME else [text])
