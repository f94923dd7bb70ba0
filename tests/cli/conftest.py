import io

import pandas as pd
import pytest

from featsieve.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder, and give its table and its messages."""
    monkeypatch.chdir(tmp_path)

    def command(line):
        capsys.readouterr()
        main(line.split())
        printed = capsys.readouterr()
        return pd.read_csv(io.StringIO(printed.out or "nothing"), sep="\t"), printed.err

    return command
