"""The classifier that scores a panel: one hidden layer of ReLU units, as in Ghosh and Kirby."""

import numpy as np

from featsieve.engine.activations import ReLU
from featsieve.engine.arrays import HostArray
from featsieve.engine.design import Design
from featsieve.engine.losses import CrossEntropy
from featsieve.engine.minibatch import MinibatchTrainer, steps_to_learn
from featsieve.engine.network import Network
from featsieve.engine.objective import Objective
from featsieve.engine.penalties import Frobenius
from featsieve.engine.predictor import Predictor
from featsieve.engine.sampling import Sampler, Targets
from featsieve.engine.scaling import Scaling
from featsieve.tasks.classification import Classes

OBJECTIVE = Objective(CrossEntropy(), dict.fromkeys((0, 1), Frobenius(1e-4)))
RATE = 1e-2


def predict_from_panel(
    train: HostArray, classes: Classes, test: HostArray, rng: np.random.Generator, hidden: int = 128
) -> HostArray:
    """Learn from the panel's columns in `train`, and return the class codes for `test`."""
    design = Design.of(train, Scaling.measure(train, rng))
    widths = (design.width, hidden, len(classes.labels))
    network = Network.random(widths, [ReLU()], rng, design.backend)
    targets = Targets(design.backend.upload(classes.indicators()), classes.codes)
    trainer = MinibatchTrainer(network, design, targets, Sampler(np.ones(len(train)), rng))
    trainer.train(OBJECTIVE, steps_to_learn(len(train)), RATE)
    return Predictor.of(trainer.network, design).outputs(test).argmax(axis=1)
