"""The baseline: the one-process script that a lab would write with dlib and OpenCV."""

import cv2
import dlib
import numpy as np
from scipy.spatial import Delaunay

from morphkit.assets import dlib_model

SIDE = 600
BORDER = [(x, y) for x in (0, SIDE // 2, SIDE - 1) for y in (0, SIDE // 2, SIDE - 1) if (x, y) != (SIDE // 2,) * 2]


class PlainScript:
    def __init__(self):
        self.detector = dlib.get_frontal_face_detector()
        self.five, self.all = (
            dlib.shape_predictor(str(dlib_model(f"shape_predictor_{n}_face_landmarks"))) for n in (5, 68)
        )
        self.network = dlib.face_recognition_model_v1(str(dlib_model("dlib_face_recognition_resnet_model_v1")))

    def embed(self, image):
        box = self.detector(image, 0)[0]
        return box, np.array(self.network.compute_face_descriptor(image, self.five(image, box)))

    def enrol(self, path):
        image = cv2.resize(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        box, template = self.embed(image)
        points = [(point.x, point.y) for point in self.all(image, box).parts()]
        return image, np.float32(points + BORDER), template

    def morph_template(self, a, b, scratch):
        cv2.imwrite(str(scratch), morph(a[0], b[0], a[1], b[1]))
        return self.embed(cv2.imread(str(scratch)))[1]


def morph(a, b, points_a, points_b):
    mean, out = (points_a + points_b) / 2, np.zeros_like(a)
    for corners in Delaunay(mean).simplices:
        x, y, width, height = cv2.boundingRect(mean[corners])
        target = mean[corners] - np.float32([x, y])
        patches = [
            cv2.warpAffine(image, cv2.getAffineTransform(points[corners], target), (width, height))
            for image, points in ((a, points_a), (b, points_b))
        ]
        mask = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), np.int32(target.round()), 1)
        cv2.copyTo(cv2.addWeighted(patches[0], 0.5, patches[1], 0.5, 0), mask, out[y : y + height, x : x + width])
    return out
