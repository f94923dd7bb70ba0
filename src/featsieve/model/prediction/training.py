"""Fitting the default predictor on any panel of one table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from featsieve.engine.arrays import HostArray
from featsieve.engine.network import Network
from featsieve.engine.predictor import Predictor
from featsieve.engine.ridge import Ridge
from featsieve.engine.scaling import LIMIT, Scaling
from featsieve.engine.tables import SomeColumns, SomeRows, Table, narrowed, read
from featsieve.model.prediction.calibration import beats_chance, best_offsets, calibration_factor
from featsieve.model.prediction.predictor import PanelPredictor
from featsieve.preprocessing.shapes import SHAPES, fit_shapes
from featsieve.selectors.judge import DECAY, train_judge
from featsieve.selectors.weights import row_weights
from featsieve.tasks.scores import RowScores
from featsieve.tasks.splits import stratified_sample
from featsieve.tasks.target import Target

MOST_ROWS = 30_000  # for a ridge model and its calibration, which more would hardly change
MOST_AXES = 1000  # rows and columns alike; beyond that, a network is much faster than a ridge
ROWS_A_COLUMN = 4  # a vast panel's network fits fewer rows in fewer steps, and then learns no more
WITNESSES = 500  # further columns, which help to tell what the panel's gaps stand for

Kind = Literal["linear", "network"]


class FoldPanel(NamedTuple):
    """A panel that was chosen without the test rows."""

    train: HostArray
    test: HostArray
    columns: HostArray


class HeldOut(NamedTuple):
    """Out-of-fold outputs, each fold's less their mean on its training rows."""

    rows: HostArray
    outputs: HostArray


class Settings(NamedTuple):
    kind: Kind
    penalty: float
    shape: str = "clipped"
    ranked: bool = False  # whether the panel comes best first


@dataclass(frozen=True)
class Training:
    values: Table
    columns: HostArray  # sorted; those of the table that `values` and the scalings have
    scalings: dict[str, Scaling]  # by shape
    target: Target
    weights: HostArray  # they sum to the number of independent samples
    sampled_weights: HostArray  # 0 outside a sample of MOST_ROWS, and making up for that within
    subjects: HostArray
    seed: int

    @classmethod
    def of(
        cls,
        table: Table,
        panels: Sequence[HostArray],
        target: Target,
        sample_weight: HostArray,
        subjects: HostArray,
        seed: int,
        shape_names: Iterable[str] = SHAPES,
    ) -> Self:
        """Ready for these panels."""
        rng, target = np.random.default_rng(seed), target.for_prediction()
        columns, counted = np.unique(np.concatenate(panels)), np.flatnonzero(sample_weight)
        witnessed = np.union1d(columns, np.linspace(0, table.shape[1] - 1, WITNESSES).astype(int))
        seen = SomeRows(SomeColumns(table, witnessed), counted)
        shapes = fit_shapes(seen, target.of_rows(counted), subjects[counted], rng, shape_names)
        scalings = {name: s.of(np.searchsorted(witnessed, columns)) for name, s in shapes.items()}
        weights = row_weights(None, target, subjects) * sample_weight
        weights *= sample_weight.sum() / (sample_weight @ sample_weight)  # to Kish's sample size
        sampled = weights * stratified_sample(target.strata(), MOST_ROWS, rng)
        values = narrowed(table, columns)
        return cls(values, columns, scalings, target, weights, sampled, subjects, seed)

    def predictor(
        self, panel: HostArray, settings: Settings, held_out: HeldOut | None = None
    ) -> PanelPredictor:
        """Fitted on all rows, and calibrated if there are out-of-fold outputs."""
        factor, useful = 1.0, None
        if held_out is not None:
            weights = self.sampled_weights[held_out.rows]
            loss = self.target.of_rows(held_out.rows).summed_loss(weights)
            factor = calibration_factor(held_out.outputs, loss)
            useful = beats_chance(held_out.outputs, loss, weights, self.subjects[held_out.rows])
        every_row = np.arange(len(self.target))
        model, rows = self._model(every_row, panel, settings), self._sampled(every_row)
        target, weights = self.target.of_rows(rows), self.sampled_weights[rows]
        outputs = model.outputs(self._part(rows, panel))
        mean = np.average(outputs, axis=0, weights=weights)
        outputs = factor * (outputs - mean)
        if settings.kind == "linear" and held_out is None:  # its intercepts are the best already
            offsets = mean
        else:
            offsets = best_offsets(outputs, target.summed_loss(weights), weights)
        calibrated = replace(model, network=model.network.rescaled(factor, offsets - factor * mean))
        decoder = target.as_fitted(outputs + offsets, weights)
        return PanelPredictor.of(calibrated, decoder, factor, useful, self.seed)

    def held_out(self, folds: Sequence[FoldPanel], settings: Settings) -> HeldOut | None:
        rows, outputs = [], []
        for train, test, panel in folds:
            known, unseen = self._sampled(train), self._sampled(test)
            if len(known) and len(unseen):
                model = self._model(train, panel, settings)
                mean = np.average(
                    model.outputs(self._part(known, panel)), 0, self.sampled_weights[known]
                )
                rows.append(unseen)
                outputs.append(model.outputs(self._part(unseen, panel)) - mean)
        return HeldOut(np.concatenate(rows), np.concatenate(outputs)) if rows else None

    def scores(self, held_out: HeldOut) -> RowScores:
        """With the classes weighed alike, so that a rare one has its say in the settings."""
        rows, outputs = held_out
        weights = self.sampled_weights[rows] * self.target.supervision().weights[rows]
        values = self.target.of_rows(rows).tuning_scores(outputs, weights)
        return RowScores(values, weights, self.subjects[rows])

    def _sampled(self, rows: HostArray) -> HostArray:
        return rows[self.sampled_weights[rows] > 0]

    def _part(self, rows: HostArray, panel: HostArray) -> Table:
        return SomeRows(SomeColumns(self.values, np.searchsorted(self.columns, panel)), rows)

    def _model(self, rows: HostArray, panel: HostArray, settings: Settings) -> Predictor:
        # A shape that changes nothing in these columns is left out, as a repeat of "logged".
        scaling = self.scalings.get(settings.shape) or self.scalings["logged"]
        scaling = scaling.of(np.searchsorted(self.columns, panel))
        supervision = self.target.supervision()
        if settings.kind == "network":
            weighted = supervision._replace(weights=supervision.weights * self.weights)
            decay = DECAY + self.target.weight_decay / len(rows)
            share = len(rows) / (ROWS_A_COLUMN * len(panel)) if len(panel) > MOST_AXES else 1
            return train_judge(
                self._part(rows, panel),
                weighted.of_rows(rows),
                np.random.default_rng(self.seed),
                decay=decay,
                scaling=replace(scaling, limit=LIMIT),
                share_of_steps=share,
            )
        rows = self._sampled(rows)
        weights = self.sampled_weights[rows]
        stretch = _stretch(len(panel)) if settings.ranked else np.ones(len(panel))
        ridge = Ridge(scaling.apply(read(self._part(rows, panel))) * stretch, weights)
        loss = self.target.of_rows(rows).summed_loss(weights)
        layer = ridge.fit(loss, supervision.outputs.shape[1], settings.penalty)
        layer[:-1] *= stretch[:, None]
        return Predictor(Network.stack([layer], []), np.arange(len(panel)), scaling)


def _stretch(size: int) -> HostArray:
    """Makes the penalty grow with the root of the rank, as later features are more often luck."""
    squares = np.arange(1, size + 1) ** -0.5
    return np.sqrt(squares / squares.mean())
