# The starter study. Edit, then run `dvc repro`. Every setting is described in morphkit's docs/settings.md.
# Names are yours ([a-z0-9_]); `kind` chooses the implementation. Write {} for an empty section.

datasets:
  orl:
    kind: orl
    pairs:
      rule: sample
      count: 200

portrait:
  size: 600

methods:
  landmark:
    kind: landmark
    alpha: 0.5
  unmorphed:
    kind: unmorphed

media:
  simulated:
    kind: simulated

recognizers:
  dlib:
    kind: dlib
  lbp:
    kind: lbp

# Feature extractors for FID and KID.
extractors: {}

detectors:
  texture:
    kind: texture

detection:
  groups: 5

evaluation:
  fmr_percent: 0.1
  threshold: scenario
  fid_on_embeddings: dlib

seed: 0

# The DVC remote for this study's outputs; "" is the default remote.
remote: ""
