vars: [../../params.yaml]
stages:
  morphs:
    matrix:
      dataset: ${datasets}
      method: ${methods}
    wdir: ../..
    cmd: morphkit stage morphs ${item.dataset} ${item.method}
    params: ["methods.${item.method}"]
    deps:
      - data/stamps/stages/morphs
      - data/stamps/methods/${item.method}
      - data/images/${item.dataset}/digital/bona_fide
      - data/pairs/${item.dataset}.csv
    outs:
      - data/images/${item.dataset}/digital/${item.method}: {remote: "${remote}"}
