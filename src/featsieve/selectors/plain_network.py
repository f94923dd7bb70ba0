"""The network that scores a panel: one hidden layer of ReLU units, as in Ghosh and Kirby."""

from dataclasses import replace

import numpy as np

from featsieve.engine.activations import ReLU
from featsieve.engine.arrays import HostArray
from featsieve.engine.design import Design
from featsieve.engine.minibatch import MinibatchTrainer, steps_to_learn
from featsieve.engine.network import Network
from featsieve.engine.objective import Objective
from featsieve.engine.penalties import Frobenius
from featsieve.engine.predictor import Predictor
from featsieve.engine.sampling import Sampler, Targets
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import Table
from featsieve.tasks.classification import Classes
from featsieve.tasks.target import Supervision

HIDDEN = 128
DECAY = 1e-4
RATE = 1e-2
MOST_INPUTS_SEEN = 2**30  # over all steps: a vast table is not trained for as long


def train_network(
    table: Table,
    task: Supervision,
    rng: np.random.Generator,
    hidden: int = HIDDEN,
    decay: float = DECAY,
    scaling: Scaling | None = None,
    share_of_steps: float = 1,
) -> Predictor:
    design = Design.of(table, scaling or Scaling.measure(table, rng))
    inputs, basis = _in_span(design)
    network = Network.random(
        (inputs.width, hidden, task.outputs.shape[1]), [ReLU()], rng, design.backend
    )
    targets = Targets(design.backend.upload(task.outputs), task.codes)
    trainer = MinibatchTrainer(network, inputs, targets, Sampler(task.weights, rng))
    usual = steps_to_learn(design.n_rows)
    enough = min(round(share_of_steps * usual), MOST_INPUTS_SEEN // (128 * inputs.width))
    steps = min(usual, max(200, enough))
    trainer.train(Objective(task.loss, dict.fromkeys((0, 1), Frobenius(decay))), steps, RATE)
    first = trainer.network.weights[0] if basis is None else basis @ trainer.network.weights[0]
    return Predictor.of(trainer.network.with_first_weights(first), design)


def _in_span(design: Design) -> tuple[Design, HostArray | None]:
    """Few rows of many columns, in coordinates of their span: all that a network can learn from."""
    if design.cache is None or design.width <= 2 * design.n_rows:
        return design, None
    xp, rows = design.backend.xp, design.cache
    squares, axes = xp.linalg.eigh(rows @ rows.T)
    scale = (design.n_rows / design.width) ** 0.5  # coordinates as large as standardised columns
    basis = rows.T @ (axes * scale / xp.sqrt(abs(squares) + 1e-4 * squares[-1] + 1e-12))
    return replace(design, columns=np.arange(design.n_rows), cache=rows @ basis), basis


def predict_from_panel(
    train: Table, classes: Classes, test: Table, rng: np.random.Generator, hidden: int = HIDDEN
) -> HostArray:
    """Learn from `train`, with every row counting alike, and return the class codes for `test`."""
    task = classes.supervision()._replace(weights=np.ones(len(classes)))
    return train_network(train, task, rng, hidden).outputs(test).argmax(axis=1)
