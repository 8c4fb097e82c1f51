vars: [../../params.yaml]
stages:
  # Points .morphkit/code at the installed morphkit, so that DVC sees its code without an absolute path.
  link:
    wdir: ../..
    cmd: morphkit stage link
    outs:
      - .morphkit/code/py.typed: {cache: false, persist: true}
  # Checks params.yaml, and stamps each stage's code and each entry's files. Later stages depend on the stamps.
  check:
    wdir: ../..
    cmd: morphkit stage check
    deps: [params.yaml, inputs, .morphkit/code]
    outs:
      - data/stamps: {remote: "${remote}"}
