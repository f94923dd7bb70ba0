"""How often other samples would give the same panel, measured as finely as is worth the time."""

from typing import Any

from featsieve.evaluation.splitting import LARGE_STUDY
from featsieve.model.training_set import TrainingSet
from featsieve.selectors.selector import RankingSelector
from featsieve.selectors.stability import StabilitySelector

RESAMPLES, FEW_RESAMPLES = 24, 8  # large subsamples agree so well that a few show it
MOST_SUBJECTS = 10_000  # of a subsample


def stability_of(
    fitted: RankingSelector, training: TrainingSet, resamples: int | None, **runs: Any
) -> StabilitySelector | None:
    samples = training.samples
    if resamples is None:
        resamples = FEW_RESAMPLES if samples.size >= LARGE_STUDY else RESAMPLES
    if not resamples or not fitted.ranks_every_feature():
        return None
    stability = StabilitySelector(
        fitted.settled(),
        fitted.n_features_to_select_,
        n_resamples=resamples,
        sample_fraction=min(0.5, MOST_SUBJECTS / (samples.n_subjects() or samples.size)),
        decoys=False,
        random_state=training.seed,
        **runs,
    )
    known = {"covariates": samples.covariates, "sample_weight": samples.sample_weight}
    return stability.fit(training.table, samples.target.plain(), groups=samples.groups, **known)
