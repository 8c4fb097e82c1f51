"""3D faces: finding, preparing and rendering them; and models of the head."""
