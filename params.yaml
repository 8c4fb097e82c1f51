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
  seamless:
    kind: seamless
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

# 3D faces. These are lifted from photos, so their depth is inferred and not measured.
datasets3d:
  orl_semi_synthetic:
    kind: lifted
    photos: {kind: orl, subjects: 26, photos: 3}
    pairs:
      rule: sample
      count: 40

methods3d:
  bcpd:
    kind: bcpd
  bcpd_literal:
    kind: bcpd_literal
  projection:
    kind: projection

depth_recognizers:
  geometric:
    kind: geometric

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

# The DVC remote for this study's outputs; "" is the default remote. `restricted` restricts the study for good.
remote: ""
