"""Reading anyone's score files, and their metrics. Nothing here imports torch."""
