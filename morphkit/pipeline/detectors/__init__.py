"""Training and testing morph detectors on a study's images."""
