import numpy as np
import pytest

from featsieve.checks.shift import TrainingCohort

NAMES = np.array(list("abcdefgh"))
CHANGES = {
    "up by 2": lambda X: X + 2,
    "down by 9": lambda X: X - 9,
    "another base": lambda X: X * np.log(2),
    "zeros": lambda X: 0 * X,
}


def cohort(rng, y, effect):
    return 8 + rng.normal(size=(len(y), 8)) + effect * y[:, None]


@pytest.mark.parametrize("effect", [0.5, 1.5, 3, 6])
def test_a_shift_is_told_from_another_mix_of_classes(rng, effect):
    y = np.arange(100) % 2
    trained = TrainingCohort.of(cohort(rng, y, effect), y)
    for mix in (y, y[:6], 0 * y, 0 * y + 1):
        assert trained.problem(cohort(rng, mix, effect), NAMES) is None
    for change in CHANGES.values():
        assert trained.problem(change(cohort(rng, y[:40], effect)), NAMES)


def test_recentring_undoes_a_shift_and_a_change_of_base(rng):
    y = np.arange(400) % 2
    trained, new = TrainingCohort.of(cohort(rng, y, 2), y), cohort(rng, y, 2)
    moved = 0.7 * new + 3
    assert abs(trained.recentring(moved).apply(moved) - new).max() < 0.5
    with pytest.raises(ValueError, match="10 or more"):
        trained.recentring(new[:3])


def test_a_small_batch_is_told_what_shift_could_be_seen(rng):
    y = np.arange(100) % 2
    trained = TrainingCohort.of(cohort(rng, y, 1), y)
    assert "only 1 sample, a shift from" in trained.too_few(1)
    assert "a shift of under 1.2 standard" in trained.too_few(5)
    assert trained.too_few(10) is None
