"""A panel with all that it takes to use it on the next cohort."""

import warnings
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import is_regressor
from sklearn.utils import Tags, TransformerTags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from featsieve.data.conversion import Matrix, as_table, feature_names_of
from featsieve.data.levels import recoded
from featsieve.data.matching import spelled_as
from featsieve.data.samples import Samples, covariate_frame
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import SomeColumns, Table, columns_of
from featsieve.messages import listed
from featsieve.model.panel_transformer import PanelTransformer
from featsieve.model.prediction.covariates import Covariates, check_covariates
from featsieve.model.prediction.decision import Decision
from featsieve.model.prediction.fitting import (
    Selection,
    check_estimator,
    fit_predictors,
    fold_rankings,
    folds_of,
    is_default,
)
from featsieve.model.prediction.own_assay import as_own_assays
from featsieve.model.prediction.predictor import PanelPredictor, tagged_for
from featsieve.preprocessing.categories import common_levels
from featsieve.preprocessing.normalisation import (
    Normalize,
    fit_normalisation,
    reads_own_assay,
)
from featsieve.preprocessing.panel_totals import PanelTotal
from featsieve.selectors.adapter import as_selector
from featsieve.selectors.arguments import Seed, seed_from
from featsieve.selectors.fitting import select
from featsieve.tasks.classification import Classes, Prevalence
from featsieve.tasks.registry import TASKS, target_of
from featsieve.tasks.regression import Quantities
from featsieve.tasks.target import Target, target_names_of

USELESS = "This model did not beat chance on held-out samples. Do not rely on its predictions."


class PanelModel(PanelTransformer):
    """Normalisation, a panel, and a predictor fitted on that panel alone.

    It finds its columns by name, so a new table may have them in any order or letter case, and
    may lack the rest. So it finds the levels of a category, and takes an unseen one as a rare one.

    Parameters
    ----------
    selector : featsieve or scikit-learn selector, default=Sieve()
        It sets the task. Until the fit has inferred one, scikit-learn takes the model for a
        classifier, unless `estimator` is a regressor.
    estimator : {"linear", "network"} or scikit-learn estimator, optional
        The predictor. By default a ridge logistic, linear or Cox model, unless a network with one
        hidden layer is clearly better on held-out rows. Either is calibrated on folds that choose
        their own panels. A scikit-learn estimator gets standardised columns without gaps, and is
        neither calibrated nor saved.
    positive : label, optional
        Of two classes, that of the cases. By default the one that is not named like a control, or
        else the later one in sorted order.
    prevalence : float or dict, optional
        The share of cases, or of each named class, among those on whom the model will be used.
        By default probabilities are for the training shares, which a case-control design inflates.
        It moves the probabilities and the threshold, and no prediction.
    sensitivity, specificity : float, optional
        One of them sets the threshold, so that new samples are expected to have this rate. It is
        found from folds that choose their own panels.
    use_covariates : bool, default=False
        Predict from the `covariates` of `fit` as well as from the panel. New samples then need
        them too: as columns of a data frame X, or as `covariates`.
    normalize : "library", "panel", sequence of str or int, or dict, optional
        For sequencing counts: scale each sample by its total, or by these reference genes, and
        take logs. "library" needs every gene of a new sample; references need only themselves.
        "panel" chooses as "library" does, and predicts from the panel's counts alone, scaled by
        their own total, as a targeted assay needs.
        A dict gives the features of each assay that is to be scaled by its own total.
    check_scale : bool, default=True
        Refuse new samples that are not counts if the model normalises counts, that lie far outside
        the training values, or that are shifted in a way that no mix of the classes explains.
    random_state : int, RandomState or Generator, optional
        Seeds the predictor, and the selector if it has no seed of its own.

    Attributes
    ----------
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
        has a `log_floor`; then (x - centre) / spread, clipped at plus and minus `limit`. A gap
        becomes `gap_value`.
    threshold_ : float, dict, array or None
        The probability above which `predict` calls the positive of two classes, or each label.
        With more classes it calls the one whose probability is the largest multiple of its
        threshold. These are the classes' shares, so that the calls weigh all classes alike.
        For survival it is the log hazard that divides the two risk groups.
    beats_chance_ : bool or None
        Whether the out-of-fold predictions did. If not, every prediction comes with a warning.
        It does not say whether the panel adds to any covariates; `evaluate` tests that.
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
    layer_ : str or None
        The layer of its file that `featsieve select` read, and that `featsieve apply` looks for.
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
        use_covariates: bool = False,
        normalize: Normalize = None,
        check_scale: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.selector = selector
        self.estimator = estimator
        self.positive = positive
        self.prevalence = prevalence
        self.sensitivity = sensitivity
        self.specificity = specificity
        self.use_covariates = use_covariates
        self.normalize = normalize
        self.check_scale = check_scale
        self.random_state = random_state

    def fit(
        self,
        X: Matrix,
        y: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        covariates: Any = None,
        sample_weight: ArrayLike | None = None,
        time: ArrayLike | None = None,
        feature_names: ArrayLike | None = None,
    ) -> Self:
        """Choose the panel and fit the predictor. `feature_names` names the columns of a matrix.

        With `time`, a selector that tunes itself is tested on later rows than it learns from.
        """
        raw, seed = as_table(X), seed_from(self.random_state)
        names, width = feature_names_of(X, feature_names, raw.shape[1]), raw.shape[1]
        cohort = Samples.of(
            raw.shape[0], y, self.declared_task(), groups, covariates, sample_weight, time=time
        )
        check_estimator(self.estimator, cohort.target)
        check_covariates(cohort, used=self.use_covariates)
        target = self.decision().checked(
            cohort.target, default_predictor=is_default(self.estimator)
        )
        cohort = replace(cohort, target=target)
        self._levels = common_levels(raw, cohort.subjects())
        raw = recoded(raw, self._levels, np.arange(width))
        self._normalisation = fit_normalisation(self.normalize, raw, names)
        table = self._normalisation.apply(raw) if self._normalisation else raw
        self.selector_ = select(cohort, as_selector(self.selector), table, names, seed)
        self._panel = self.selector_.panel()
        self.predictor_ = self._fit_predictor(table, raw, cohort, seed)
        if reads_own_assay(self.normalize):
            self._normalisation = PanelTotal.fitted(raw, self._panel)
            table = self._normalisation.apply(SomeColumns(raw, np.arange(width)))
        self._remember(raw, columns_of(table, self._panel), cohort.target)
        self.layer_: str | None = None
        self.task_, self.target_names_, self.n_features_in_ = cohort.task, target_names_of(y), width
        self.composition_: dict[str, float] | None = target.composition(self.target_names_)
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = names
        return self

    @property
    def covariate_names_(self) -> list[str]:
        check_is_fitted(self, "task_")
        return [] if self._covariates is None else self._covariates.names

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
        own = self._own_predictor()
        return None if own is None else own.standardisation().set_axis(self._input_names)

    @property
    def threshold_(self) -> Any:
        own = self._own_predictor()
        return None if own is None else own.decoder.threshold()

    @property
    def beats_chance_(self) -> bool | None:
        own = self._own_predictor()
        return None if own is None else own.beats_chance

    def fit_transform(self, X: Matrix, y: ArrayLike | None = None, **known: Any) -> pd.DataFrame:
        """Fit, and return the panel's columns."""
        return self.fit(X, y, **known).transform(X, known.get("feature_names"))

    def predict(
        self, X: Matrix, feature_names: ArrayLike | None = None, *, covariates: Any = None
    ) -> HostArray:
        """Return classes, labels as 0 and 1, values, or log hazards, as the task has them."""
        values = self._values_to_predict(X, feature_names, covariates)
        return self.predictor_.predict(values)

    def _has_probabilities(self) -> bool:
        from_estimator = is_default(self.estimator) or hasattr(self.estimator, "predict_proba")
        return self._task_class().has_probabilities and from_estimator

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(
        self, X: Matrix, feature_names: ArrayLike | None = None, *, covariates: Any = None
    ) -> HostArray:
        """Return the probability of each class or label, at the training or given `prevalence`."""
        values = self._values_to_predict(X, feature_names, covariates)
        return self.predictor_.predict_proba(values)

    def predict_survival(
        self,
        X: Matrix,
        time: ArrayLike,
        feature_names: ArrayLike | None = None,
        *,
        covariates: Any = None,
    ) -> HostArray:
        """Return each sample's chance of being event-free at a time, or at each of several."""
        values = self._values_to_predict(X, feature_names, covariates)
        return self._event_free(values, time).reshape(len(values), *np.shape(time))

    def predict_table(
        self,
        X: Matrix,
        feature_names: ArrayLike | None = None,
        *,
        covariates: Any = None,
        at_time: Sequence[float] = (),
    ) -> pd.DataFrame:
        """Return the predictions and any probabilities under headings, as `featsieve apply` does.

        For survival, each of the times `at_time` adds the chance of being event-free then. If the
        panel has gaps, the column `missing values` counts them, and a sample with no measurement
        is left blank.
        """
        self.check_can_predict()
        values = self._checked_values(X, feature_names)
        self._warn_if_useless()
        inputs = self._inputs(values, X, covariates)
        table = self._task_class().prediction_table(self.predictor_, inputs, self.target_names_)
        for time in np.ravel(at_time):
            table[f"P(event-free at {time:g})"] = self._event_free(inputs, time)[:, 0].round(4)
        missing = np.isnan(values).sum(axis=1)
        if missing.any():
            # As objects, or a blank would make 1 into 1.0.
            whole = {name: object for name, kind in table.dtypes.items() if kind.kind in "biu"}
            table = table[missing < values.shape[1]].astype(whole).reindex(table.index)
            table["missing values"] = missing
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table

    def score(self, X: Matrix, y: ArrayLike, *, covariates: Any = None) -> float:
        """Return the main score that `evaluate` gives for this task."""
        values = self._values_to_predict(X, None, covariates)
        classes = getattr(self, "classes_", None)
        target = target_of(self.spelled_as_trained(y), self.task_, len(values), classes)
        main, *_ = target.metrics_of(self.predictor_, values).values()
        return main.score

    def panel_values(self, X: Matrix, feature_names: ArrayLike | None = None) -> HostArray:
        """Return the panel as `predictor_` takes it, without the checks that need a cohort."""
        check_is_fitted(self, "task_")
        return self._values(self._find(X, feature_names, self._required))

    def with_covariates(self, values: HostArray, covariates: Any) -> HostArray:
        """Return the panel's values, and beside them any covariates that `predictor_` takes."""
        if self._covariates is None:
            return values
        frame = pd.DataFrame() if covariates is None else covariate_frame(covariates, len(values))
        return np.column_stack([values, self._covariates.values(frame)])

    def decision(self) -> Decision:
        """Return the settings by which its probabilities become calls."""
        return Decision(**{field.name: getattr(self, field.name) for field in fields(Decision)})

    def spelled_as_trained(self, y: Any) -> Any:
        """Return y, with the classes in the letter case that the model was trained on."""
        if y is None or self._task_class().estimator_type != "classifier":
            return y
        return spelled_as(self.classes_.tolist(), y)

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

    def declared_task(self) -> str | None:
        """Return the task that the selector or the estimator is set to, if either is."""
        task = as_selector(self.selector).declared_task()
        if task is None and not is_default(self.estimator) and is_regressor(self.estimator):
            return Quantities.task
        return task

    @property
    def _input_names(self) -> list[str]:
        return self.predictor_.input_names(
            np.array([*self.panel_names_, *self.covariate_names_], dtype=object)
        )

    def _fit_predictor(self, table: Table, raw: Table, cohort: Samples, seed: int) -> Any:
        self._covariates: Covariates | None = None
        if not cohort.target.supervised:
            return None
        own = is_default(self.estimator)
        rankings = fold_rankings(self.selector_, table, cohort, seed) if own else ()
        folds = folds_of(rankings, self.selector_.n_features_to_select_)
        selection = Selection(self._panel, folds, ranked=self.selector_.ranks_every_feature())
        if reads_own_assay(self.normalize):
            (selection,), (table,) = as_own_assays([selection], raw)
        if self.use_covariates and cohort.covariates is not None:
            self._covariates = coding = Covariates.of(cohort.covariates, cohort.subjects())
            table, selection = coding.beside(table, selection, coding.values(cohort.covariates))
        return fit_predictors(self.estimator, table, cohort, [selection], seed, self.decision())[0]

    def _inputs(self, values: HostArray, X: Any, covariates: Any) -> HostArray:
        among_columns = covariates is None and isinstance(X, pd.DataFrame)
        return self.with_covariates(values, X if among_columns else covariates)

    def _event_free(self, inputs: HostArray, time: ArrayLike) -> HostArray:
        if (own := self._own_predictor()) is None:
            raise ValueError("Only the default predictor gives the chance of being event-free.")
        return own.decoder.event_free(own.outputs(inputs), np.ravel(time).astype(float))

    def _own_predictor(self) -> PanelPredictor | None:
        check_is_fitted(self, "task_")
        return self.predictor_ if isinstance(self.predictor_, PanelPredictor) else None

    def _coefficients_and_intercept(self) -> pd.DataFrame | None:
        own = self._own_predictor()
        return own.coefficients(self.target_names_) if own is not None and own.is_linear else None

    def _with_telling_gaps(self) -> list[str]:
        steps = self.standardisation_
        return [] if steps is None else steps.index[steps["gap_value"] != 0].tolist()

    def _warn_if_useless(self) -> None:
        if self.beats_chance_ is False:
            warnings.warn(USELESS, stacklevel=4)

    def _values_to_predict(self, X: Any, feature_names: Any, covariates: Any) -> HostArray:
        self.check_can_predict()
        values = self._checked_values(X, feature_names)
        self._warn_if_useless()
        if len(rows := np.flatnonzero(np.isnan(values).all(axis=1))):
            message = f"Predictions mean nothing for rows with no measurement: {listed(rows)}."
            warnings.warn(message, stacklevel=3)
        return self._inputs(values, X, covariates)
