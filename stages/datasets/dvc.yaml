vars: [../../params.yaml]
stages:
  raw:
    foreach: ${datasets}
    do:
      wdir: ../..
      cmd: morphkit stage raw ${key}
      params: ["datasets.${key}"]
      deps: [data/stamps/stages/raw, "data/stamps/datasets/${key}"]
      outs:
        - data/raw/${key}: {remote: "${remote}"}
  portraits:
    foreach: ${datasets}
    do:
      wdir: ../..
      cmd: morphkit stage portraits ${key}
      params: [portrait]
      deps: [data/stamps/stages/portraits, "data/raw/${key}"]
      outs:
        - data/images/${key}/digital/bona_fide: {remote: "${remote}"}
  pairs:
    foreach: ${datasets}
    do:
      wdir: ../..
      cmd: morphkit stage pairs ${key}
      params: ["datasets.${key}", seed]
      deps:
        - data/stamps/stages/pairs
        - data/stamps/datasets/${key}
        - data/images/${key}/digital/bona_fide
      outs:
        - data/pairs/${key}.csv: {remote: "${remote}"}
