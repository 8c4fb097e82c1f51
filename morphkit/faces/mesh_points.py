"""From the face mesh's 468 points to 68 landmarks in dlib's order."""

import numpy as np

from morphkit.faces.found import Points

_JAW = (127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356)
_BROWS = (70, 63, 105, 66, 107, 336, 296, 334, 293, 300)
_NOSE = (168, 197, 5, 4, 98, 97, 2, 326, 327)
_EYES = (33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380)
_LIPS = (61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, 78, 82, 13, 312, 308, 317, 14, 87)
_VERTICES = [*_JAW, *_BROWS, *_NOSE, *_EYES, *_LIPS]
# The mesh is steadily a little off at these points. The corrections are rightwards and downwards, in thousandths of the
# way between the eyes' outer corners: means over 26 photos, against the points that FRLL's authors placed.
_CORRECTIONS = {
    8: (14, 4),
    33: (8, -7),
    36: (11, 5),
    39: (6, 13),
    42: (-6, 15),
    45: (-14, 9),
    48: (-4, 8),
    51: (4, 7),
    54: (3, 6),
    57: (7, 8),
}
# The points that move with those, so that an eye, the nose and the lips keep their shapes.
_FEATURES = (range(7, 10), range(31, 36), range(36, 42), range(42, 48), range(48, 68))


def _offsets() -> Points:
    offsets = np.zeros((len(_VERTICES), 2))
    for feature in _FEATURES:
        offsets[feature] = np.mean([_CORRECTIONS[at] for at in feature if at in _CORRECTIONS], axis=0)
    offsets[list(_CORRECTIONS)] = list(_CORRECTIONS.values())
    return offsets / 1000


_OFFSETS = _offsets()


def landmarks_of(mesh: Points) -> Points:
    points = mesh[_VERTICES]
    across = points[45] - points[36]
    return points + _OFFSETS @ np.array([across, (-across[1], across[0])])
