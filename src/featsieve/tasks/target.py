"""What every task offers. An instance of a task's class is one checked target."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.stats import f
from sklearn.base import is_classifier

from featsieve.engine.arrays import HostArray
from featsieve.engine.design import Design
from featsieve.engine.losses import Loss
from featsieve.engine.ridge import SummedLoss
from featsieve.engine.tensors import on_host
from featsieve.messages import parameter
from featsieve.tasks.least_squares import NO_VARIATION, regressions
from featsieve.tasks.measures import Assessment, Forecasts
from featsieve.tasks.scores import ScoreSums

if TYPE_CHECKING:
    from featsieve.tasks.classification import Classes

Task: TypeAlias = str  # a key of `registry.TASKS`
Figure: TypeAlias = Literal[
    "confusion", "roc", "calibration", "net-benefit", "scatter", "kaplan-meier"
]
EstimatorType: TypeAlias = Literal["classifier", "regressor"] | None
HALF_WEIGHT_SIZE = 20  # a class of this many rows counts half as much as a very large one
CLEAR_EFFECT = 2.5  # standard errors


class Supervision(NamedTuple):
    """Row i should give `outputs[codes[i]]`, and counts `weights[i]`."""

    loss: Loss
    outputs: HostArray
    codes: HostArray
    weights: HostArray

    @classmethod
    def by_row(cls, loss: Loss, outputs: HostArray, weights: HostArray | None = None) -> Self:
        weights = np.ones(len(outputs)) if weights is None else weights
        return cls(loss, outputs, np.arange(len(outputs)), weights)

    def of_rows(self, rows: HostArray) -> Self:
        return self._replace(codes=self.codes[rows], weights=self.weights[rows])


@dataclass(frozen=True, kw_only=True)
class Words:
    """What the report and the messages say of a task."""

    score: str  # what the main score means
    coding: str = ""  # how the target must be written, if it must be numbers
    aim: str = "to predict {targets}"  # may also hold {n_classes}
    high: str = "Rises with"
    low: str = "Falls with"
    high_and_low: str = "name the targets that the feature follows most clearly"
    heatmap: str = ""  # added to its caption
    repeats: str = "The measures count each time, and a figure shows a sample's average."
    model: str = "linear"  # the kind of regression that the ridge predictor is
    highlights: tuple[str, ...] = ()  # the measures that a verdict quotes


class Effect(NamedTuple):
    name: str
    meaning: str  # follows the name in a sentence
    none: float = 0  # its value for a feature without an effect


class Formula(NamedTuple):
    """How the sum of a linear model's terms becomes its prediction."""

    prediction: str
    ratio: str = ""  # what the exponential of a coefficient is, if anything


class SampleOrder(NamedTuple):
    """A heat map's samples from left to right, the block of each, and the axis title."""

    rows: HostArray
    blocks: HostArray | None
    title: str


class Target(ABC):
    """A task. Subclass it, and pass the class to `registry.register_task`."""

    task: ClassVar[Task]
    words: ClassVar[Words]
    figures: ClassVar[tuple[Figure, ...]] = ()  # that suit its predictions
    supervised: ClassVar[bool] = True
    estimator_type: ClassVar[EstimatorType] = None
    has_probabilities: ClassVar[bool] = False
    weight_decay: ClassVar[float] = 5  # of a network that predicts, times the number of rows
    ridge_penalty: ClassVar[float] = 15  # of a linear model, in samples' worth of no effect
    scores_need_calibration: ClassVar[bool] = False  # or do they only compare predictions
    is_noisy: ClassVar[bool] = False  # whether one row says so little that any sample is small

    # Encoding

    @classmethod
    @abstractmethod
    def of(cls, y: ArrayLike) -> Self:
        """The target, if it can be learnt."""

    @classmethod
    def for_rows(cls, y: Any, n_rows: int, model_classes: HostArray | None = None) -> Self:
        """The target of a table with so many rows, to be learnt or to score a fitted model."""
        y = checked_rows(y, n_rows)
        return cls.of(y) if model_classes is None else cls.for_model(y, model_classes)

    @classmethod
    def for_model(cls, y: ArrayLike, model_classes: HostArray) -> Self:
        """The target of new rows, for a model that predicts these classes."""
        return cls.of(y)

    def options(self) -> dict[str, Any]:
        """What `registry.target_of` needs besides y, to read other rows as it read these."""
        return {}

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def of_rows(self, rows: HostArray) -> Self: ...

    @abstractmethod
    def plain(self) -> Any:
        """The target as an estimator's `y`."""

    @abstractmethod
    def supervision(self) -> Supervision:
        """What a network learns."""

    def for_selection(
        self, design: Design, candidates: HostArray, rng: np.random.Generator
    ) -> "Target":
        """The target by which these columns of the design are ranked."""
        return self

    def of_interest(self) -> Self:
        """Without any outputs that a predictor needs, but that no panel is chosen or judged by."""
        return self

    def for_prediction(self) -> Self:
        """The target that a predictor learns."""
        return self

    def summed_loss(self, weights: HostArray) -> SummedLoss:
        """The weighted sum of the rows' losses and its gradient, as a function of their outputs."""
        loss, outputs, codes, _ = self.supervision()
        wanted = np.asfortranarray(outputs[codes])  # as a ridge model's outputs are
        return lambda found: (
            float(weights @ loss.values(found, wanted)),
            weights[:, None] * loss.gradient(found, wanted),
        )

    def as_numbers(self) -> HostArray:
        """A stand-in for methods that can only regress: a column for each output."""
        supervision = self.supervision()
        return supervision.outputs[supervision.codes]

    def as_classes(self) -> "Classes | None":
        """The target as one class a row, if it is that."""
        return None

    def can_be_learnt(self) -> bool:
        """False for some targets that only score a fitted model."""
        return True

    # Splits

    def strata(self) -> HostArray:
        """Kinds of row, numbered from 0, that each fold should have its share of."""
        return np.zeros(len(self), dtype=int)

    def independent_rows(self, subjects: HostArray | None) -> HostArray:
        """One row a subject if the target is a trait of the subject, and otherwise every row."""
        if subjects is not None:
            _, firsts, numbers = np.unique(subjects, return_index=True, return_inverse=True)
            if np.array_equal(self.plain(), self.of_rows(firsts[numbers]).plain()):
                return firsts
        return np.arange(len(self))

    def split_caveats(self, tested: HostArray) -> list[str]:
        """What the scores leave out, if only these rows were ever held out."""
        return []

    # Predictions

    def as_fitted(self, outputs: HostArray, weights: HostArray) -> Self:
        """What a model with these outputs keeps of its target: no rows, but how to decode."""
        return self.of_rows(np.arange(0))

    def coefficient_table(self, layer: HostArray, target_names: list[str]) -> pd.DataFrame:
        """A linear model's weights for a reader, with a column for each output."""
        return pd.DataFrame(layer, columns=self.output_names(target_names))

    def formula(self) -> Formula:
        return Formula("The sum is the model's output, on the scale of its loss.")

    def baseline_table(self) -> pd.DataFrame | None:
        """Of a fitted model: what else its formula needs, besides the coefficients."""
        return None

    def threshold(self) -> Any:
        """Of a fitted model: the prediction above which it calls a class, label or risk group."""
        return None

    def threshold_note(self, target_names: list[str]) -> str:
        """That threshold, in a sentence."""
        return ""

    def event_free(self, outputs: HostArray, times: HostArray) -> HostArray:
        """Of a fitted model: each row's chance of having had no event by each of these times."""
        raise ValueError(f"A model for {self.task} does not predict the time to an event.")

    @abstractmethod
    def decode(self, outputs: HostArray) -> HostArray:
        """A network's outputs as predictions: a column for each class, label or quantity."""

    def decide(self, predictions: HostArray) -> HostArray:
        """Those predictions as `predict` returns them."""
        return predictions.reshape(-1, *self.plain().shape[1:])

    @classmethod
    def accepts(cls, estimator: Any) -> bool:
        """Whether a scikit-learn estimator can predict for this task."""
        return not is_classifier(estimator)

    def predictions_of(self, estimator: Any, X: Any) -> HostArray:
        """Any fitted estimator's predictions for these rows, in the form that `decode` gives."""
        return np.reshape(estimator.predict(X), (len(self), -1))

    @classmethod
    def prediction_table(cls, estimator: Any, X: Any, target_names: list[str]) -> pd.DataFrame:
        """A fitted estimator's predictions, under headings for a reader."""
        headings = [f"predicted {name}" for name in target_names]
        return pd.DataFrame(estimator.predict(X), columns=headings)

    # Scores

    @abstractmethod
    def metrics(self, predictions: HostArray) -> dict[str, ScoreSums]:
        """The scores that suit this target, by name, the main one first. Higher is better."""

    @abstractmethod
    def chance(self) -> dict[str, float]:
        """Each of those scores for a guess that does not look at the features."""

    def assessment(self, forecasts: Forecasts) -> Assessment:
        """Further measures of these rows' held-out predictions, such as the sensitivity."""
        return Assessment([], [])

    def as_later_stretch(self) -> Self:
        """These rows, to be scored as a stretch of time that follows the training rows."""
        return self

    def unseen_variation(self) -> float:
        """How much a rare value, beyond any in these rows, could add to the target's variation."""
        return 0.0

    def metrics_of(self, estimator: Any, X: Any) -> dict[str, ScoreSums]:
        """Those scores for a fitted estimator on these rows."""
        return self.metrics(self.predictions_of(estimator, X))

    def tuning_scores(self, outputs: HostArray, weights: HostArray) -> HostArray:
        """Each row's score for comparing panels. Their weighted mean is an R squared.

        The outputs are first put on their best scale, so that no panel wins by being calibrated.
        """
        shares, numbers = weights / weights.sum(), self.as_numbers()
        truth, guesses = numbers - shares @ numbers, outputs - shares @ outputs
        scale = shares @ np.vecdot(truth, guesses) / (shares @ np.vecdot(guesses, guesses) + 1e-30)
        errors = truth - max(scale, 0) * guesses
        return 1 - np.vecdot(errors, errors) / (shares @ np.vecdot(truth, truth) + 1e-30)

    def dummy(self) -> Any:
        """A fitted estimator that does not look at the features, if scikit-learn has one."""
        return None

    def effective_size(self) -> float:
        """How many independent trials the main score is worth; infinite if it is no share."""
        return np.inf

    # Description

    def output_names(self, target_names: list[str]) -> list[Any]:
        """A name for each column of `as_numbers`, given the names of the columns of y."""
        return target_names

    def composition(self, target_names: list[str]) -> dict[str, float]:
        """A few figures that describe a cohort. Counts are integers."""
        return {"samples": len(self)}

    def report_figures(self) -> tuple[Figure, ...]:
        return self.figures[:1]

    def effect(self) -> Effect:
        """What `effects_and_p` gives."""
        return Effect("Correlation", "is the feature's own with the target, or the closest target")

    def effect_sizes(self, values: HostArray) -> HostArray:
        """One figure for each of these standardised columns, taken alone. NaN is left out."""
        measured, numbers = ~np.isnan(values), unit_columns(self.as_numbers())
        counts = np.maximum(measured.sum(axis=0), 1)
        own = unit_columns(np.where(measured, values, np.nansum(values, axis=0) / counts))
        squares = measured.T @ numbers**2 - (measured.T @ numbers) ** 2 / counts[:, None]
        return strongest(own.T @ numbers / np.sqrt(np.maximum(squares, 1e-24)))

    def effects_and_p(self, values: HostArray, given: HostArray, sets: HostArray) -> HostArray:
        """Each column's effect beyond the `given` ones, and under that its p within `sets` of rows.

        The test is the F test of the column on the target: of two classes, Student's t test.
        """
        inputs = np.hstack([given, in_units_of_effect(self.as_numbers())])
        without, fit = regressions(values, given, sets), regressions(values, inputs, sets)
        used = without.freedom - fit.freedom
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = (without.squares / fit.squares - 1).clip(0) * fit.freedom / used
        p = np.where(without.squares > NO_VARIATION, f.sf(ratios, used, fit.freedom), np.nan)
        effects = self.effect_sizes(values - given @ fit.slopes[: given.shape[1]])
        return np.array([np.where(used > 0, effects, np.nan), p])

    def effects(self, values: HostArray) -> HostArray:
        """For each column of `values` and each output, an effect; 0 where it is not clear."""
        correlations = unit_columns(values).T @ unit_columns(self.as_numbers())
        return np.where(abs(correlations) > CLEAR_EFFECT / np.sqrt(len(self)), correlations, 0)

    def sample_order(self, values: HostArray, output_names: list[Any]) -> SampleOrder:
        """How a heat map of these standardised columns arranges the samples."""
        main_axis = np.linalg.eigh(values.T @ values).eigenvectors[:, -1]
        rows = np.argsort(values @ main_axis)
        return SampleOrder(rows, None, "samples, along the panel's main trend")


def checked_rows(y: Any, n_rows: int) -> Any:
    if y is None:
        raise ValueError(
            "The fit requires y to be passed, but the target y is None. To select without a "
            f"target, set {parameter('task', 'unsupervised')}."
        )
    y = y.toarray() if sparse.issparse(y) else y
    length = len(np.atleast_1d(np.asarray(y)))
    if length != n_rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {n_rows} and {length}.")
    return y


def unit_columns(columns: HostArray) -> HostArray:
    """Centred and of length 1, so that their products are correlations."""
    centred = columns - columns.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)


def in_units_of_effect(columns: HostArray) -> HostArray:
    """Centred, and in standard deviations; a column of only two values has them 1 apart."""
    low, high = np.fmin.reduce(columns, dtype=float), np.fmax.reduce(columns, dtype=float)
    counts = np.count_nonzero(~np.isnan(columns), axis=0)
    centred = columns - np.nansum(columns, axis=0) / np.maximum(counts, 1)
    spreads = np.sqrt(np.nansum(centred**2, axis=0) / np.maximum(counts - 1, 1))
    units = np.where(((columns > low) & (columns < high)).any(axis=0), spreads, high - low)
    return centred / np.where(units > 0, units, np.inf)


def strongest(effects: HostArray) -> HostArray:
    """Of each row, the entry that is furthest from 0."""
    return effects[np.arange(len(effects)), abs(effects).argmax(axis=1)]


def target_names_of(y: Any) -> list[str]:
    """The names of the columns of y; "y", or "y0", "y1", ... if it has none."""
    if y is None:
        return []
    if hasattr(y, "columns"):
        return list(map(str, y.columns))
    shape = y.shape if sparse.issparse(y) else np.asarray(on_host(y)).shape
    if len(shape) > 1:
        return [f"y{j}" for j in range(shape[1])]
    return [str(getattr(y, "name", None) or "y")]


def probability_table(probabilities: HostArray, names: Any) -> pd.DataFrame:
    return pd.DataFrame(probabilities, columns=[f"P({name})" for name in names])
