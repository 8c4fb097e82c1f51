"""SFace, the two face finders and the seamless morph on FRLL, beside their peers."""

from functools import partial
from importlib.util import find_spec
from itertools import pairwise

import numpy as np

from benchmarks.harness import best_of, time_function
from morphkit import load_recognizer, read_image
from morphkit.datasets.frll import Frll
from morphkit.faces.align import crop_face, five_points
from morphkit.faces.detect import find_face, locate
from morphkit.faces.portrait import make_portrait
from morphkit.morph2d.seamless import SeamlessMorpher
from morphkit.networks.sface import _dequantised
from morphkit.recognition.scores import score_matrix


def sface_in_onnxruntime():
    """onnxruntime cannot run the file as it is, so it gets the same weights as floats."""
    import onnx
    import onnxruntime
    import torch

    model = onnx.load(load_recognizer("sface").weight_files()[0])
    graph = model.graph
    arrays = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in [node for node in graph.node if node.op_type == "DequantizeLinear"]:
        weights = _dequantised(node, *(arrays[name] for name in node.input))
        graph.initializer.append(onnx.numpy_helper.from_array(weights, node.output[0]))
        graph.node.remove(node)
    for weight in [each for each in graph.input if each.name != "data"]:
        graph.input.remove(weight)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def embedding(crops):
    session, inputs = sface_in_onnxruntime(), crops.transpose(0, 3, 1, 2).astype(np.float32)
    seconds, expected = best_of(lambda: [session.run(None, {"data": each[None]})[0][0] for each in inputs], 3)
    for precision in ("float32", "bfloat16"):
        work = partial(load_recognizer("sface", precision=precision).embed, crops)
        timing = time_function(f"`embed`, sface, {precision}, each", work, repeats=5, items=len(crops))
        cosine = score_matrix(timing.result, np.array(expected), "cosine").diagonal().min()
        yield timing.beside("onnxruntime", seconds / len(crops), f"least cosine {cosine:.5f}")


def finding(photos):
    def find(finder):
        return [locate(photo, finder) for photo in photos]

    timing = time_function("Finding a face with the mesh, each", partial(find, "mesh"), items=len(photos))
    return timing.beside("`landmarks: dlib`", best_of(partial(find, "dlib"), 3)[0] / len(photos))


def morphing(pairs):
    morph = SeamlessMorpher().morph
    timing = time_function("`seamless`, each", lambda: [morph(*pair).shape for pair in pairs], items=len(pairs))
    if not find_spec("ubo_morph"):
        return timing.noting("ubo-morph is not installed")
    import ubo_morph

    def ubo(a, b):
        marks = [ubo_morph.Landmarks(*five_points(each.landmarks)[1::-1], each.landmarks) for each in (a, b)]
        return ubo_morph.morph_with_landmarks(a.image, b.image, *marks)

    seconds, _ = best_of(lambda: [ubo(*pair).shape for pair in pairs], 3)
    return timing.beside("ubo-morph with retouching", seconds / len(pairs))


def measure():
    photos = [read_image(sample.path) for sample in Frll(subjects=16).samples()[::2]]
    yield from embedding(np.stack([crop_face(photo, find_face(photo), "arcface") for photo in photos]))
    yield finding(photos)
    yield morphing(list(pairwise(map(make_portrait, photos))))
