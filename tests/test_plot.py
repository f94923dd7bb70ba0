import numpy as np
import pytest
from matplotlib import pyplot as plt
from planted import planted

from featsieve import (
    CentroidEncoder,
    SparseCentroidEncoder,
    SparseCentroidEncoderCV,
    SparseMLPClassifier,
    plot,
)

X, Y, USEFUL = planted(80, 12)
IMAGE = np.zeros((3, 4))


@pytest.fixture(autouse=True)
def _draw_and_close():
    yield
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")


@pytest.fixture(scope="module")
def search():
    grid = {"alphas": [1e-2, 1e-3], "n_centers": [1, (1, 2, 1, 2)], "hidden_layer_sizes": [[10]]}
    return SparseCentroidEncoderCV(3, cv=2, random_state=0, **grid).fit(X, Y)


def test_gates_are_sorted_with_the_elbow_marked(search):
    ax = plt.subplot()
    assert plot.gates(search, ax=ax) is ax
    curve, elbow = ax.lines
    assert list(curve.get_ydata()) == sorted(search.scores_, reverse=True)
    assert int(elbow.get_xdata()[0]) == search.best_estimator_.n_features_at_elbow_


def test_tuning_curves_show_the_search_results(search):
    results = search.cv_results_
    _, norms = plot.costs_by_alpha(search).figure.axes
    assert list(norms.lines[0].get_xdata()) == [1e-3, 1e-2]
    assert set(norms.lines[0].get_ydata()) <= set(results["mean_l1_norm"])
    assert max(plot.accuracy_by_alpha(search).lines[0].get_ydata()) == 100 * search.best_score_
    best = 100 * results["mean_score"].reshape(2, 2).max(axis=1)
    assert list(plot.accuracy_by_centers(search).lines[0].get_ydata()) == list(best)


def test_pixels_are_marked_in_their_places(search):
    marks = plot.pixels(search, IMAGE).collections[0].get_offsets()
    assert {int(4 * y + x) for x, y in marks} == set(USEFUL)
    with pytest.raises(ValueError, match="2-D with 12 pixels"):
        plot.pixels(search, np.zeros((5, 5)))


def test_overlap_counts_shared_pixels(search):
    legend = plot.overlap(search, SparseCentroidEncoder(5).fit(X, Y), IMAGE).get_legend()
    labels = [text.get_text() for text in legend.get_texts()]
    assert labels == ["both (3)", "first only (0)", "second only (2)"]


@pytest.mark.parametrize("n_components", [2, 3])
def test_the_embedding_keeps_labels_as_text(n_components):
    names = np.array([r"$\oops$", "_hidden", "a", "b"])
    encoder = CentroidEncoder(n_components, random_state=0).fit(X, names[Y])
    ax = plot.embedding(encoder, X, names[Y])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == list(names)
    assert [len(points.get_xdata()) for points in ax.lines] == [20] * 4


def test_the_path_shows_errors_widths_and_the_choice():
    model = SparseMLPClassifier(hidden_layer_sizes=[8], cv=2, random_state=0).fit(X, Y)
    errors, counts = plot.path(model).figure.axes
    assert list(errors.lines[1].get_ydata()) == list(model.path_["refit_error"])
    assert errors.lines[2].get_xdata()[0] == model.alpha_
    assert list(counts.lines[0].get_ydata()) == list(model.path_["n_features"])
    with pytest.raises(ValueError, match="has a path"):
        plot.path(SparseMLPClassifier(alpha=0.01).fit(X, Y))
