"""A study of data that comes with scikit-learn."""

from dataclasses import replace

import pandas as pd
from sklearn.datasets import load_breast_cancer

from featsieve.data.objects import dataset_of
from featsieve.study.study import Study, run_study

MEASUREMENTS = 5
SOURCE = (
    "Wisconsin breast cancer data (Wolberg, Street and Mangasarian, 1995): "
    "30 measurements of cell nuclei in each of 569 needle biopsies."
)


def biopsy_study(*, verbose: bool) -> Study:
    """The measurements that best tell malignant breast tumours from benign ones."""
    biopsies = load_breast_cancer(as_frame=True)
    diagnosis = pd.Series(biopsies.target_names[biopsies.target], name="diagnosis")
    data = replace(dataset_of(biopsies.data, diagnosis), notes=[SOURCE])
    study = run_study(
        data, n_features_to_select=MEASUREMENTS, task="classification", verbose=verbose
    )
    return replace(study, code="featsieve demo")
