"""The options that choose and set up a selector."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter, validators

import featsieve

if TYPE_CHECKING:
    from featsieve.methods.selector import RankingSelector

_NETWORK = {"alpha": "alpha", "hidden": "hidden_layer_sizes", "max_iter": "max_iter"}
# For each method: its estimator, its fixed settings, and the parameter behind each of its options.
METHODS = {
    "sieve": ("Sieve", {}, {"loss": "loss"}),
    "sce": ("SparseCentroidEncoder", {}, {"centers": "n_centers", **_NETWORK}),
    "sce-cv": ("SparseCentroidEncoderCV", {}, {}),
    "l21-2": ("SparseMLPClassifier", {"penalty": "l21-2"}, _NETWORK),
    "l21": ("SparseMLPClassifier", {"penalty": "l21"}, _NETWORK),
}


@Parameter(name="*", group="Method")
@dataclass(frozen=True, kw_only=True)
class Method:
    """A selector's name and settings.

    Parameters
    ----------
    method
        The sieve; the sparse centroid-encoder, as it is or with alpha and centres tuned; or a
        network with one of two row penalties.
    seed
        The same seed gives the same panel.
    loss
        sieve: what the network learns to predict, the class (default) or its centroid.
    alpha
        sce, l21-2, l21: the strength of the penalty. By default it is chosen for you.
    centers
        sce: k-means centres a class. By default 1.
    hidden
        sce, l21-2, l21: the width of each hidden layer.
    max_iter
        sce: iterations under the penalty. l21-2, l21: minibatch steps at one strength.
    """

    method: Literal["sieve", "sce", "sce-cv", "l21-2", "l21"] = "sieve"
    seed: Annotated[int, Parameter(validator=validators.Number(gte=0, lt=2**32))] = 0
    loss: Literal["cross-entropy", "centroid"] | None = None
    alpha: float | None = None
    centers: int | None = None
    hidden: Annotated[list[int] | None, Parameter(consume_multiple=True)] = None
    max_iter: int | None = None

    def selector(self, k: int | None) -> "RankingSelector":
        estimator, fixed, parameters = METHODS[self.method]
        given = {name: value for name, value in vars(self).items() if value is not None}
        for option in given.keys() - {"method", "seed", *parameters}:
            flag = option.replace("_", "-")
            raise ValueError(f"--{flag} does not apply to --method {self.method}.")
        settings = {parameters[option]: given[option] for option in given.keys() & parameters}
        return getattr(featsieve, estimator)(
            n_features_to_select=k, random_state=self.seed, verbose=True, **fixed, **settings
        )
