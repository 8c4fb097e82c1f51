vars: [../../params.yaml]
stages:
  detection:
    matrix:
      dataset: ${datasets}
      detector: ${detectors}
    wdir: ../..
    cmd: morphkit stage detection ${item.dataset} ${item.detector}
    params: ["detectors.${item.detector}", detection, media, seed]
    deps:
      - data/stamps/stages/detection
      - data/stamps/detectors/${item.detector}
      - data/measurements/${item.dataset}/plan
      - data/images/${item.dataset}
    outs:
      - data/measurements/${item.dataset}/detection/${item.detector}: {remote: "${remote}"}
      - data/detectors/${item.dataset}/${item.detector}: {remote: "${remote}"}
  transfer:
    matrix:
      dataset: ${datasets}
      detector: ${detectors}
    wdir: ../..
    cmd: morphkit stage transfer ${item.dataset} ${item.detector}
    params: [detection, media, seed]
    deps:
      - data/stamps/stages/transfer
      - data/detectors
      - data/measurements/${item.dataset}/detection/${item.detector}
    outs:
      - data/measurements/${item.dataset}/transfer/${item.detector}: {remote: "${remote}"}
