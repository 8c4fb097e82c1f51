# The 3D morphing paper's protocol on FaceScape: 200 subjects, neutral morphs, smiling probes, 388 pairs.
# Unpack FaceScape's TU models in inputs/facescape/, beside its info and publishable lists, then run `dvc repro`.
# See morphkit's docs/3d.md.
# `morphkit doctor` lists the weights to put under inputs/; remove the recognisers whose weights you lack.
# Training the five networks takes hours without a GPU.

datasets: {}
portrait:
  size: 600
methods: {}
media: {}

datasets3d:
  facescape:
    kind: facescape
    path: inputs/facescape
    subjects: 200
    pairs:
      rule: sample
      count: 388

methods3d:
  projection:
    kind: projection
  bcpd:
    kind: bcpd
  bcpd_literal:
    kind: bcpd_literal

recognizers:
  arcface:
    kind: arcface
    weights: inputs/weights/arcface/backbone.pth
  magface:
    kind: magface
    weights: inputs/weights/magface/magface_epoch_00025.pth
  dlib:
    kind: dlib

depth_recognizers:
  resnet34:
    kind: resnet34
  inception_v3:
    kind: inception_v3
  vgg16:
    kind: vgg16
  mobilenet_v2:
    kind: mobilenet_v2
  led3d:
    kind: led3d

extractors: {}
detectors: {}
detection: {}

evaluation:
  fmr_percent: 0.1

seed: 0

# FaceScape's licence forbids passing it on, so nothing here goes to the default remote.
remote: restricted
