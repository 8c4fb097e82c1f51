# The starter study. Edit, then run `dvc repro`. Every setting is described in morphkit's docs/settings.md.
# Names are yours ([a-z0-9_]); `kind` chooses the implementation. Write {} for an empty section.

datasets:
  orl:
    kind: orl
    pairs:
      rule: sample
      count: 100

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

# 3D faces. Faces lifted from photos give the colour results, and synthetic heads the depth results.
datasets3d:
  orl_semi_synthetic:
    kind: lifted
    photos: {kind: orl, subjects: 23, photos: 3}
    spacing: 2
    scored_on: [colour]
    pairs:
      rule: sample
      count: 15
  heads_synthetic:
    kind: heads
    subjects: 33
    spacing: 2
    pairs:
      rule: sample
      count: 20

methods3d:
  bcpd:
    kind: bcpd
  exact:
    kind: exact

depth_recognizers:
  lda:
    kind: lda
    dimensions: 16
    heads: 40

# Feature extractors for FID and KID.
extractors: {}

detectors:
  texture:
    kind: texture
  sharpness:
    kind: sharpness

detection:
  groups: 5
  conditions: [jpeg]  # or all
  sample: 40

evaluation:
  fmr_percent: 0.1
  threshold: scenario
  fid_on_embeddings: dlib

seed: 0

# The DVC remote for this study's outputs; "" is the default remote. `restricted` restricts the study for good.
remote: ""
