# The starter study. Edit, then run `dvc repro`. Every setting is described in morphkit's docs/settings.md.
# Names are yours ([a-z0-9_]); `kind` chooses the implementation. Write {} for an empty section.

datasets:
  orl:
    subjects: 12
    photos: 2
portrait:
  size: 300
methods:
  landmark: {}
media: {}
recognizers:
  dlib: {}
datasets3d: {}
methods3d: {}
depth_recognizers: {}
extractors: {}

detectors:
  texture: {}
  differential:
    recognizer: dlib
detection:
  groups: 3
evaluation:
  fmr_percent: 1
  draws: 200
  fid_on_embeddings: dlib
seed: 0

# The DVC remote for this study's outputs; "" is the default remote.
remote: ''
