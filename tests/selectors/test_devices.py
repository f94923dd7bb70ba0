"""A device gives the host's answers, and is used only while it pays.

These run on PyTorch's CPU tensors, and on a GPU too where there is one.
"""

import threading
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from estimators_under_test import SlicesOnly, every_estimator, result
from joblib import parallel_config
from planted import interacting, modules, planted, xor
from scipy import sparse

from featsieve import (
    PanelModel,
    Sieve,
    SparseCentroidEncoder,
    SparseMLPClassifier,
    SparseMLPRegressor,
    StabilitySelector,
    evaluate,
    run_study,
)
from featsieve.engine import arrays, tables
from featsieve.engine.arrays import Backend, download
from featsieve.engine.design import Design
from featsieve.engine.objective import Objective
from featsieve.engine.scaling import Scaling
from featsieve.selectors import devices

torch = pytest.importorskip("torch")


@pytest.fixture(params=["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"])
def device(request):
    return torch.device(request.param)


@pytest.fixture
def always_pays(monkeypatch):
    monkeypatch.setattr(arrays, "EVEN_PRODUCT", 1)


@pytest.fixture
def in_float64(monkeypatch):
    """Thousands of steps amplify the rounding of float32, which would hide a small fault."""
    pytorch_on = devices._pytorch_on
    monkeypatch.setattr(devices, "NUMPY", Backend(precision="float64"))
    monkeypatch.setattr(
        devices, "_pytorch_on", lambda name: replace(pytorch_on(name), precision="float64")
    )


@pytest.fixture
def unreadable(monkeypatch):
    """NumPy cannot read a tensor by itself, as it cannot one on a GPU."""
    monkeypatch.setattr(torch.Tensor, "__array__", lambda *_, **__: pytest.fail("not fetched"))


@pytest.fixture
def sent(monkeypatch):
    """The size of each array that goes to the device."""
    sizes = []

    def counting(transfer):
        def counted(backend, array):
            if backend.device is not None:
                sizes.append(array.size)
            return transfer(backend, array)

        return counted

    monkeypatch.setattr(Backend, "send", counting(Backend.send))
    monkeypatch.setattr(Backend, "upload", counting(Backend.upload))
    return sizes


@pytest.fixture
def steps(monkeypatch):
    """How many gradients are written out, by where they run and how many columns they read."""
    counts, gradient = Counter(), Objective.gradient

    def counted(objective, network, inputs, targets):
        counts["host" if type(inputs) is np.ndarray else "device", inputs.shape[1]] += 1
        return gradient(objective, network, inputs, targets)

    monkeypatch.setattr(Objective, "gradient", counted)
    return counts


def counts_with_gaps(rng, n_rows=300, width=40):
    X = np.exp(rng.normal(0, np.linspace(0.2, 2, width), (n_rows, width)))
    X *= rng.random(X.shape) < 0.3
    X[rng.random(X.shape) < 0.02], X[:, 5], X[7] = np.nan, 0, 0
    return X


def with_repeated_cells(X):
    half = sparse.csr_array(X / 2)
    return sparse.csr_array((half.data.repeat(2), half.indices.repeat(2), 2 * half.indptr), X.shape)


def read_only_and_reversed(X):
    view = X[::-1].copy()[::-1]
    view.flags.writeable = False
    return view


@pytest.mark.parametrize(
    "store",
    [
        np.asfortranarray,
        read_only_and_reversed,
        sparse.csr_array,
        with_repeated_cells,
        tables.OnDisk,
        lambda X: tables.OnDisk(sparse.csr_array(X)),
    ],
)
@pytest.mark.parametrize("cache_bytes", [0, 5000, 10**6])
def test_rows_are_scaled_on_the_device_as_on_the_host(rng, always_pays, device, store, cache_bytes):
    X = counts_with_gaps(rng)
    measured = Scaling.measure(X, rng, np.where(np.arange(40) % 2, 0.01, np.nan))
    scaling = Scaling(measured.centre, measured.spread, measured.floor, rng.normal(size=40), 2.5)
    backend, expected = devices.backend_for(Sieve(device=device), X.shape), scaling.apply(X)
    design = Design.of(store(X), scaling, backend, cache_bytes)
    for positions in (np.arange(40), rng.permutation(40)[:15], np.array([4, 1])):
        some = rng.permutation(len(expected))[:-9]
        design, expected = design.keep(positions).of_rows(some), expected[some][:, positions]
        rows = rng.integers(len(some), size=50)
        assert torch.is_tensor(design.rows(rows))
        np.testing.assert_allclose(download(design.rows(rows)), expected[rows], atol=1e-6)
        np.testing.assert_allclose(design.on_host().rows(rows), expected[rows], atol=1e-6)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int64, np.float32])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_a_table_is_sent_in_its_own_type(rng, always_pays, device, store, dtype):
    X = rng.poisson(1, (30, 6)).astype(dtype)
    scaling, backend = Scaling.measure(X, rng), devices.backend_for(Sieve(device=device), X.shape)
    scaled = Design.of(store(X), scaling, backend).rows(slice(0, 30))
    np.testing.assert_allclose(download(scaled), scaling.apply(X), atol=1e-6)


@every_estimator
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array, SlicesOnly])
def test_every_estimator_gives_the_hosts_result(always_pays, sent, device, estimator, store):
    X, y, _ = planted(80, 20)
    on_device = result(estimator, store(X), y, device=device)
    assert sent
    assert type(on_device) is np.ndarray
    np.testing.assert_allclose(on_device, result(estimator, X, y), atol=0.02)


@pytest.mark.parametrize("search", ["linear", "network"])
@pytest.mark.parametrize("task", ["regression", "survival", "multilabel", "unsupervised"])
def test_every_loss_and_constraint_gives_the_hosts_result(
    always_pays, in_float64, device, task, search
):
    X, y = (modules(100), None) if task == "unsupervised" else interacting(task, 100, 10)
    sieve = Sieve(3, search=search, task=task, include=[9], feature_groups=[[3, 4]])
    np.testing.assert_allclose(result(sieve, X, y, device=device), result(sieve, X, y), atol=1e-5)


@every_estimator
def test_nothing_of_a_small_table_is_sent(sent, device, estimator):
    X, y, _ = planted(80, 10)
    on_device = result(estimator, X, y, device=device)
    assert not sent
    np.testing.assert_array_equal(on_device, result(estimator, X, y))


@pytest.mark.parametrize(
    "estimator",
    [Sieve(3, search="network"), SparseMLPClassifier(3, hidden_layer_sizes=[64], max_iter=200)],
    ids=["Sieve", "SparseMLP"],
)
def test_training_comes_back_to_the_host_when_few_columns_are_left(monkeypatch, steps, estimator):
    X, y, useful = planted(330, 80)
    monkeypatch.setattr(arrays, "EVEN_PRODUCT", 128 * 64 * 50)
    scores = result(estimator, X, y, device=torch.device("cpu"))
    widths = {place: [width for at, width in steps if at == place] for place in ("host", "device")}
    assert max(widths["host"]) < 50 < 80 == max(widths["device"])
    assert min(widths["device"]) > 40
    assert set(np.argsort(-scores)[:3]) == set(useful)


def test_a_sparse_table_is_sent_once_and_never_dense(rng, always_pays, sent, device):
    X = sparse.random_array((2000, 3000), density=0.01, random_state=rng, format="csr")
    Sieve(3, search="linear", device=device, random_state=0).fit(X, np.arange(2000) % 2)
    assert sent.count(X.nnz) == 2  # the values and their columns
    assert sum(sent) < 0.1 * 2000 * 3000


@pytest.mark.parametrize("study", ["evaluate", "stability"])
def test_folds_share_one_process_and_one_copy(always_pays, sent, device, study):
    X, y, _ = planted(210, 7)

    def run(device):
        sieve = Sieve(3, search="network", device=device)
        if study == "evaluate":
            folds = evaluate(sieve, X, y, ks=[3], cv=3, n_jobs=2, random_state=0).held_out
            return [sorted(fold.panel) for fold in folds]
        stable = StabilitySelector(sieve, n_resamples=4, decoys=False, n_jobs=2, random_state=0)
        return sorted(stable.fit(X, y).panel())

    on_device = run(device)
    assert sent.count(X.size) == 1
    assert len(sent) > 20  # what other processes sent would not be counted here
    with parallel_config(backend="threading"):
        assert on_device == run("cpu")


def test_workers_that_outrun_a_device_do_not_ask_for_it(monkeypatch, always_pays, sent, device):
    asked, checked = [], devices._checked
    monkeypatch.setattr(
        devices, "_checked", lambda name: asked.append(threading.get_ident()) or checked(name)
    )
    stable = StabilitySelector(Sieve(3, device=device), n_resamples=8, decoys=False, n_jobs=8)
    with parallel_config(backend="threading"):
        stable.fit(*planted(40, 10)[:2])
    assert asked == [threading.get_ident()]
    assert not sent


@pytest.mark.parametrize("form", ["dense", "bfloat16", "tracked", "csr", "coo"])
@pytest.mark.filterwarnings("ignore:Sparse")
def test_tensors_are_accepted(unreadable, device, form):
    X, y, _ = planted(60, 10)
    X = X.round() * (abs(X) > 1)
    on_device = lambda values: torch.asarray(values, device=device)  # noqa: E731
    tensor = {
        "dense": lambda t: t,
        "bfloat16": torch.Tensor.bfloat16,
        "tracked": torch.Tensor.requires_grad_,
        "csr": torch.Tensor.to_sparse_csr,
        "coo": torch.Tensor.to_sparse,
    }[form](on_device(X))
    about = {"groups": np.arange(60) // 2, "covariates": X[:, :1], "sample_weight": 1.0 + y}
    sieve = Sieve(3, random_state=0)
    expected = sieve.fit(X, y, **about).panel()
    sieve.fit(tensor, on_device(y), **{name: on_device(each) for name, each in about.items()})
    np.testing.assert_array_equal(sieve.panel(), expected)
    np.testing.assert_array_equal(tables.dense(sieve.transform(tensor)), X[:, np.sort(expected)])
    for estimator in (SparseCentroidEncoder(3, max_iter=3), SparseMLPRegressor(3, max_iter=8)):
        np.testing.assert_allclose(
            result(estimator, tensor, on_device(y)), result(estimator, X, y), atol=1e-4
        )


def test_a_study_takes_tensors(unreadable, device):
    X, y, useful = planted(120, 10)
    X, y = (torch.asarray(values, device=device) for values in (X, y))
    folds = evaluate(Sieve(3), X, y, ks=[3], cv=2, n_jobs=1, random_state=0).held_out
    assert set(folds[0].panel) == set(useful)
    stable = StabilitySelector(Sieve(3), n_resamples=3, decoys=False, n_jobs=1, random_state=0)
    assert set(stable.fit(X, y).panel()) == set(useful)
    model = PanelModel(Sieve(3), random_state=0).fit(X, y)
    assert model.score(X, y) == model.score(X.numpy(force=True), y.numpy(force=True))
    study = run_study(X, y, n_features_to_select=3, folds=2, resamples=2, n_jobs=1)
    assert set(study.panel["feature"]) == {f"x{column}" for column in useful}


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("task", ["regression", "multilabel", "survival"])
def test_the_screen_finds_the_hosts_terms(always_pays, unreadable, sent, device, task, store):
    X, y = interacting(task, 400, 60)
    sieve = Sieve(3, search="trees", task=task, random_state=0)
    expected = sieve.fit(X, y).terms_[:2]
    found = sieve.set_params(device=device).fit(store(X), y).terms_[:2]
    assert 3 * X.size in sent  # the factors of three degrees
    assert {term.columns for term in found} == {(0, 1), (2,)}
    assert [term.z for term in found] == pytest.approx([term.z for term in expected], rel=0.1)


def test_triples_are_screened_on_the_device(always_pays, unreadable, device, rng):
    X = rng.normal(size=(400, 60))
    sieve = Sieve(3, device=device, random_state=0).fit(X, X[:, 7:10].prod(axis=1) > 0)
    assert set(sieve.panel()) == {7, 8, 9}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_tests_every_pair_of_twenty_thousand_columns():
    X, y, useful = xor(300, 20_000)
    sieve = Sieve(2, device="cuda", random_state=0).fit(X, y)
    assert (set(sieve.panel()), sieve.notes_) == (set(useful), ())
