vars: [../../params.yaml]
stages:
  templates:
    matrix:
      dataset: ${datasets}
      recognizer: ${recognizers}
    wdir: ../..
    cmd: morphkit stage templates ${item.dataset} ${item.recognizer}
    params: ["recognizers.${item.recognizer}"]
    deps:
      - data/stamps/stages/templates
      - data/stamps/recognizers/${item.recognizer}
      - data/measurements/${item.dataset}/plan
      - data/images/${item.dataset}
    outs:
      - data/measurements/${item.dataset}/templates/${item.recognizer}: {remote: "${remote}"}
  features:
    matrix:
      dataset: ${datasets}
      extractor: ${extractors}
    wdir: ../..
    cmd: morphkit stage features ${item.dataset} ${item.extractor}
    params: ["extractors.${item.extractor}"]
    deps:
      - data/stamps/stages/features
      - data/stamps/extractors/${item.extractor}
      - data/stamps/names/methods
      - data/stamps/names/media
      - data/images/${item.dataset}
    outs:
      - data/measurements/${item.dataset}/features/${item.extractor}: {remote: "${remote}"}
