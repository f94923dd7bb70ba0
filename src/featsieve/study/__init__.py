"""Evidence for a panel: honest scores, stability, meaning, and a model for the next cohort."""
