from pathlib import Path

import pandas as pd


def test_the_demo_finds_a_panel_that_diagnoses_the_biopsies(run, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    panel, messages = run("demo --out demo")

    assert len(panel) == 5
    assert "Wisconsin" in messages
    measures = pd.read_csv("demo/measures.csv", index_col="measure")
    assert measures.loc["sensitivity", "of"] == "malignant"
    assert measures.loc[["sensitivity", "specificity"], "value"].min() > 0.9
    assert "featsieve demo" in Path("demo/report.html").read_text(encoding="utf-8")
    assert "totals" not in messages  # of areas and ratios, they mean nothing
