vars: [../../params.yaml]
stages:
  # Links the installed morphkit into .morphkit/, so that DVC sees its code and libraries without an absolute path.
  link:
    wdir: ../..
    cmd: morphkit stage link
    outs:
      - .morphkit/code/py.typed: {cache: false, persist: true}
      - .morphkit/versions.json: {cache: false, persist: true}
  # Checks params.yaml, and stamps each stage's code and each entry's files. Later stages depend on the stamps.
  check:
    wdir: ../..
    cmd: morphkit stage check
    # morphkit turns this on while your own code depends on something outside inputs/.
    always_changed: false
    deps: [params.yaml, .morphkit/inputs, .morphkit/code, .morphkit/versions.json]
    outs:
      # `persist` keeps DVC from restoring the stamps of an earlier run in place of running the stage.
      - data/stamps: {remote: "${remote}", persist: true}
      # The report depends on this folder, so it has to be there without 3D data too.
      - data/clouds/about.txt: {remote: "${remote}"}
