# The last two stages. They reach the others, in stages/, through their outputs.
stages:
  results:
    cmd: morphkit stage results
    params: [evaluation, detection, seed]
    deps: [data/stamps/stages/results, data/stamps/names, data/measurements]
    outs:
      - data/results: {remote: "${remote}"}
      - reports/groups.csv: {remote: "${remote}"}
      - reports/failures.csv: {remote: "${remote}"}
      - reports/results.csv: {cache: false}
    metrics:
      - reports/metrics.json: {cache: false}
    plots:
      - reports/curves/det: {cache: false, x: fmr, y: fnmr, template: simple}
      - reports/curves/mmpmr: {cache: false, x: fmr, y: prodavg_mmpmr, template: simple}
  report:
    cmd: morphkit stage report
    deps:
      - data/stamps
      - params.yaml
      - data/images
      - data/clouds
      - data/measurements
      - data/results
      - reports/results.csv
      - reports/groups.csv
      - reports/failures.csv
    outs:
      - reports/index.html: {remote: "${remote}"}
      - reports/summary.pdf: {remote: "${remote}"}
      - reports/figures: {remote: "${remote}"}
      - reports/tables: {remote: "${remote}"}
      - data/report/with_faces.html: {remote: "${remote}"}
