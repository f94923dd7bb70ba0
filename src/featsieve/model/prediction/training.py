"""Fitting and calibrating a predictor of any kind, on any panel of one table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from featsieve.data.levels import levels_among, levels_of, recoded, with_levels
from featsieve.data.samples import Samples, check_sample_weight
from featsieve.engine.arrays import HostArray
from featsieve.engine.linear.reference import Reference
from featsieve.engine.network import Network
from featsieve.engine.predictor import Predictor, with_products
from featsieve.engine.ridge import Ridge, SummedLoss
from featsieve.engine.scaling import LIMIT, Scaling
from featsieve.engine.tables import SomeColumns, SomeRows, Table, narrowed, read
from featsieve.model.prediction.calibration import beats_chance, best_offsets, calibration
from featsieve.model.prediction.decision import Decision
from featsieve.model.prediction.estimator import UserEstimator
from featsieve.model.prediction.predictor import HeldOutPredictions, Model, PanelPredictor
from featsieve.model.prediction.settings import Settings
from featsieve.model.prediction.trees import boost
from featsieve.preprocessing.categories import Indicators
from featsieve.preprocessing.shapes import fit_shapes
from featsieve.selectors.judge import DECAY, train_judge
from featsieve.selectors.weights import row_weights
from featsieve.tasks.scores import RowScores
from featsieve.tasks.splits import stratified_sample
from featsieve.tasks.target import Target

MOST_ROWS = 30_000  # for a ridge model and its calibration, which more would hardly change
MOST_AXES = 1000  # rows and columns alike; beyond that, a network is much faster than a ridge
ROWS_A_COLUMN = 4  # a vast panel's network fits fewer rows in fewer steps, and then learns no more
WITNESSES = 500  # further columns, which help to tell what the panel's missing values stand for
MOST_FACTORS, MOST_PRODUCTS = 50, 10
CLEAR_PRODUCT = 3.5  # standard errors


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


class HeldOut(NamedTuple):
    """Out-of-fold outputs, each fold's less their mean on its training rows."""

    rows: HostArray
    outputs: HostArray
    models: list[Model]
    sizes: list[int]  # of the folds


@dataclass(frozen=True)
class Training:
    """What the predictors of several selections share."""

    table: Table
    samples: Samples
    selections: Sequence[Selection]
    estimator: Any
    names: HostArray | None
    seed: int
    _scalings: dict[str, Scaling] = field(default_factory=dict)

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
        """0 outside a sample of MOST_ROWS, and making up for that within."""
        rng = np.random.default_rng(self.seed)
        return self.weights * stratified_sample(self.target.strata(), MOST_ROWS, rng)

    def predictor(
        self, selection: Selection, settings: Settings, held_out: HeldOut | None, decision: Decision
    ) -> PanelPredictor:
        """Fitted on all rows, and calibrated if there are out-of-fold outputs."""
        panel, every_row = selection.columns, np.arange(len(self.target))
        model, rows = self._model(selection, settings, every_row), self._sampled(every_row)
        weights, outputs = self.sampled_weights[rows], self._outputs(model, rows, panel)
        mean = np.average(outputs, axis=0, weights=weights)
        factors, offsets = np.ones(len(mean)), mean
        if held_out is not None:
            shared = self.target.as_classes() is not None
            factors, offsets = calibration(
                held_out.outputs, self._loss(held_out.rows), shared=shared
            )
        outputs = factors * (outputs - mean)
        # Trees and the like fit their own rows too well for those to set the intercepts.
        if isinstance(model, Predictor) and (held_out is not None or settings.kind == "network"):
            offsets = best_offsets(outputs, self._loss(rows), weights)
        decoder = self.target.of_rows(rows).as_fitted(outputs + offsets, weights)
        calibrated = model.rescaled(factors, offsets - factors * mean)
        predictor = PanelPredictor.of(calibrated, decoder, settings, len(panel), self.seed)
        predictor.calibration_factor = float(factors[0])
        if isinstance(model, Predictor):
            predictor.indicators = self._indicators_of(panel)
        if held_out is None:
            return decision.applied(predictor, None)
        rows, outputs = held_out.rows, factors * held_out.outputs + offsets
        ends = np.cumsum(held_out.sizes)[:-1]
        by_fold = np.split(rows, ends), np.split(predictor.decoded(outputs), ends)
        predictor.held_out = list(map(HeldOutPredictions, *by_fold))
        predictor.beats_chance = beats_chance(
            held_out.outputs, self._loss(rows), self.sampled_weights[rows], self.subjects[rows]
        )
        return decision.applied(predictor, (outputs, self.target.of_rows(rows)))

    def held_out(self, selection: Selection, settings: Settings) -> HeldOut | None:
        rows, outputs, models = [], [], []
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
            rows.append(unseen)
            outputs.append(found[len(known) :] - mean)
            models.append(model)
        if not rows:
            return None
        return HeldOut(np.concatenate(rows), np.concatenate(outputs), models, [*map(len, rows)])

    def scores(self, held_out: HeldOut) -> RowScores:
        """With the classes weighed alike, so that a rare one has its say in the settings."""
        rows = held_out.rows
        weights = self.sampled_weights[rows] * self.target.supervision().weights[rows]
        values = self.target.of_rows(rows).tuning_scores(held_out.outputs, weights)
        return RowScores(values, weights, self.subjects[rows])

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
            table = self._raw(panel, rows)
            return UserEstimator.fit(self.estimator, table, samples, names, self.seed)
        if settings.kind == "trees":
            table, rows = self._raw(panel), rows[self.weights[rows] > 0]
            return boost(table, self.target, self.weights, settings.rounds, rows, test, self.seed)
        if settings.kind == "network":
            return self._network(panel, settings, rows)
        return self._ridge(selection, settings, self._sampled(rows))

    def _network(self, panel: HostArray, settings: Settings, rows: HostArray) -> Predictor:
        supervision, inputs = self.target.supervision(), self._inputs(panel, rows)
        width = inputs.shape[1]
        return train_judge(
            inputs,
            supervision._replace(weights=supervision.weights * self.weights).of_rows(rows),
            np.random.default_rng(self.seed),
            decay=DECAY + self.target.weight_decay / len(rows),
            scaling=replace(self._scaling(panel, settings.shape), limit=LIMIT),
            share_of_steps=len(rows) / (ROWS_A_COLUMN * width) if width > MOST_AXES else 1,
        )

    def _ridge(self, selection: Selection, settings: Settings, rows: HostArray) -> Predictor:
        scaling, weights = (
            self._scaling(selection.columns, settings.shape),
            self.sampled_weights[rows],
        )
        values, loss = scaling.apply(read(self._inputs(selection.columns, rows))), self._loss(rows)
        if settings.projected and selection.reference is not None:
            numbers = self.target.of_rows(rows).as_numbers()
            noise = numbers - selection.reference.denoised(rows, numbers)
            loss = _without(loss, weights[:, None] * (noise - np.average(noise, 0, weights)))
        n_outputs, width = self.target.supervision().outputs.shape[1], values.shape[1]
        stretch = _stretch(width) if selection.ranked else np.ones(width)

        def fitted(products: HostArray | None) -> Predictor:
            inputs = with_products(values, products)
            scales = np.pad(stretch, (0, inputs.shape[1] - width), constant_values=1)
            layer = Ridge(inputs * scales, weights).fit(loss, n_outputs, settings.penalty)
            layer[:-1] *= scales[:, None]
            return Predictor(Network.stack([layer], []), np.arange(width), scaling, products)

        model = fitted(None)
        products = self.products(model, selection.columns, rows) if settings.products else None
        return model if products is None else fitted(products)

    def products(self, linear: Model, panel: HostArray, rows: HostArray) -> HostArray | None:
        """The squares and products of a linear model's inputs that its errors clearly follow."""
        assert isinstance(linear, Predictor)
        rows = self._sampled(rows)
        values = linear.scaling.apply(read(self._inputs(panel, rows)))
        slopes = self._loss(rows)(linear.network.forward(values)[-1])[1]
        values, slopes = values[:, :MOST_FACTORS], slopes - slopes.mean(axis=0)
        squares, means = np.square(values), values.T @ values / len(rows)
        spreads = np.sqrt(abs(squares.T @ squares / len(rows) - means**2)) + 1e-9
        links = [
            abs(values.T * each @ values) / (np.linalg.norm(each) + 1e-30) for each in slopes.T
        ]
        scores = np.triu(np.max(links, axis=0) / spreads)
        best = np.argsort(-scores, axis=None, kind="stable")[:MOST_PRODUCTS]
        best = best[scores.flat[best] > CLEAR_PRODUCT]
        return np.column_stack(np.unravel_index(best, scores.shape)) if len(best) else None

    def _sampled(self, rows: HostArray) -> HostArray:
        return rows[self.sampled_weights[rows] > 0]

    def _loss(self, rows: HostArray) -> SummedLoss:
        return self.target.of_rows(rows).summed_loss(self.sampled_weights[rows])

    def _outputs(self, model: Model, rows: HostArray, panel: HostArray) -> HostArray:
        read_as: Callable[..., Table] = self._inputs if isinstance(model, Predictor) else self._raw
        return model.outputs(read_as(panel, rows))

    @cached_property
    def _columns(self) -> HostArray:
        panels = [p for s in self.selections for p in (s.columns, *(f.columns for f in s.folds))]
        return np.unique(np.concatenate(panels))

    @cached_property
    def _values(self) -> Table:
        """Of those columns."""
        levels = levels_among(levels_of(self.table), self._columns)
        return with_levels(narrowed(self.table, self._columns), levels)

    @cached_property
    def _indicators(self) -> Indicators:
        return Indicators.of(self.table, self.subjects)

    def _indicators_of(self, panel: HostArray) -> Indicators | None:
        own = self._indicators.within(panel)
        return own if own.has_categories else None

    def _raw(self, panel: HostArray, rows: HostArray | None = None) -> Table:
        """A level that is too rare for an indicator may be an id, so it loses its name and code."""
        table: Table = SomeColumns(self._values, np.searchsorted(self._columns, panel))
        table = table if rows is None else SomeRows(table, rows)
        own = self._indicators_of(panel)
        return table if own is None else recoded(table, own.levels(), panel)

    def _inputs(self, panel: HostArray, rows: HostArray) -> Table:
        """With indicators for the categories."""
        table = SomeRows(SomeColumns(self._values, np.searchsorted(self._columns, panel)), rows)
        own = self._indicators_of(panel)
        return table if own is None else own.apply(table)

    @cached_property
    def _witnessed(self) -> HostArray:
        others = np.linspace(0, self.table.shape[1] - 1, WITNESSES).astype(int)
        return self._indicators.inputs_of(np.union1d(self._columns, others))

    def _scaling(self, panel: HostArray, shape: str) -> Scaling:
        if shape not in self._scalings:
            rows, rng = np.flatnonzero(self.weights), np.random.default_rng(self.seed)
            seen = SomeRows(SomeColumns(self._indicators.apply(self.table), self._witnessed), rows)
            target = self.target.of_rows(rows)
            self._scalings.update(fit_shapes(seen, target, self.subjects[rows], rng, [shape]))
        inputs = self._indicators.inputs_of(panel)
        return self._scalings[shape].of(np.searchsorted(self._witnessed, inputs))


def _without(loss: SummedLoss, noise: HostArray) -> SummedLoss:
    """The loss of a target less this noise: under a canonical link, the two differ linearly."""

    def denoised(outputs: HostArray) -> tuple[float, HostArray]:
        value, gradient = loss(outputs)
        return value + float(np.sum(noise * outputs)), gradient + noise

    return denoised


def _stretch(size: int) -> HostArray:
    """Makes the penalty grow with the root of the rank, as later features are more often luck."""
    squares = np.arange(1, size + 1) ** -0.5
    return np.sqrt(squares / squares.mean())
