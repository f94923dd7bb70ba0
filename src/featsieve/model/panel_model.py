"""A panel with all that it takes to use it on the next cohort."""

import warnings
from collections.abc import Sequence
from copy import copy
from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import is_regressor
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils import Tags, TransformerTags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from featsieve.checks.alignment import refuse_misaligned
from featsieve.data.conversion import Matrix, as_matrix, as_table, feature_names_of
from featsieve.data.matching import spelled_as
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.predictor import Predictor
from featsieve.engine.tables import Table, dense
from featsieve.messages import listed, parameter
from featsieve.model.adaptation import recalibrated
from featsieve.model.covariates import check_covariates
from featsieve.model.expectations import Expectations, depths_of
from featsieve.model.panel_inputs import PanelInputs
from featsieve.model.prediction.decision import Decision
from featsieve.model.prediction.fitting import check_estimator, is_default
from featsieve.model.prediction.panel_predictor import PanelPredictor, tagged_for
from featsieve.model.prediction.training import Selection
from featsieve.model.training_set import TrainingSet
from featsieve.preprocessing.depth import Normalize, is_mode
from featsieve.preprocessing.kinds import Kinds
from featsieve.preprocessing.preprocessor import Preprocessor
from featsieve.selectors.adapter import as_selector
from featsieve.selectors.arguments import Seed, seed_from
from featsieve.selectors.selector import RankingSelector
from featsieve.tasks.calls import Prevalence
from featsieve.tasks.classification import Classes
from featsieve.tasks.intervals import Score
from featsieve.tasks.registry import TASKS, target_of
from featsieve.tasks.regression import Quantities
from featsieve.tasks.target import Target

USELESS = "This model did not beat chance on held-out samples. Do not rely on its predictions."


class PanelModel(PanelInputs):
    """Preprocessing, a panel, and a predictor fitted on that panel alone.

    It finds its columns by name, so a new table may have them in any order or letter case, and
    may lack the rest. So it finds the levels of a category, and takes an unseen one as a rare one.

    Parameters
    ----------
    selector : featsieve or scikit-learn selector, default=Sieve()
        It sets the task. Until the fit has inferred one, scikit-learn takes the model for a
        classifier, unless `estimator` is a regressor.
    estimator : {"linear", "trees", "network"} or scikit-learn estimator, optional
        The predictor. By default a ridge logistic, linear or Cox model, unless boosted trees are
        clearly better on held-out rows. Any is calibrated on folds that choose their own panels.
        A scikit-learn estimator gets the panel's raw columns if it accepts them, and is not saved.
    positive : label, optional
        Of two classes, that of the cases. By default the one that is not named like a control, or
        else a guess, on which `prevalence`, `sensitivity` and `specificity` will not rest.
    prevalence : float or dict, optional
        The share of cases, or of each named class, among those on whom the model will be used.
        By default probabilities are for the training shares, which a case-control design inflates.
        It moves the probabilities and the threshold, and no prediction.
    sensitivity, specificity : float, optional
        One of them sets the threshold, so that new samples are expected to have this rate. It is
        found from folds that choose their own panels.
    at_time : float, optional
        For survival, the horizon of the predicted `risk`. By default a round time within the
        follow-up.
    event : int, optional
        For survival with competing events, the code of the event of interest.
    use_covariates : bool, default=False
        Predict from the `covariates` of `fit` as well as from the panel. New samples then need
        them too: as columns of a data frame X, or as `covariates`.
    kinds : dict or sequence of str, optional
        What columns are, by name, position or pattern: "count", "intensity", "ct", "number",
        "category" or "unused". The rest are guessed from the training rows, once. Only counts are
        divided by a depth, and in intensities 0 is a missing value.
    normalize : "auto", "library", "panel", sequence of str or int, or dict, optional
        For sequencing counts: scale each sample by its total, or by these reference genes, and
        take logs. "library" needs every gene of a new sample; references need only themselves.
        "panel" chooses as "library" does, and predicts from the panel's counts alone, scaled by
        their own total, as a targeted assay needs.
        A dict gives the features of each assay that is to be scaled by its own total. From Ct
        values the references' mean is subtracted. "auto" is "library" if there are counts.
    harmonize : bool, default=False
        Standardise each feature within each `cohort`, without the target. New samples are then
        standardised as one cohort, so a row's prediction depends on the rows that come with it.
    check_scale : bool, default=True
        Refuse new samples that are not counts if the model normalises counts, that lie far outside
        the training values, or that are shifted in a way that no mix of the classes explains.
    random_state : int, RandomState or Generator, optional
        Seeds the predictor, and the selector if it has no seed of its own.

    Attributes
    ----------
    kinds_ : ndarray of str
        The kind of each column.
    preprocessor_ : the fitted preprocessing
    selector_ : the fitted selector; of a scikit-learn one, only its ranking
    predictor_ : the fitted predictor; None if there was no target
    coefficients_ : DataFrame or None
        Of a linear model: a row for each feature, and a column for each output. They are log odds
        (of the class that heads the column, if there are two), units of the target, or log hazards,
        for one standard deviation of the feature. A category has a row for each level, whose value
        x is 1 or 0. None for any other predictor.
    intercept_ : Series or None
    standardisation_ : DataFrame or None
        What the coefficients multiply. A value x becomes log(max(x / log_floor, 1)) if its feature
        has a `log_floor`; then (x - centre) / spread, clipped at plus and minus `limit`. A missing
        value becomes `gap_value`.
    threshold_ : float, dict, array or None
        The probability above which `predict` calls the positive of two classes, or each label.
        With more classes it calls the one whose probability is the largest multiple of its
        threshold. These are the classes' shares, so that the calls weigh all classes alike.
        For survival it is the log hazard that divides the two risk groups.
    held_out_score_ : Score or None
        The `metric`, `score`, `low`, `high` and `chance` of its held-out predictions: those of its
        study, or else of the inner folds that calibrated it.
    beats_chance_ : bool or None
        Whether that interval lies above chance. If not, every prediction comes with a warning.
    panel_names_ : ndarray of str
        The panel, best first.
    covariate_names_ : list of str
        The covariates that it also predicts from.
    usual_depths_ : Series or None
        For each feature that is normalised, the depth that a sample's counts are scaled to.
    composition_ : dict or None
        A few figures on the training samples, such as the number in each class.
    required_names_ : ndarray of str
        The columns that a new table must have.
    layout_ : dict
        How its training file was read, such as the layer. `featsieve apply` reads others alike.
    layer_ : str or None
        That layer.
    task_ : str
    target_names_ : list of str
    classes_ : ndarray of shape (n_classes,)
        Only for classes.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only if the columns had names. Without them, a new table must have the same columns.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsieve import PanelModel, Sieve
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = PanelModel(Sieve(4), random_state=0).fit(X[::2], y[::2])
    >>> bool((model.predict(X[1::2][model.panel_names_]) == y[1::2]).mean() > 0.9)
    True
    """

    def __init__(
        self,
        selector: Any = None,
        estimator: Any = None,
        *,
        positive: Any = None,
        prevalence: Prevalence | None = None,
        sensitivity: float | None = None,
        specificity: float | None = None,
        at_time: float | None = None,
        event: int | None = None,
        use_covariates: bool = False,
        kinds: Kinds = None,
        normalize: Normalize = None,
        harmonize: bool = False,
        check_scale: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.selector = selector
        self.estimator = estimator
        self.positive = positive
        self.prevalence = prevalence
        self.sensitivity = sensitivity
        self.specificity = specificity
        self.at_time = at_time
        self.event = event
        self.use_covariates = use_covariates
        self.kinds = kinds
        self.normalize = normalize
        self.harmonize = harmonize
        self.check_scale = check_scale
        self.random_state = random_state

    # Fitting

    def fit(
        self,
        X: Matrix,
        y: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        covariates: Any = None,
        sample_weight: ArrayLike | None = None,
        time: ArrayLike | None = None,
        cohort: ArrayLike | None = None,
        feature_names: ArrayLike | None = None,
    ) -> Self:
        """Choose the panel and fit the predictor. `feature_names` names the columns of a matrix.

        With `time`, a selector that tunes itself is tested on later rows than it learns from.
        `cohort` names each row's site or study, for `harmonize`.
        """
        refuse_misaligned(X=X, y=y, groups=groups, covariates=covariates, cohort=cohort)
        table, task = as_table(X), self.declared_task()
        names = feature_names_of(X, feature_names, table.shape[1])
        known = {"time": time, "cohort": cohort, "event": self.event, "at_time": self.at_time}
        samples = Samples.of(table.shape[0], y, task, groups, covariates, sample_weight, **known)
        training = self.training_set(table, names, self.checked(samples))
        return self.learn(training).ready_to_serve(training)

    def checked(self, samples: Samples) -> Samples:
        """Return the samples with their positive class, if the settings suit them."""
        check_estimator(self.estimator, samples.target)
        target = self.decision().checked(samples.target)
        check_covariates(samples, used=self.use_covariates)
        return replace(samples, target=target)

    def training_set(self, table: Table, names: HostArray | None, samples: Samples) -> TrainingSet:
        """Return these rows with the preprocessing that they teach. The first step of `fit`."""
        with warnings.catch_warnings(action="ignore"):  # the selector says so too
            rules = as_selector(self.selector).constraints(names, table.shape[1])
        preprocessor = Preprocessor.fit(
            table,
            names,
            samples.subjects(),
            kinds=self.kinds,
            normalize=self.normalize,
            unused=rules.removed_columns(),
            harmonize=self.harmonize,
        )
        if (preprocessor.kinds[rules.columns_of(rules.included)] == "unused").any():
            raise ValueError(f"{parameter('include')} holds a column whose kind is 'unused'.")
        raw, seed = preprocessor.coded(table, names), seed_from(self.random_state)
        return TrainingSet(
            raw, names, samples, preprocessor, is_mode(self.normalize, "panel"), seed
        )

    def learn(self, training: TrainingSet, selector: RankingSelector | None = None) -> Self:
        """Choose the panel, unless a fitted `selector` has, and fit its predictor."""
        samples, self.n_features_in_ = training.samples, training.raw.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if training.names is not None:
            self.feature_names_in_ = training.names
        self.selector_ = selector or training.select(as_selector(self.selector))
        self.target_names_ = samples.target_names
        self.composition_: dict[str, float] | None = samples.target.composition(self.target_names_)
        self.layout_: dict[str, Any] = {}
        self._covariates = training.covariates
        self._clinical = training.clinical_predictor(self.estimator, self.decision())
        self._expected = self._recentring = None
        self.held_out_score_: Score | None = None
        self.beats_chance_: bool | None = None

        selections = training.selections(self.selector_, [self.selector_.n_features_to_select_])
        (predictor,) = training.predictors(
            self.estimator, selections, self.decision(), with_covariates=self.use_covariates
        )
        self._panel, self.predictor_ = selections[0].columns, predictor
        (self.preprocessor_,) = training.preprocessors(selections)
        self.task_ = samples.task
        return self

    def refitted(
        self, training: TrainingSet, selections: Sequence[Selection], *, use_covariates: bool
    ) -> list[Self]:
        """Return a copy for each other panel. Only the predictor is fitted, as this one was set."""
        predictors = training.predictors(
            self.estimator,
            selections,
            self.decision(),
            with_covariates=use_covariates,
            settings=None if self.predictor_ is None else self.predictor_.settings,
        )
        copies = [copy(self) for _ in selections]
        parts = zip(copies, selections, training.preprocessors(selections), predictors, strict=True)
        for model, selection, preprocessor, predictor in parts:
            model.use_covariates = use_covariates
            model._panel, model.preprocessor_ = selection.columns, preprocessor
            model.predictor_ = predictor
        return copies

    def ready_to_serve(
        self, training: TrainingSet, score: Score | None = None, layout: Any = None
    ) -> Self:
        """Record what new tables are checked against, and how well it did on held-out rows."""
        samples, raw = training.samples, training.raw
        values = self.panel_values(raw, cohort=samples.cohorts)
        self._expected = Expectations.of(raw, self.preprocessor_, self._panel, values, samples)
        self.layout_ = dict(layout or {})
        self.held_out_score_ = score = score or training.inner_score(self.predictor_)
        self.beats_chance_ = None if score is None or np.isnan(score.low) else score.beats_chance
        return self

    def clinical_model(self) -> Self | None:
        """Return a copy that predicts from the covariates alone, if it was fitted with any."""
        check_is_fitted(self, "task_")
        if self._clinical is None:
            return None
        model = copy(self)
        model._panel, model.predictor_, model.use_covariates = np.arange(0), self._clinical, True
        model._expected = model.held_out_score_ = model.beats_chance_ = None
        return model

    def fit_transform(self, X: Matrix, y: ArrayLike | None = None, **known: Any) -> pd.DataFrame:
        """Fit, and return the panel's columns."""
        self.fit(X, y, **known)
        return self.transform(X, known.get("feature_names"), cohort=known.get("cohort"))

    def decision(self) -> Decision:
        """Return the settings by which its probabilities become calls."""
        return Decision(**{field.name: getattr(self, field.name) for field in fields(Decision)})

    def declared_task(self) -> str | None:
        """Return the task that the selector or the estimator is set to, if either is."""
        task = as_selector(self.selector).declared_task()
        if task is None and not is_default(self.estimator) and is_regressor(self.estimator):
            return Quantities.task
        return task

    # What was fitted

    @property
    def layer_(self) -> str | None:
        check_is_fitted(self, "task_")
        return self.layout_.get("layer")

    @property
    def classes_(self) -> HostArray:
        check_is_fitted(self, "task_")
        return self.predictor_.classes_

    @property
    def coefficients_(self) -> pd.DataFrame | None:
        table = self._coefficients_and_intercept()
        return None if table is None else table.iloc[:-1].set_axis(self._input_names)

    @property
    def intercept_(self) -> pd.Series | None:
        table = self._coefficients_and_intercept()
        return None if table is None else table.iloc[-1].rename("intercept")

    @property
    def standardisation_(self) -> pd.DataFrame | None:
        own = self._fitted_predictor()
        if own is None or not isinstance(own.model, Predictor):  # trees take the values as they are
            return None
        return own.standardisation().set_axis(self._input_names)

    @property
    def threshold_(self) -> Any:
        own = self._fitted_predictor()
        return None if own is None else own.threshold()

    # New samples

    def predict(
        self,
        X: Matrix,
        feature_names: ArrayLike | None = None,
        *,
        covariates: Any = None,
        cohort: Any = None,
    ) -> HostArray:
        """Return classes, labels as 0 and 1, values, or log hazards, as the task has them."""
        inputs = self._checked_inputs(X, feature_names, covariates, cohort)
        return self.predictor_.predict(inputs)

    def _has_probabilities(self) -> bool:
        return self._task_class().has_probabilities

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(
        self,
        X: Matrix,
        feature_names: ArrayLike | None = None,
        *,
        covariates: Any = None,
        cohort: Any = None,
    ) -> HostArray:
        """Return the probability of each class or label, at the training or given `prevalence`."""
        inputs = self._checked_inputs(X, feature_names, covariates, cohort)
        return self.predictor_.predict_proba(inputs)

    def predict_survival(
        self,
        X: Matrix,
        time: ArrayLike,
        feature_names: ArrayLike | None = None,
        *,
        covariates: Any = None,
        cohort: Any = None,
    ) -> HostArray:
        """Return each sample's chance of being event-free at a time, or at each of several."""
        inputs = self._checked_inputs(X, feature_names, covariates, cohort)
        return self._event_free(inputs, time).reshape(len(inputs), *np.shape(time))

    def predict_table(
        self,
        X: Matrix,
        feature_names: ArrayLike | None = None,
        *,
        covariates: Any = None,
        cohort: Any = None,
        at_time: Sequence[float] = (),
    ) -> pd.DataFrame:
        """Return the predictions and any probabilities under headings, as `featsieve apply` does.

        For classes, `unfamiliar` is true of a sample that is unlike every class in training.
        For survival, `risk` is that of the event by the model's horizon, or by `at_time`; and each
        time that is given adds the chance of being free of any event then. If the inputs have
        missing values, the column `missing values` counts them, and a sample with no
        measurement is left blank, unless training had such samples too.
        """
        inputs = self._checked_inputs(X, feature_names, covariates, cohort, blanks_are_shown=True)
        table = self._task_class().prediction_table(self.predictor_, inputs, self.target_names_)
        times, own = np.ravel(at_time).astype(float), self.predictor_
        for time in times:
            free = self._event_free(inputs, time)[:, 0]
            heading = "risk" if len(times) == 1 else f"risk at {time:g}"
            table = table.drop(columns="risk", errors="ignore")
            table[heading] = own.decoder.risk(own.outputs(inputs), time[None])[:, 0]
            table[f"P(event-free at {time:g})"] = free
        values = inputs[:, : len(self._panel)]
        if self._expected is not None and (novelty := self._expected.novelty) is not None:
            steps = self.preprocessor_.within(self._required)
            depths = depths_of(steps, self._find(X, feature_names))
            table["unfamiliar"] = novelty.unfamiliar(self._numbers(values), depths)
        missing = np.isnan(inputs).sum(axis=1)
        if missing.any():
            # As objects, or a blank would make 1 into 1.0.
            whole = {name: object for name, kind in table.dtypes.items() if kind.kind in "biu"}
            table = table[~self.are_blank(values)].astype(whole).reindex(table.index)
            table["missing values"] = missing
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table

    def score(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        covariates: Any = None,
    ) -> float:
        """Return the first score that `evaluate` gives for this task."""
        refuse_misaligned(X=X, y=y, covariates=covariates)
        inputs = self._checked_inputs(X, None, covariates, None)
        target = target_of(self.spelled_as_trained(y), self.task_, len(inputs), **self.as_trained())
        (metric, sums), *_ = target.metrics_of(self.predictor_, inputs).items()
        if sample_weight is None:
            return sums.score
        if metric not in get_scorer_names():
            raise ValueError(f"The {metric} takes no {parameter('sample_weight')}.")
        scorer = get_scorer(metric)
        return float(scorer(self.predictor_, inputs, target.plain(), sample_weight=sample_weight))

    def recalibrated(
        self,
        X: Matrix,
        y: Any,
        feature_names: ArrayLike | None = None,
        *,
        covariates: Any = None,
        cohort: Any = None,
    ) -> Self:
        """Return a copy with the slope, intercept and threshold that suit these samples.

        The features keep their relative weights. A survival model gets a new baseline hazard. The
        copy expects values like these, and can be validated only on yet other samples.
        """
        refuse_misaligned(X=X, y=y)
        model = copy(self).set_params(check_scale=False)
        inputs = model._checked_inputs(X, feature_names, covariates, cohort, blanks_are_shown=True)
        decoder, y = self.predictor_.decoder, self.spelled_as_trained(y)
        options = {"model_classes": getattr(decoder, "labels", None), **decoder.options()}
        samples = Samples.of(len(inputs), y, self.task_, **options)
        if self.decision().sets_threshold and self.prevalence is None:
            model.prevalence = float(np.mean(samples.target.plain() == decoder.positive_label))
        model.predictor_ = recalibrated(self.predictor_, inputs, samples.target, model.decision())
        needed, values = self._required, inputs[:, : len(self._panel)]
        steps, panel = self.preprocessor_.within(needed), needed.searchsorted(self._panel)
        new = Expectations.of(self._required_table(X, feature_names), steps, panel, values, samples)
        model._expected = self._expectations.moved_to(new, needed)
        return model.set_params(check_scale=self.check_scale)

    def spelled_as_trained(self, y: Any) -> Any:
        """Return y, with the classes in the letter case that the model was trained on."""
        if y is None or self._task_class().estimator_type != "classifier":
            return y
        return spelled_as(self.classes_.tolist(), y)

    def as_trained(self) -> dict[str, Any]:
        """Return what `target_of` needs to read new targets as this model's own were read."""
        options = self.predictor_.decoder.options()
        return {"model_classes": getattr(self, "classes_", None), "scored": True, **options}

    def check_can_predict(self) -> None:
        """Raise an error unless the model has been fitted with a target."""
        check_is_fitted(self, "task_")
        if self.predictor_ is None:
            raise ValueError("The panel was chosen without a target, so there is none to predict.")

    def __sklearn_tags__(self) -> Tags:
        tags = tagged_for(self._task_class(), super().__sklearn_tags__())
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.transformer_tags = TransformerTags(preserves_dtype=[])
        return tags

    def _task_class(self) -> type[Target]:
        """The task as far as it is known, which before the fit may be a guess."""
        task = getattr(self, "task_", None) or self.declared_task()
        return TASKS.get(task or Classes.task, Classes)

    @property
    def _input_names(self) -> list[str]:
        return self.predictor_.input_names(
            np.array([*self.panel_names_, *self.covariate_names_], dtype=object)
        )

    def _checked_inputs(
        self, X: Any, names: Any, covariates: Any, cohort: Any, *, blanks_are_shown: bool = False
    ) -> HostArray:
        self.check_can_predict()
        if self.covariate_names_:
            refuse_misaligned(X=X, covariates=covariates)
            covariates = as_matrix(
                X if covariates is None and hasattr(X, "columns") else covariates
            )
        values = self._checked_values(X, names, cohort, covariates)
        if self.beats_chance_ is False:
            warnings.warn(USELESS, stacklevel=3)
        if not blanks_are_shown and len(rows := np.flatnonzero(self.are_blank(values))):
            message = f"Predictions mean nothing for rows with no measurement: {listed(rows)}."
            warnings.warn(message, stacklevel=3)
        return dense(self._with_covariates(values, covariates))

    def _event_free(self, inputs: HostArray, time: ArrayLike) -> HostArray:
        own = self.predictor_
        return own.decoder.event_free(own.outputs(inputs), np.ravel(time).astype(float))

    def _fitted_predictor(self) -> PanelPredictor | None:
        check_is_fitted(self, "task_")
        return self.predictor_

    def _coefficients_and_intercept(self) -> pd.DataFrame | None:
        own = self._fitted_predictor()
        return own.coefficients(self.target_names_) if own is not None and own.is_linear else None
