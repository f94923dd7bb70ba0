"""The one start of every job: the data, their audit, and the model that is to be fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from featsieve.checks.alignment import refuse_misaligned
from featsieve.checks.audit import Audit
from featsieve.data.aliases import named
from featsieve.data.conversion import as_table, feature_names_of
from featsieve.data.dataset import Dataset
from featsieve.data.levels import is_category
from featsieve.data.lists import Catalogue
from featsieve.data.objects import dataset_of
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table
from featsieve.evaluation import roles
from featsieve.evaluation.contenders import (
    Contender,
    contenders,
    declared_task,
    each_given,
    with_defaults,
)
from featsieve.messages import counted, listed, parameter
from featsieve.model.adaptation import adapted
from featsieve.model.panel_model import PanelModel
from featsieve.model.training_set import TrainingSet
from featsieve.preprocessing.depth import Normalize, check_normalize, normalisation_note
from featsieve.preprocessing.kinds import Kinds
from featsieve.selectors.arguments import Seed, seed_from
from featsieve.selectors.expression_limits import USUAL_DETECTION, ExpressionLimits
from featsieve.selectors.selector import RankingSelector
from featsieve.tasks.hierarchy import finest_level, has_levels
from featsieve.tasks.inference import notes_on_inference
from featsieve.tasks.target import Task


@dataclass(frozen=True)
class Setup:
    data: Dataset  # without the columns that describe the samples
    table: Table
    names: HostArray | None  # of the columns, if the data had any
    given: Samples  # as the user described them
    samples: Samples  # with the related rows that the audit found
    audit: Audit
    contenders: dict[str, Contender]
    model: PanelModel  # unfitted, with the first selector; each fold clones it
    seed: int
    notes: list[str]

    @classmethod
    def of(
        cls,
        selectors: Any,
        X: Any,
        y: Any = None,
        *,
        n_features_to_select: Any = None,
        feature_names: Any = None,
        task: Task | None = None,
        groups: Any = None,
        group_pattern: str | None = None,
        covariates: Any = None,
        sample_weight: Any = None,
        time: Any = None,
        cohort: Any = None,
        independent: bool = False,
        keep: Any = None,
        kinds: Kinds = None,
        normalize: Normalize = "auto",
        min_detection: float | Literal["auto"] | None = None,
        max_share: float | None = None,
        folds: int | None = None,
        random_state: Seed = None,
        **settings: Any,
    ) -> Self:
        """`run_study` describes the parameters. The further `settings` are `PanelModel`'s."""
        about = {"groups": groups, "covariates": covariates, "sample_weight": sample_weight}
        about |= {"time": time, "cohort": cohort}
        data, is_named = _dataset(X, y, feature_names)
        if isinstance(X, Dataset) or hasattr(X, "obs"):
            about = roles.aligned_with(data, about)
        else:
            refuse_misaligned(X=X, y=y, **about)
        given, seed = each_given(selectors), seed_from(random_state)
        for_new = settings.get("prevalence"), settings.get("at_time")
        given = [
            (n, adapted(one, *for_new) if isinstance(one, PanelModel) else one) for n, one in given
        ]
        frozen = next((one for _, one in given if isinstance(one, PanelModel)), None)
        if frozen is not None and about["covariates"] is None:
            about["covariates"] = _covariates_of(frozen, data)
        data, about = roles.about_samples(data, about)
        about["groups"] = roles.subjects_of(data, about["groups"], group_pattern)

        declared, hierarchy = task or declared_task(given[0][1]), None
        if has_levels(data.y, declared):
            labels, hierarchy = finest_level(pd.DataFrame(data.y))
            data = replace(data, y=labels.astype("category"))
        model = PanelModel(random_state=seed, **settings)
        samples = _samples(data, declared, about, model, frozen)
        samples, kinds = roles.with_covariate_kinds(samples, kinds)

        table, catalogue = as_table(data.X), Catalogue(data.feature_names, data.aliases, data.var)
        found = contenders(given, catalogue, samples.task, n_features_to_select)
        learners = [one for one in found.values() if isinstance(one, RankingSelector)]
        text = np.flatnonzero(is_category(table))
        text = text if learners and not any(one.takes_categories for one in learners) else text[:0]
        check_normalize(normalize)
        audit = Audit.of(
            table,
            samples,
            names=data.feature_names,
            ids=data.places,
            descriptors=roles.unused_descriptors(data),
            assays=data.assays,
            kinds=kinds,
            normalize=_spelled(data, normalize),
            keep=_vouched_for(data, catalogue, keep, learners),
            unused=np.union1d(text, _excluded_by_all(learners, table.shape[1])),
            independent=independent,
        )

        if min_detection == "auto" and not (audit.single_cells and samples.target.as_classes()):
            min_detection = None
        limits = ExpressionLimits(min_detection, max_share) if min_detection or max_share else None
        defaults = {"task": samples.task, "random_state": seed, "cv": folds, "hierarchy": hierarchy}
        found |= {
            name: with_defaults(one, limits=limits, **defaults)
            for name, one in found.items()
            if isinstance(one, RankingSelector)
        }
        first = next((one for one in found.values() if isinstance(one, RankingSelector)), None)
        model.set_params(selector=first, kinds=audit.kinds, normalize=audit.normalize)
        inferred = "" if declared else f" (inferred; see {parameter('task')})"
        notes = [
            *data.notes,
            f"Left out, since this method takes only numbers: {listed(data.feature_names[text])}."
            * bool(len(text)),
            *(audit.notes if learners or frozen is None else []),  # a fitted model guesses nothing
            f"Task: {samples.task}{inferred}.",
            *([] if declared else notes_on_inference(data.y)),
            *_on_samples(samples),
            _on_normalisation(model if learners or frozen is None else frozen, audit),
            *audit.related,
            _on_limits(limits, learners),
        ]
        related = replace(samples, groups=audit.groups, times=audit.times)
        names, notes = data.feature_names if is_named else None, list(filter(None, notes))
        return cls(data, table, names, samples, related, audit, found, model, seed, notes)

    def training_set(self) -> TrainingSet:
        """Of all the rows."""
        return self.model.training_set(self.table, self.data.feature_names, self.samples)


def _dataset(X: Any, y: Any, feature_names: Any) -> tuple[Dataset, bool]:
    data = dataset_of(X, y)
    if isinstance(X, Dataset) or hasattr(X, "obs"):
        return data, True
    names = feature_names_of(X, feature_names, len(data.feature_names))
    return (data, False) if names is None else (replace(data, feature_names=names), True)


def _samples(
    data: Dataset,
    declared: Task | None,
    about: dict[str, Any],
    model: PanelModel,
    frozen: PanelModel | None,
) -> Samples:
    """A fitted model's own settings are given to `model`, so that any baselines share them."""
    options: dict[str, Any] = {"event": model.event, "at_time": model.at_time}
    is_survival = model.event is not None or model.at_time is not None
    task = roles.task_of(data, declared or ("survival" if is_survival else None))
    if model.harmonize and about["cohort"] is None:
        raise ValueError(f"{parameter('harmonize', True)} needs {parameter('cohort')}.")
    if frozen is None:
        return model.checked(Samples.of(len(data.sample_ids), data.y, task, **about, **options))

    if frozen.task_ != task:
        raise ValueError(f"The model is for {frozen.task_}, and the task is {task}.")
    for name, value in vars(model.decision()).items():
        if value is not None and value != getattr(frozen, name):
            raise ValueError(
                f"{parameter(name)} does not apply to a fitted model, which has its own."
            )
    y, options = frozen.spelled_as_trained(data.y), frozen.as_trained()
    options |= {} if model.event is None else {"event": model.event}
    samples = Samples.of(len(data.sample_ids), y, task, **about, **options)
    target = samples.target
    if (classes := target.as_classes()) is not None:
        if len(classes.labels) == len(frozen.classes_):
            model.set_params(**vars(frozen.decision()))
        target = classes.with_positive_of(frozen.predictor_.decoder)
    learnt_from = samples.covariates if model.use_covariates else None
    checked = model.checked(replace(samples, target=target, covariates=learnt_from))
    return replace(samples, target=checked.target)


def _covariates_of(model: PanelModel, data: Dataset) -> list[str] | None:
    """Those that it predicts from; or else those that it was chosen beside, if all are there."""
    clinical = model.clinical_model()
    headings = list({*data.annotations, *data.descriptors, *data.feature_names})
    if clinical is not None and clinical.finds_covariates(pd.DataFrame(columns=headings)):
        return clinical.covariate_names_
    return model.covariate_names_ or None


def _spelled(data: Dataset, normalize: Normalize) -> Normalize:
    """Reference genes may be given by their second names."""
    if normalize is None or isinstance(normalize, str | Mapping):
        return normalize
    genes: list[Any] = np.ravel(np.array(normalize, dtype=object)).tolist()
    are_names = all(isinstance(gene, str) for gene in genes)
    return data.spelled(genes, "Reference genes") if are_names else genes


def _vouched_for(
    data: Dataset, catalogue: Catalogue, keep: Any, learners: Sequence[RankingSelector]
) -> HostArray:
    """The columns that may recode the target: those that the user has seen, or that none learns."""
    if not learners:
        return np.arange(catalogue.width)
    names, aliases = list(data.feature_names), [] if data.aliases is None else list(data.aliases)
    found: list[Any] = [
        sorted(named(np.ravel(data.options.get("keep", [])).tolist(), names, aliases)),
        catalogue.find(parameter("keep"), keep),
    ]
    for learner in learners:
        rules = learner.constraints(None, catalogue.width)
        found.append(rules.columns_of(np.append(rules.included, rules.excluded)))
    return np.concatenate(found).astype(int)


def _excluded_by_all(learners: Sequence[RankingSelector], width: int) -> HostArray:
    each = [learner.constraints(None, width).removed_columns() for learner in learners]
    return reduce(np.intersect1d, each) if each else np.arange(0)


def _on_samples(samples: Samples) -> list[str]:
    classes, n_subjects = samples.target.as_classes(), samples.n_subjects()
    return [
        f"The samples come from {counted(n_subjects, 'subject')}." if n_subjects else "",
        "" if classes is None else classes.positive_note(),
    ]


def _on_normalisation(model: PanelModel, audit: Audit) -> str:
    note = normalisation_note(model.normalize, getattr(model, "kinds_", audit.kinds))
    return note and f"{note} (see {parameter('normalize')})."


def _on_limits(limits: ExpressionLimits | None, learners: Sequence[RankingSelector]) -> str:
    """Stops at limits that were asked for and that no selector can take."""
    settings = [item for one in learners for item in one.get_params().items()]
    is_taken = any(name.endswith("limits") and value is None for name, value in settings)
    if limits is None:
        return ""
    if not is_taken and limits.get_params() != ExpressionLimits().get_params():
        raise ValueError(
            f"{parameter('min_detection')} and {parameter('max_share')} apply only to the sieve, "
            "and to one without limits of its own."
        )
    if not is_taken or limits.min_detection != "auto":
        return ""
    return (
        f"The samples behave as single cells, so a gene must be detected in {USUAL_DETECTION:.0%} "
        f"of some type's cells (see {parameter('min_detection')})."
    )
