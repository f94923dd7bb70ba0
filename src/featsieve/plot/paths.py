"""The path of a sparse network."""

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator
from sklearn.utils.validation import check_is_fitted

from featsieve.plot.style import BLUE, GREY, RED, axes
from featsieve.selectors.sparse_mlp import SparseMLP


def path(model: SparseMLP, *, ax: Axes | None = None) -> Axes:
    """Draw the held-out error and the number of features against alpha, and mark the choice."""
    check_is_fitted(model)
    if model.path_ is None:
        raise ValueError('Only a fit with alpha="auto" and no n_features_to_select has a path.')
    ax, alphas = axes(ax), model.path_["alpha"]
    ax.plot(alphas, model.path_["error"], "o-", color=BLUE, label="penalised")
    ax.plot(alphas, model.path_["refit_error"], "s-", color=RED, label="refitted")
    ax.axvline(model.alpha_, color="black", linestyle="--", label="chosen")
    ax.set(xscale="log", xlabel="alpha", ylabel="held-out squared error")
    counts = ax.twinx()
    counts.plot(alphas, model.path_["n_features"], ":", color=GREY, label="features")
    counts.set(yscale="log", ylabel="features left")
    counts.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    counts.yaxis.set_major_formatter("{x:g}")
    counts.minorticks_off()
    handles = [*ax.lines, *counts.lines]
    ax.legend(handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)
    return ax
