"""The report: one offline HTML page of a study's findings."""

from featsieve.report.page import render_report

__all__ = ["render_report"]
