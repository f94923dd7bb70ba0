import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from planted import planted
from sklearn.metrics import auc, average_precision_score
from sklearn.model_selection import RepeatedKFold

from featsieve import (
    CentroidEncoder,
    Sieve,
    SparseCentroidEncoder,
    SparseCentroidEncoderCV,
    SparseMLPClassifier,
    evaluate,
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


def evaluated(y, task="classification"):
    """Every row is held out twice, as it is by default in a small study."""
    folds = RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)
    options = {"ks": [1, 3], "baselines": ["all", "random"] * (task == "classification")}
    options["keep"] = range(X.shape[1])  # some targets are columns
    return evaluate(Sieve(3, task=task), X, y, cv=folds, n_jobs=1, random_state=0, **options)


@pytest.fixture(scope="module")
def evaluation():
    return evaluated(Y)


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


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


@pytest.mark.parametrize("draw", [plot.costs_by_alpha, plot.accuracy_by_alpha])
@pytest.mark.parametrize("alphas", [[0], [0, 0.01]])
def test_an_alpha_of_zero_stays_on_the_axis(draw, alphas):
    grid = {"alphas": alphas, "n_centers": [1], "hidden_layer_sizes": [[4]]}
    ax = draw(SparseCentroidEncoderCV(3, cv=2, random_state=0, **grid).fit(X, Y))
    assert [tick.get_text() for tick in ax.get_xticklabels()] == list(map(str, alphas))
    assert ax.get_xlim()[0] < 0 <= max(alphas) < ax.get_xlim()[1]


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
    assert legend_of(ax) == list(names)
    assert [len(points.get_xdata()) for points in ax.lines] == [20] * 4
    ax.figure.canvas.draw()
    assert ax.get_legend().get_window_extent().x1 <= ax.figure.bbox.x1


def test_the_embedding_refuses_labels_of_another_length():
    with pytest.raises(ValueError, match="X has 80 samples, and y has 79 labels"):
        plot.embedding(CentroidEncoder(random_state=0).fit(X, Y), X, Y[1:])


def test_the_path_shows_errors_widths_and_the_choice():
    model = SparseMLPClassifier(hidden_layer_sizes=[8], cv=2, random_state=0).fit(X, Y)
    errors, counts = plot.path(model).figure.axes
    assert list(errors.lines[1].get_ydata()) == list(model.path_["refit_error"])
    assert errors.lines[2].get_xdata()[0] == model.alpha_
    assert list(counts.lines[0].get_ydata()) == list(model.path_["n_features"])
    with pytest.raises(ValueError, match="has a path"):
        plot.path(SparseMLPClassifier(alpha=0.01).fit(X, Y))


def test_score_by_k_draws_the_summary(evaluation):
    ax, scores = plot.score_by_k(evaluation), evaluation.summary.groupby("method")["score"]
    sieve, random, everything, chance, star = (list(line.get_ydata()) for line in ax.lines)
    assert (sieve, random) == (list(scores.get_group("Sieve")), list(scores.get_group("random")))
    assert (everything[0], chance[0]) == (scores.get_group("all").item(), 0.25)
    assert star == [evaluation.headline["score"]]
    assert legend_of(ax)[:3] == ["Sieve", "its 95% interval", "random features"]
    with pytest.raises(ValueError, match="metric must be one of"):
        plot.score_by_k(evaluation, metric="r2")


def test_the_confusion_matrix_agrees_with_the_score(evaluation):
    ax = plot.confusion(evaluation, Y)
    assert np.diag(ax.images[0].get_array()).mean() == pytest.approx(evaluation.headline["score"])
    assert sum(int(text.get_text()) for text in ax.texts) == 2 * len(Y)


def test_predictions_need_their_own_target(evaluation):
    with pytest.raises(ValueError, match="y has 79 rows"):
        plot.confusion(evaluation, Y[1:])
    with pytest.raises(ValueError, match="for survival, and the evaluation is of classification"):
        plot.survival(evaluation, Y)


def test_each_sample_is_predicted_once_for_the_chosen_output():
    y = pd.DataFrame({"a": X[:, USEFUL[0]], r"$\b$": 100 * X[:, USEFUL[1]]})
    ax = plot.predicted(evaluated(y, "regression"), y, output=1)
    observed, guesses = ax.lines[0].get_data()
    assert list(observed) == list(y[r"$\b$"])
    assert np.std(guesses - observed) < 0.3 * np.std(observed)
    assert ax.get_title() == r"$\b$"


def test_roc_curves_name_their_labels_and_skip_one_that_never_occurs():
    y = pd.DataFrame({"_first": Y == 0, "never": Y == 9, "second": Y == 1}).astype(int)
    evaluation = evaluated(y, "multilabel")
    *labels, _ = legend_of(plot.roc(evaluation, y))
    assert [label.split()[0] for label in labels] == ["_first", "second"]
    areas = [float(label[-5:-1]) for label in labels]
    assert np.mean(areas) == pytest.approx(evaluation.headline["score"], abs=0.005)


def test_the_higher_risk_half_fails_sooner():
    y = np.column_stack([np.exp(-X[:, 0]), np.arange(len(X)) % 8 > 0])
    ax = plot.survival(evaluated(y, "survival"), y)
    lower, higher = ax.lines
    _, marks, _, more_marks = ax.collections
    assert len(marks.get_offsets()) + len(more_marks.get_offsets()) == 10
    assert (
        sum(
            int(text.get_text())
            for text in ax.texts[1:]
            if text.get_text().isdigit() and text.xy[0] == 0
        )
        == 80
    )
    lower_median, higher_median = (
        line.get_xdata()[np.argmax(line.get_ydata() <= 0.5)] for line in (lower, higher)
    )
    assert higher_median < np.median(y[:, 0]) < lower_median


def test_a_heat_map_of_many_rows_is_small_and_shows_a_rare_class(rng):
    y = np.where(np.arange(100_000) % 1000, "common", "rare")
    panel = pd.DataFrame(rng.normal(size=(len(y), 2)), columns=["noise", "x" * 99 + "end"])
    panel.iloc[y == "rare", 1] += 3
    ax = plot.heatmap(panel, y)
    means = ax.images[0].get_array().reshape(2, 2, 360).mean(axis=2)
    np.testing.assert_allclose(means, [[0, 0], [0, 3]], atol=0.3)
    assert ax.get_yticklabels()[1].get_text() == "x" * 14 + "…" + "x" * 10 + "end"
    with pytest.raises(ValueError, match="100000 samples, and y has 3 labels"):
        plot.heatmap(panel, y[:3])


@pytest.mark.parametrize("shift", [1, 3])
def test_two_classes_have_one_roc_curve_with_the_evaluations_area(shift):
    X, y, useful = planted(40, 6, shift=shift)
    y = np.where(y == 0, "tumour", "normal")
    result = evaluate(list(useful), X.round(), y, baselines=[], n_jobs=1, random_state=0)
    area, ax = result.summary.set_index("metric").loc["roc_auc", "score"], plot.roc(result, y)
    assert legend_of(ax) == [f"tumour (AUC {area:.2f})", "chance"]
    assert auc(*ax.lines[1].get_data()) == pytest.approx(area, abs=5e-4)


def test_the_area_under_the_precision_recall_curve_is_scikit_learns_average_precision():
    X, y, useful = planted(120, 6, shift=1.5)
    y = (y == 0) & (np.arange(120) % 3 > 0)
    result = evaluate(list(useful), X, y, cv=3, baselines=[], n_jobs=1, random_state=0)
    area = average_precision_score(y[result.predictions["row"]], result.predictions["P(True)"])
    recalls, precisions = plot.precision_recall(result).lines[0].get_data()
    assert np.diff(recalls) @ precisions[1:] == pytest.approx(area)
    measure = result.measures.set_index("measure").loc["average precision"]
    assert measure["low"] < measure["value"] == pytest.approx(area)


def test_competing_events_are_drawn_as_cumulative_incidence():
    y = pd.DataFrame({"cause": 1 + np.arange(80) % 2, "days": np.exp(-X[:, 0])})
    y.loc[0, "cause"] = 0
    result = evaluate([0], X, y, event=1, cv=2, baselines=[], keep=[0], n_jobs=1, random_state=0)
    ax = plot.survival(result, y)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("days", "cumulative incidence")
    assert [line.get_ydata()[-1] for line in ax.lines] == pytest.approx([0.5, 0.5], abs=0.15)


def test_an_interaction_shows_the_means_over_ranges_and_keeps_few_values_apart(rng):
    pair = pd.DataFrame({"dose": np.arange(90) % 3, "age": rng.permutation(90)})
    y = pair["dose"] * (pair["age"] // 30)
    ax = plot.interaction(pair, y)
    np.testing.assert_array_equal(ax.images[0].get_array(), np.outer([0, 1, 2], [0, 1, 2]))
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["0 to 29", "30 to 59", "60 to 89"]


def test_twenty_classes_have_twenty_colours():
    y = np.arange(80) % 20
    ax = plot.embedding(CentroidEncoder(max_iter=2, random_state=0).fit(X, y), X, y)
    assert len({line.get_color() for line in ax.lines}) == 20
