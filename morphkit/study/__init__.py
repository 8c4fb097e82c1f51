"""A study: its settings, its files, and the stages that DVC runs."""
