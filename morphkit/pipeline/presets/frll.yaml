# The Face Research Lab London Set: 102 subjects, 1,230 pairs. Edit, then run `dvc repro`. Every setting is described in morphkit's docs/settings.md.
# Names are yours ([a-z0-9_]); `kind` chooses the implementation. Write {} for an empty section.

datasets:
  frll:
    kind: frll
    pairs:
      rule: all

portrait:
  size: 600

methods:
  seamless:
    kind: seamless
  landmark:
    kind: landmark
    alpha: 0.5
  spliced:
    kind: landmark
    splice: a
  unmorphed:
    kind: unmorphed
  ideal:
    kind: ideal

media:
  simulated:
    kind: simulated

recognizers:
  sface:
    kind: sface
    precision: auto
  dlib:
    kind: dlib
  densenet:
    kind: densenet
  lbp:
    kind: lbp

# 3D faces. Faces lifted from photos give the colour results, and synthetic heads the depth results.
datasets3d:
  frll_semi_synthetic:
    kind: lifted
    photos: {kind: frll}
    head_model: ict
    scored_on: [colour]
    pairs:
      rule: sample
      count: 388
  heads_synthetic:
    kind: heads
    head_model: ict
    subjects: 102
    pairs:
      rule: sample
      count: 388

methods3d:
  bcpd:
    kind: bcpd
  bcpd_literal:
    kind: bcpd_literal
  projection:
    kind: projection
  exact:
    kind: exact

depth_recognizers:
  lda:
    kind: lda
    dimensions: 20
  led3d:
    kind: led3d
    steps: 150

# Feature extractors for FID and KID.
extractors:
  timm_inception:
    kind: timm_inception

detectors:
  finetuned:
    kind: finetuned
  texture:
    kind: texture
  resnet18:
    kind: timm
  differential:
    kind: differential
    recognizer: sface
  sharpness:
    kind: sharpness

detection:
  groups: 5
  conditions: all

evaluation:
  fmr_percent: 0.1
  threshold: scenario

seed: 0

# The DVC remote for this study's outputs; "" is the default remote. `restricted` restricts the study for good.
remote: ""
