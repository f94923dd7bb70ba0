site_name: featsieve
nav:
  - Start:
      - Quick start: index.md
      - Terms: terms.md
  - Tutorials:
      - A biomarker study: biomarkers.md
      - A prognostic study: prognosis.md
      - A gene panel for a spatial assay: single-cell.md
      - The tutorials' data: data/README.md
  - How to:
      - Read your data: files.md
      - Choose a method: methods.md
      - Find curves and interactions: nonlinear.md
      - Set the target and constraints: constraints.md
      - Test a panel: evidence.md
      - Use a study and its model: models.md
      - Work at scale: scale.md
      - Extend featsieve: extending.md
  - Reference:
      - The report: report.md
      - Checks on the data: checks.md
      - Gene panels for cells: cell-panels.md
      - File formats: formats.md
      - The saved model: saved-format.md
      - The maths: maths.md
      - Python API: api.md
  - Figures:
      - Benchmarks: benchmarks.md
      - The papers' experiments: papers.md
validation:
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            inherited_members:
              [panel, panel_names, reduced, to_html, transform, scale_problem, shift_table,
               recentred, count_training_rows, without, panel_values, get_feature_names_out]
