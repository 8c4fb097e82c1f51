# The print-scan paper (arXiv:2404.06559): three datasets, two methods, three recognisers. It needs a GPU.
# `morphkit doctor` lists the files to put under inputs/; morphkit's docs/reproducing.md has the steps.
# Remove the entries whose files you lack. The report prints the paper's Table 3 beside what it measures.

# The paper's pairs are read from the file names in `morphs`, if that folder is there. If not, `rule` applies.
datasets:
  frll:
    kind: frll
    pairs:
      morphs: inputs/idiap/frll/morph_stylegan
      rule: all
  feret:
    kind: feret
    path: inputs/feret
    pairs:
      morphs: inputs/idiap/feret/morph_stylegan
      rule: similar
      count: 1
  frgc:
    kind: frgc
    path: inputs/frgc
    photos: 6
    pairs:
      morphs: inputs/idiap/frgc/morph_stylegan
      rule: similar
      count: 2

portrait:
  size: 600

methods:
  dim:
    kind: dim
    weights: inputs/weights/diffae/last.ckpt
  stylegan2:
    kind: stylegan2
    weights: inputs/weights/stylegan2/stylegan2-ffhq-config-f.pkl
  # The paper evaluated Idiap's own StyleGAN2 morphs. To do so too:
  # idiap_stylegan2:
  #   kind: imported
  #   paths:
  #     frll: inputs/idiap/frll/morph_stylegan
  #     feret: inputs/idiap/feret/morph_stylegan
  #     frgc: inputs/idiap/frgc/morph_stylegan

# The paper printed and scanned real sheets. Until you have, a simulation stands in.
media:
  simulated:
    kind: simulated

recognizers:
  arcface:
    kind: arcface
    weights: inputs/weights/arcface/backbone.pth
  elasticface:
    kind: elasticface
    weights: inputs/weights/elasticface/295672backbone.pth
  adaface:
    kind: adaface
    weights: inputs/weights/adaface/adaface_ir101_ms1mv2.ckpt

datasets3d: {}
methods3d: {}
depth_recognizers: {}

# Feature extractors for FID and KID.
extractors:
  pytorch_fid:
    kind: pytorch_fid

detectors: {}

detection:
  groups: 5
  conditions: all

evaluation:
  fmr_percent: 0.1
  threshold: scenario

seed: 0

# The DVC remote for this study's outputs. Licensed data goes only to a remote of this name.
remote: restricted
