import numpy as np
import pandas as pd
import pytest

from featsieve.data.reading import read_dataset


@pytest.fixture
def table(rng):
    """60 samples, the features g0 to g11, and a diagnosis."""
    X = pd.DataFrame(rng.normal(size=(60, 12)).round(2)).add_prefix("g")
    return X.assign(diagnosis=np.tile(list("wxyz"), 15))


@pytest.fixture
def save(tmp_path):
    def write(content, name="data.csv"):
        content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(save):
    return lambda content, **options: read_dataset(
        save(content), **{"target": "diagnosis"} | options
    )


@pytest.fixture
def assert_is_table(table):
    def check(data):
        assert list(data.feature_names) == list(data.X.columns) == list(table.columns[:-1])
        np.testing.assert_allclose(data.X, table.iloc[:, :-1], rtol=1e-14)
        assert list(data.y) == list(table["diagnosis"])

    return check
