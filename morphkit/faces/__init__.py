"""Finding, framing, aligning and warping the faces in photos."""
