vars: [../../params.yaml]
stages:
  clouds:
    foreach: ${datasets3d}
    do:
      wdir: ../..
      cmd: morphkit stage clouds ${key}
      params: ["datasets3d.${key}"]
      deps: [data/stamps/stages/clouds, "data/stamps/datasets3d/${key}"]
      outs:
        - data/clouds/${key}/bona_fide: {remote: "${remote}"}
        - data/images/${key}/digital/bona_fide: {remote: "${remote}"}
  pairs3d:
    foreach: ${datasets3d}
    do:
      wdir: ../..
      cmd: morphkit stage pairs ${key}
      params: ["datasets3d.${key}", seed]
      deps:
        - data/stamps/stages/pairs
        - data/stamps/datasets3d/${key}
        - data/images/${key}/digital/bona_fide
      outs:
        - data/pairs/${key}.csv: {remote: "${remote}"}
  morphs3d:
    matrix:
      dataset: ${datasets3d}
      method: ${methods3d}
    wdir: ../..
    cmd: morphkit stage morphs3d ${item.dataset} ${item.method}
    params: ["methods3d.${item.method}"]
    deps:
      - data/stamps/stages/morphs3d
      - data/stamps/datasets3d/${item.dataset}
      - data/stamps/methods3d/${item.method}
      - data/clouds/${item.dataset}/bona_fide
      - data/images/${item.dataset}/digital/bona_fide
      - data/pairs/${item.dataset}.csv
    outs:
      - data/clouds/${item.dataset}/${item.method}: {remote: "${remote}"}
      - data/images/${item.dataset}/digital/${item.method}: {remote: "${remote}"}
      - data/measurements/${item.dataset}/quality/${item.method}.csv: {remote: "${remote}"}
  plan3d:
    foreach: ${datasets3d}
    do:
      wdir: ../..
      cmd: morphkit stage plan ${key}
      deps: [data/stamps/stages/plan, data/stamps/names/methods3d, "data/images/${key}"]
      outs:
        - data/measurements/${key}/plan: {remote: "${remote}"}
  templates3d:
    matrix:
      dataset: ${datasets3d}
      recognizer: ${recognizers}
    wdir: ../..
    cmd: morphkit stage templates ${item.dataset} ${item.recognizer}
    params: ["recognizers.${item.recognizer}"]
    deps:
      - data/stamps/stages/templates
      - data/stamps/recognizers/${item.recognizer}
      - data/stamps/names/methods3d
      - data/images/${item.dataset}
    outs:
      - data/measurements/${item.dataset}/templates/${item.recognizer}: {remote: "${remote}"}
