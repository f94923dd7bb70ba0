"""The gates of a sparse centroid-encoder, and how its settings change the result."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.utils.validation import check_is_fitted

from featsieve.plot.style import BLUE, GREY, RED, axes
from featsieve.selectors.sparse_centroid_encoder import SparseCentroidEncoder
from featsieve.selectors.sparse_centroid_encoder_cv import SparseCentroidEncoderCV


def gates(
    encoder: SparseCentroidEncoder | SparseCentroidEncoderCV, *, ax: Axes | None = None
) -> Axes:
    """Draw the absolute gate weights in descending order, and the elbow."""
    check_is_fitted(encoder)
    fitted = encoder.best_estimator_ if isinstance(encoder, SparseCentroidEncoderCV) else encoder
    ax, curve, count = axes(ax), np.sort(fitted.scores_)[::-1], fitted.n_features_at_elbow_
    ax.plot(np.arange(1, len(curve) + 1), curve, color=BLUE)
    ax.axvline(count + 0.5, color=RED, linestyle="--", label=f"elbow: {count} features")
    ax.set(xlabel="feature, by rank", ylabel="absolute gate weight")
    ax.legend(frameon=False)
    return ax


def costs_by_alpha(search: SparseCentroidEncoderCV, *, ax: Axes | None = None) -> Axes:
    """Draw the centroid cost and the gates' l1 norm on two scales, at the best other settings."""
    ax, rows = axes(ax), _varying_alpha(search)
    for side, column, label, colour, marker in (
        (ax, "mean_centroid_cost", "centroid cost (circles)", BLUE, "o"),
        (ax.twinx(), "mean_l1_norm", "l1 norm of the gates (squares)", RED, "s"),
    ):
        side.plot(rows["alpha"], rows[column], color=colour, marker=marker)
        side.set_ylabel(label, color=colour)
    _alpha_axis(ax, rows["alpha"])
    return ax


def accuracy_by_alpha(search: SparseCentroidEncoderCV, *, ax: Axes | None = None) -> Axes:
    """Draw validation accuracy, with its spread over the splits, at the best other settings."""
    ax, rows = axes(ax), _varying_alpha(search)
    _draw_accuracy(ax, rows["alpha"], rows)
    _alpha_axis(ax, rows["alpha"])
    return ax


def accuracy_by_centers(search: SparseCentroidEncoderCV, *, ax: Axes | None = None) -> Axes:
    """Draw the best validation accuracy for each `n_centers`. A rise means multi-modal classes."""
    ax, rows = axes(ax), _results(search)
    best = rows.loc[rows.groupby("n_centers", sort=False)["mean_score"].idxmax()]
    _draw_accuracy(ax, best["n_centers"], best)
    ax.set(xlabel="centres per class")
    return ax


def _results(search: SparseCentroidEncoderCV) -> pd.DataFrame:
    check_is_fitted(search)
    rows = pd.DataFrame(search.cv_results_)
    return rows.assign(
        **{name: rows[name].map(str) for name in search.best_params_ if name != "alpha"}
    )


def _varying_alpha(search: SparseCentroidEncoderCV) -> pd.DataFrame:
    rows = _results(search)
    for name, best in search.best_params_.items():
        if name != "alpha":
            rows = rows[rows[name] == str(best)]
    return rows.sort_values("alpha")


def _alpha_axis(ax: Axes, alphas: pd.Series) -> None:
    if alphas.min() > 0:
        ax.set_xscale("log")
    else:
        ax.set_xscale("symlog", linthresh=alphas[alphas > 0].min() if alphas.any() else 1)
    marked = alphas.iloc[:: -(-len(alphas) // 5)]
    ax.set_xticks(marked, [f"{alpha:.2g}" for alpha in marked])
    ax.set_xticks([], minor=True)
    ax.set_xlabel("alpha")


def _draw_accuracy(ax: Axes, positions: pd.Series, rows: pd.DataFrame) -> None:
    means, spreads = 100 * rows["mean_score"], 100 * rows["std_score"]
    ax.errorbar(positions, means, spreads, color=BLUE, ecolor=GREY, marker="o")
    ax.set(ylabel="validation accuracy (%)")
