"""Fitting and calibrating a predictor of any kind, on any panel of one table."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from featsieve.data.samples import Samples, check_sample_weight
from featsieve.engine.arrays import HostArray
from featsieve.engine.linear.reference import Reference
from featsieve.engine.network import Network
from featsieve.engine.predictor import Predictor
from featsieve.engine.ridge import SummedLoss
from featsieve.engine.scaling import LIMIT
from featsieve.engine.tables import Table, read
from featsieve.messages import parameter
from featsieve.model.prediction.calibration import best_offsets, calibration, cannot_overfit
from featsieve.model.prediction.decision import Decision
from featsieve.model.prediction.estimator import UserEstimator
from featsieve.model.prediction.inputs import PanelColumns
from featsieve.model.prediction.linear import ridge_layer, telling_products, without
from featsieve.model.prediction.panel_predictor import Model, PanelPredictor
from featsieve.model.prediction.settings import Settings
from featsieve.model.prediction.trees import boost
from featsieve.selectors.plain_network import DECAY, train_network
from featsieve.selectors.weights import row_weights
from featsieve.tasks.scores import RowScores
from featsieve.tasks.splits import stratified_sample
from featsieve.tasks.target import Target

# The rows for a ridge model and for calibration, which more would hardly change.
FEWEST_ROWS, MOST_ROWS, MOST_OUTPUT_CELLS, MOST_CELLS = 3000, 30_000, 300_000, 2**26
MOST_ROWS_FOR_TREES = 100_000
MOST_AXES = 1000  # rows and columns alike; beyond that, a network is much faster than a ridge
ROWS_A_COLUMN = 4  # a vast panel's network fits fewer rows in fewer steps, and then learns no more


class FoldPanel(NamedTuple):
    """A panel that was chosen without the test rows."""

    train: HostArray
    test: HostArray
    columns: HostArray


class Selection(NamedTuple):
    """A panel, and those that the same method chose in folds. These calibrate its predictor."""

    columns: HostArray
    folds: Sequence[FoldPanel] = ()
    ranked: bool = False  # whether the columns come best first
    reference: Reference | None = None  # of all the features, if the selector learnt from one
    nonlinear: bool = False  # whether the selector found curves or interactions in the panel
    own_kind: bool = False  # whether trees may replace the others' kind, as for all the features

    @classmethod
    def of(cls, selector: Any, columns: HostArray, folds: Sequence[FoldPanel]) -> "Selection":
        """With all that the fitted selector knows of these columns."""
        terms, reference = getattr(selector, "terms_", ()), getattr(selector, "_reference", None)
        nonlinear = any(np.isin(term.columns, columns).all() for term in terms)
        return cls(columns, folds, selector.ranks_every_feature(), reference, nonlinear)


class OutOfFold(NamedTuple):
    """Out-of-fold outputs, each fold's less their mean on its training rows."""

    rows: HostArray
    outputs: HostArray
    folds: list[FoldPanel]  # those that were fitted, with the test rows that were predicted
    models: list[Model]


@dataclass(frozen=True)
class Trainer:
    """What the predictors of several selections share."""

    table: Table
    samples: Samples
    selections: Sequence[Selection]
    estimator: Any
    names: HostArray | None
    seed: int
    # Each ridge model starts from the one before: the coefficients by input, and -1's intercepts.
    _last_ridge: dict[int, HostArray] = field(default_factory=dict)

    @cached_property
    def target(self) -> Target:
        return self.samples.target.for_prediction()

    @cached_property
    def subjects(self) -> HostArray:
        return self.samples.subjects()

    @cached_property
    def weights(self) -> HostArray:
        """They sum to the number of independent samples, by Kish's rule."""
        given = check_sample_weight(self.samples.sample_weight, self.samples.size)
        return row_weights(None, self.target, self.subjects) * given * given.sum() / (given @ given)

    @cached_property
    def sampled_weights(self) -> HostArray:
        most = min(MOST_OUTPUT_CELLS // self._n_outputs, MOST_CELLS // len(self.inputs.columns))
        return self._weights_of_a_sample(int(np.clip(most, FEWEST_ROWS, MOST_ROWS)))

    @cached_property
    def inputs(self) -> PanelColumns:
        panels = [p for s in self.selections for p in (s.columns, *(f.columns for f in s.folds))]
        columns, counted = np.unique(np.concatenate(panels)), np.flatnonzero(self.weights)
        return PanelColumns(self.table, columns, self.target, self.subjects, counted, self.seed)

    def predictor(
        self,
        selection: Selection,
        settings: Settings,
        held_out: OutOfFold | None,
        decision: Decision,
    ) -> PanelPredictor:
        """Fitted on all rows, and calibrated if there are out-of-fold outputs."""
        panel, every_row = selection.columns, np.arange(len(self.target))
        model, rows = self._model(selection, settings, every_row), self._sampled(every_row)
        weights, outputs = self.sampled_weights[rows], self._outputs(model, rows, panel)
        mean, loss = np.average(outputs, axis=0, weights=weights), self._loss(rows)
        n_failed = len(selection.folds) - (0 if held_out is None else len(held_out.folds))
        if settings.kind == "estimator" and n_failed:
            warnings.warn(
                f"The estimator failed in {n_failed} of the {len(selection.folds)} inner folds "
                f"that calibrate it. Each chooses its own panel, so {parameter('include')} must "
                "hold any columns that it names.",
                stacklevel=2,
            )
        factors, offsets = np.ones(len(mean)), mean
        if held_out is not None:
            evidence = held_out.outputs, self._loss(held_out.rows)
            is_ample = settings.kind == "linear" and cannot_overfit(outputs, loss, len(panel))
            # A few short stretches of a drifting series would mislead more than they correct.
            drifts = self.samples.times is not None and self.target.estimator_type == "regressor"
            if is_ample or (drifts and settings.kind == "estimator"):
                evidence = outputs - mean, loss
            factors, offsets = self._calibration(*evidence)
        outputs = factors * (outputs - mean)
        # Trees and the like are too sure of their own rows for those to set the odds.
        is_too_sure = self.target.has_probabilities and not isinstance(model, Predictor)
        if settings.kind == "network" or (held_out is not None and not is_too_sure):
            offsets = best_offsets(outputs, loss, weights)
        decoder = self.target.of_rows(rows).as_fitted(outputs + offsets, weights)
        calibrated = model.rescaled(factors, offsets - factors * mean)
        predictor = PanelPredictor.of(calibrated, decoder, settings, len(panel), self.seed)
        predictor.calibration_factor = float(factors[0])
        if isinstance(model, Predictor):
            predictor.indicators = self.inputs.indicators_of(panel)
        unseen, unseen_weights = None, None
        if held_out is not None:
            unseen = factors * held_out.outputs + offsets, self.target.of_rows(held_out.rows)
            unseen_weights = self.sampled_weights[held_out.rows]
            tests = [fold.test for fold in held_out.folds]
            by_fold = np.split(decoder.decode(unseen[0]), np.cumsum([*map(len, tests)])[:-1])
            predictor.held_out = list(zip(tests, by_fold, strict=True))
        decision.apply(predictor, unseen, unseen_weights)
        return predictor

    def held_out(self, selection: Selection, settings: Settings) -> OutOfFold | None:
        folds, outputs, models = [], [], []
        for train, test, panel in selection.folds:
            known, unseen = self._sampled(train), self._sampled(test)
            if not len(known) or not len(unseen):
                continue
            try:
                model = self._model(selection._replace(columns=panel), settings, train, unseen)
            except (KeyError, ValueError):
                if settings.kind == "estimator":  # it may need more rows, or name other columns
                    continue
                raise
            found = self._outputs(model, np.append(known, unseen), panel)
            mean = np.average(found[: len(known)], 0, self.sampled_weights[known])
            folds.append(FoldPanel(known, unseen, panel))
            outputs.append(found[len(known) :] - mean)
            models.append(model)
        if not folds:
            return None
        rows = np.concatenate([fold.test for fold in folds])
        return OutOfFold(rows, np.concatenate(outputs), folds, models)

    def scores(self, held_out: OutOfFold) -> RowScores:
        """With the classes weighed alike, so that a rare one has its say in the settings."""
        rows, outputs = held_out.rows, held_out.outputs
        target, weights = self.target.of_rows(rows), self.sampled_weights[rows]
        even = weights * self.target.supervision().weights[rows]
        even *= weights.sum() / even.sum()
        factors, offsets = self._calibration(outputs, target.summed_loss(even))
        values = target.tuning_scores(factors * outputs + offsets, even)
        return RowScores(values, even, self.subjects[rows])

    def products(self, linear: Model, panel: HostArray, rows: HostArray) -> HostArray | None:
        """The squares and products of a linear model's inputs that its errors clearly follow."""
        assert isinstance(linear, Predictor)
        values = linear.scaling.apply(read(self.inputs.numbers(panel, rows)))
        return telling_products(values, self._loss(rows)(linear.network.forward(values)[-1])[1])

    def _model(
        self,
        selection: Selection,
        settings: Settings,
        rows: HostArray,
        test: HostArray | None = None,
    ) -> Model:
        panel = selection.columns
        if settings.kind == "estimator":
            samples = replace(self.samples, target=self.target).of_rows(rows)
            names = None if self.names is None else self.names[panel]
            table = self.inputs.raw(panel, rows)
            return UserEstimator.fit(self.estimator, table, samples, names, self.seed)
        if settings.kind == "trees":
            weights = self._weights_of_a_sample(MOST_ROWS_FOR_TREES)
            table, rows = self.inputs.raw(panel, np.arange(len(weights))), rows[weights[rows] > 0]
            return boost(table, self.target, weights, settings.rounds, rows, test, self.seed)
        if settings.kind == "network":
            return self._network(panel, settings, rows)
        return self._ridge(selection, settings, self._sampled(rows))

    def _network(self, panel: HostArray, settings: Settings, rows: HostArray) -> Predictor:
        supervision, inputs = self.target.supervision(), self.inputs.numbers(panel, rows)
        width = inputs.shape[1]
        return train_network(
            inputs,
            supervision._replace(weights=supervision.weights * self.weights).of_rows(rows),
            np.random.default_rng(self.seed),
            decay=DECAY + self.target.weight_decay / len(rows),
            scaling=replace(self.inputs.scaling(panel, settings.shape), limit=LIMIT),
            share_of_steps=len(rows) / (ROWS_A_COLUMN * width) if width > MOST_AXES else 1,
        )

    def _ridge(self, selection: Selection, settings: Settings, rows: HostArray) -> Predictor:
        panel, weights, loss = selection.columns, self.sampled_weights[rows], self._loss(rows)
        scaling = self.inputs.scaling(panel, settings.shape)
        values = scaling.apply(read(self.inputs.numbers(panel, rows)))
        if settings.projected and selection.reference is not None:
            numbers = self.target.of_rows(rows).as_numbers()
            noise = numbers - selection.reference.denoised(rows, numbers)
            loss = without(weights[:, None] * (noise - np.average(noise, 0, weights)), loss)
        places = np.append(self.inputs.indicators.inputs_of(panel), -1).tolist()
        start = np.array([self._last_ridge.get(j, np.zeros(self._n_outputs)) for j in places])
        fit = partial(ridge_layer, values, loss, weights, settings.penalty, ranked=selection.ranked)
        layer = fit(start, None)
        self._last_ridge.clear()
        self._last_ridge.update(zip(places, layer, strict=True))
        model = Predictor(Network.stack([layer], []), np.arange(values.shape[1]), scaling)
        if not settings.products or (pairs := self.products(model, panel, rows)) is None:
            return model
        return replace(model, network=Network.stack([fit(layer, pairs)], []), products=pairs)

    @cached_property
    def _n_outputs(self) -> int:
        return int(self.target.supervision().outputs.shape[1])

    def _weights_of_a_sample(self, size: int) -> HostArray:
        """0 outside the sample, and making up for that within."""
        rng = np.random.default_rng(self.seed)
        return self.weights * stratified_sample(self.target.strata(), size, rng)

    def _calibration(self, outputs: HostArray, loss: SummedLoss) -> HostArray:
        return calibration(outputs, loss, shared=self.target.as_classes() is not None)

    def _sampled(self, rows: HostArray) -> HostArray:
        return rows[self.sampled_weights[rows] > 0]

    def _loss(self, rows: HostArray) -> SummedLoss:
        return self.target.of_rows(rows).summed_loss(self.sampled_weights[rows])

    def _outputs(self, model: Model, rows: HostArray, panel: HostArray) -> HostArray:
        form = self.inputs.numbers if isinstance(model, Predictor) else self.inputs.raw
        return model.outputs(form(panel, rows))
