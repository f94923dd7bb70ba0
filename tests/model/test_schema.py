"""A document that does not follow the schema is refused, and never gives a broken model."""

from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from saved_models import COUNTS, ESTIMATORS, fitted, state

from featsieve import load, save
from featsieve.model.storage import saved
from featsieve.model.storage.forms import NUMBER, Field, MalformedError, Record
from featsieve.model.storage.parts import NETWORK, NORMALISATION
from featsieve.model.storage.saved import model_of
from featsieve.model.storage.schema import MODEL
from featsieve.preprocessing.normalisation import fit_normalisation

PANELS = sorted(
    (Path(__file__).parents[1] / "fixtures" / "format-1" / "panels").glob("*.featsieve")
)
OPEN_ENDED = {"tuning", "output", "best_settings", "settings"}  # their keys or values are free
# The words that earlier documents lack.
HAVE_DEFAULTS = {
    *("positive", "sensitivity", "specificity", "use_covariates", "covariates", "composition"),
    "levels",
    "indicators",
    *("cohort", "recentring", "zeros_are_gaps", "search", "log_floor", "gap_value", "limit"),
    *("prevalence", "calibration_factor", "beats_chance", "thresholds", "baseline_hazard"),
    *("at_time", "event"),
    *("standardize_centers", "standardised", "explained", "stop", "regularisation", "shape"),
    *("costs", "hierarchy", "variation", "min_markers", "limits", "unmet", "max_steps"),
}
ANY_LENGTH = {"axes", "hashes", "losses", "classes", "baseline_hazard"}  # in some kinds


@pytest.fixture(params=[*ESTIMATORS, *PANELS], ids=lambda source: Path(source).stem)
def document(request):
    source = request.param
    return deepcopy(MODEL.write(load(source) if source in PANELS else fitted(source)))


def places(node):
    """Each field, and each item of a list, with the container that it is in."""
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            if key not in OPEN_ENDED | {"classes", "centre_classes"}:
                yield from places(node[key])


def refuses(document, container, key, replacement):
    original, container[key] = container[key], replacement
    try:
        model_of(document)
    except MalformedError:
        return True
    finally:
        container[key] = original
    return False


def test_no_field_may_be_missing(document):
    records = [(node, key) for node, key in places(document) if isinstance(node, dict)]
    for record, word in [*records, *((document["settings"], w) for w in document["settings"])]:
        if word in HAVE_DEFAULTS:
            continue
        content = record.pop(word)
        with pytest.raises(MalformedError, match=f"{word} is missing"):
            model_of(document)
        record[word] = content


def test_no_field_may_have_another_type(document):
    for container, key in places(document):
        if key not in ("output", "best_settings"):
            assert refuses(document, container, key, [[]]), key


def test_no_array_may_have_another_shape(document):
    for container, key in places(document):
        if not isinstance(array := container[key], np.ndarray):
            continue
        assert refuses(document, container, key, array[None, None]), key
        if array.size and array.ndim and key not in ANY_LENGTH:
            assert refuses(document, container, key, np.concatenate([array, array], axis=-1)), key


@pytest.mark.parametrize(
    ("word", "content", "message"),
    [
        ("panel", np.array([0, 1, 8]), "model.panel points outside the features"),
        ("panel", np.array([0, 1]), "model.predictor.n_features has 3 features in place of 2"),
        ("required", np.arange(8), "model requires other columns than it uses"),
        ("predictor", None, "model has no predictor for its task"),
        ("kind", "os.system", "model is of the unknown kind 'os.system'"),
        ("from_the_future", 2.0, "model.from_the_future is unknown to this version"),
    ],
)
def test_the_refusal_names_the_field(tmp_path, word, content, message):
    document = MODEL.write(fitted("panel")) | {word: content}
    np.savez(tmp_path / "model.npz", **saved._packed(document))
    with pytest.raises(ValueError, match=f"is damaged or cut short: {message}"):
        load(tmp_path / "model.npz")


def test_a_model_that_would_not_open_is_not_written(tmp_path):
    model = deepcopy(fitted("sieve"))
    model.ranking_[:] = 1
    with pytest.raises(ValueError, match="would not open: model has ranks with ties"):
        save(model, tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_new_field_has_its_default_in_earlier_documents():
    record = Record(dict, {"factor": Field("calibration", NUMBER, default=1.0)})
    assert record.read({}, {}) == {"calibration": 1.0}
    assert record.read({"factor": 0.5}, {}) == {"calibration": 0.5}


def test_a_network_may_have_no_hidden_layer():
    document = {
        "columns": np.array([2, 0]),
        "scaling": {"centre": np.array([1.0, 0.0]), "spread": np.array([2.0, 1.0])},
        "layers": {
            "weights": [np.array([[10.0], [1.0]])],
            "biases": [np.array([0.5])],
            "activations": [],
        },
    }
    network = NETWORK.read(document, {"features": 3})
    assert network.outputs(np.array([[3.0, 9.0, 5.0]])).tolist() == [[23.5]]


def test_a_normalisation_by_assay_comes_back():
    assays = {"RNA": [0, 1, 2], "protein": [5, 6]}
    normalisation = fit_normalisation(assays, COUNTS.to_numpy(), None)
    back = NORMALISATION.read(NORMALISATION.write(normalisation), {"features": 8})
    assert state(back) == state(normalisation)
