vars: [../../params.yaml]
stages:
  train_depth:
    matrix:
      dataset: ${datasets3d}
      recognizer: ${depth_recognizers}
    wdir: ../..
    cmd: morphkit stage train_depth ${item.dataset} ${item.recognizer}
    params: ["datasets3d.${item.dataset}", "depth_recognizers.${item.recognizer}", seed]
    deps:
      - data/stamps/stages/train_depth
      - data/stamps/datasets3d/${item.dataset}
      - data/stamps/depth_recognizers/${item.recognizer}
    outs:
      - data/measurements/${item.dataset}/models/${item.recognizer}: {remote: "${remote}"}
  depth_templates:
    matrix:
      dataset: ${datasets3d}
      recognizer: ${depth_recognizers}
    wdir: ../..
    cmd: morphkit stage depth_templates ${item.dataset} ${item.recognizer}
    params: ["depth_recognizers.${item.recognizer}"]
    deps:
      - data/stamps/stages/depth_templates
      - data/stamps/datasets3d/${item.dataset}
      - data/stamps/depth_recognizers/${item.recognizer}
      - data/stamps/names/methods3d
      - data/measurements/${item.dataset}/models/${item.recognizer}
      - data/images/${item.dataset}
    outs:
      - data/measurements/${item.dataset}/templates/${item.recognizer}: {remote: "${remote}"}
