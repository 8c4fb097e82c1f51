"""Finding, framing, aligning and warping faces."""
