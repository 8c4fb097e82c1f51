vars: [../../params.yaml]
stages:
  media:
    matrix:
      dataset: ${datasets}
      medium: ${media}
    wdir: ../..
    cmd: morphkit stage media ${item.dataset} ${item.medium}
    params: ["media.${item.medium}", seed]
    deps:
      - data/stamps/stages/media
      - data/stamps/media/${item.medium}
      - data/stamps/names/methods
      - data/images/${item.dataset}/digital
    outs:
      - data/images/${item.dataset}/${item.medium}: {remote: "${remote}"}
  plan:
    foreach: ${datasets}
    do:
      wdir: ../..
      cmd: morphkit stage plan ${key}
      deps:
        - data/stamps/stages/plan
        - data/stamps/names/methods
        - data/stamps/names/media
        - data/stamps/names/warps
        - data/images/${key}
      outs:
        - data/measurements/${key}/plan: {remote: "${remote}"}
