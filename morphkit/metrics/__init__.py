"""Error rates and distances: arrays in, numbers out. Rates are percentages. Nothing here imports torch."""
