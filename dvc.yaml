# The map of the project, in the order in which the stages run. Add stages of your own after `pack`.
# params.yaml decides what runs; adding a corpus or a run never means editing this file.
# A stamp is a hash of the code that one script or method imports, so a change of code reruns only what it affects.
vars:
  - pipeline_format: 3

stages:
  link:
    desc: Point .shoal/installed at the installed Shoal, since DVC can depend only on paths.
    cmd: python -m shoal.stages link
    outs:
      - .shoal/linked/done: {cache: false}

  check:
    desc: Refuse bad settings and edits before any result is deleted, and write the stamps.
    cmd: python -m shoal.stages check
    deps: [params.yaml, edits.yaml, .shoal/linked/done, .shoal/installed/shoal, .shoal/installed/stages]
    outs:
      - .shoal/stamps: {cache: false}
      - data/checked: {cache: false}

  download:
    foreach: ${downloads}
    do:
      cmd: python -m shoal.stages download ${item}
      deps: [.shoal/stamps/download]
      params: ["corpora.${item}.source"]
      outs: ["data/raw/${item}"]

  ingest:
    foreach: ${active}
    do:
      cmd: python -m shoal.stages ingest ${item}
      deps: ["data/raw/${item}", .shoal/erased.json, .shoal/stamps/ingest]
      params: ["corpora.${item}.source"]
      outs: ["data/corpus/${item}": {persist: true}]  # so that only new texts are stored

  preprocess:
    foreach: ${active}
    do:
      cmd: python -m shoal.stages preprocess ${item}
      deps: ["data/corpus/${item}/texts.parquet", .shoal/stamps/preprocess]
      params: ["corpora.${item}.preprocess"]
      outs: ["data/tokens/${item}": {persist: true}]

  pretrain:
    foreach: ${vectors}
    do:
      cmd: python -m shoal.stages pretrain ${key}
      deps: ["data/tokens/${item.corpus}", .shoal/stamps/pretrain]
      params: ["vectors.${key}", word2vec]
      outs: ["data/vectors/${key}"]

  encode:
    foreach: ${encodings}
    do:
      cmd: python -m shoal.stages encode ${key}
      deps: ["data/corpus/${item.corpus}/texts.parquet", "data/tokens/${item.corpus}", ".shoal/encoders/${key}",
             .shoal/stamps/encode]
      params: ["encodings.${key}", word2vec]
      outs: ["data/encodings/${key}": {persist: true}]  # so that only new texts are encoded

  code:
    desc: Apply the codebook, if there is one. .shoal/codes holds it and coded.yaml.
    cmd: python -m shoal.stages code
    deps: [data/corpus, data/tokens, data/encodings, .shoal/codes/codebook, .shoal/codes/coded, .shoal/stamps/code]
    params: [active, corpora, encodings, codes]
    outs: [data/codes]

  cluster:
    foreach: ${runs}
    do:
      cmd: python -m shoal.stages cluster ${key}
      deps:
        - data/corpus/${item.corpus}/texts.parquet
        - data/corpus/${item.corpus}/label_count.json
        - data/corpus/${item.corpus}/training_labels.parquet
        - data/tokens/${item.corpus}/tokens.parquet
        - data/tokens/${item.corpus}/vocabulary.parquet
        - data/${item.input}
        - data/previous/${key}
        - .shoal/stamps/cluster
        - .shoal/stamps/methods/${item.method}
      params: ["runs.${key}", "methods.${item.method}"]
      outs: ["data/runs/${key}"]

  evaluate:
    foreach: ${runs}
    do:
      cmd: python -m shoal.stages evaluate,retrieve ${key}
      deps: ["data/corpus/${item.corpus}/labels.parquet", "data/tokens/${item.corpus}/tokens.parquet", "data/runs/${key}",
             .shoal/stamps/evaluate, .shoal/stamps/retrieve]
      params: ["runs.${key}.corpus", retrieval]
      outs: ["data/scores/${key}", "data/retrieval/${key}"]

  describe:
    foreach: ${runs}
    do:
      cmd: python -m shoal.stages describe ${key}
      deps:
        - data/corpus/${item.corpus}/texts.parquet
        - data/corpus/${item.corpus}/columns.parquet
        - data/corpus/${item.corpus}/notes.json
        - data/tokens/${item.corpus}
        - data/${item.input}
        - data/runs/${key}
        - data/previous/${key}
        - .shoal/stamps/describe
        - .shoal/stamps/methods/${item.method}
      params: ["runs.${key}", "corpora.${item.corpus}.source", describe]
      outs: ["data/topics/${key}"]

  mention:
    desc: Find the cluster, the tone and the point of each part of a text. Only new parts are encoded.
    cmd: python -m shoal.stages mention
    deps: [data/corpus, data/tokens, data/encodings, data/runs, data/previous, .shoal/stamps/mention]
    params: [runs, describe, corpora]
    outs: [data/mentions: {persist: true}]

  name:
    desc: If describe.llm is set, ask a language model to reword names and points. Its answers are kept.
    cmd: python -m shoal.stages name
    deps: [data/corpus, data/tokens, data/runs, data/topics, data/mentions, data/previous, .shoal/stamps/name]
    params: [runs, describe]
    outs: [data/names: {persist: true}]

  study:
    foreach: ${studies}
    do:
      cmd: python -m shoal.stages study ${key}
      deps:
        - data/corpus/${item.corpus}/texts.parquet
        - data/corpus/${item.corpus}/label_count.json
        - data/corpus/${item.corpus}/training_labels.parquet
        - data/tokens/${item.corpus}
        - data/${item.input}
        - .shoal/stamps/study
        - .shoal/stamps/methods/${item.method}
      params: ["studies.${key}", "methods.${item.method}"]
      outs: ["data/studies/${key}"]

  evaluate_study:
    foreach: ${studies}
    do:
      cmd: python -m shoal.stages evaluate_study ${key}
      deps: ["data/corpus/${item.corpus}/labels.parquet", "data/studies/${key}", .shoal/stamps/evaluate_study]
      params: ["studies.${key}.corpus"]
      outs: ["data/scores/${key}"]

  split:
    foreach: ${protocols}
    do:
      cmd: python -m shoal.stages split ${key}
      deps: ["data/corpus/${item.corpus}/labels.parquet", "data/tokens/${item.corpus}/tokens.parquet", .shoal/stamps/split]
      params: ["protocols.${key}"]
      outs: ["data/splits/${key}"]

  protocol:
    foreach: ${protocols}
    do:
      cmd: python -m shoal.stages protocol ${key}
      deps:
        - data/corpus/${item.corpus}/texts.parquet
        - data/tokens/${item.corpus}
        - data/${item.input}
        - data/splits/${key}
        - .shoal/stamps/protocol
        - .shoal/stamps/methods/attention
      params: ["protocols.${key}", methods.attention]
      outs: ["data/protocols/${key}"]

  evaluate_protocol:
    foreach: ${protocols}
    do:
      cmd: python -m shoal.stages evaluate_protocol ${key}
      deps: ["data/corpus/${item.corpus}/labels.parquet", "data/splits/${key}", "data/protocols/${key}",
             .shoal/stamps/evaluate_protocol]
      params: ["protocols.${key}.corpus"]
      outs: ["data/scores/${key}"]

  brief:
    cmd: python -m shoal.stages brief
    deps: [edits.yaml, closed, data/corpus, data/tokens, data/encodings, data/runs, data/topics, data/names,
           data/mentions, data/codes, data/previous, .shoal/stamps/brief]
    params: [runs, describe, corpora, report]
    outs: [data/briefings]

  report:
    cmd: python -m shoal.stages report
    deps: [data/corpus, data/tokens, data/runs, data/scores, data/retrieval, data/topics, data/names, data/briefings,
           .shoal/stamps/report]
    params: [profile, active, corpora, runs, studies, protocols, describe, report]
    outs: [reports/index.html, reports/metrics.json, reports/plots, reports/tables]

  pack:
    desc: Write the workbook, the slides and assignments.csv for your own texts, and a pack for each slice.
    cmd: python -m shoal.stages pack
    deps: [edits.yaml, closed, data/corpus, data/tokens, data/encodings, data/runs, data/topics, data/names,
           data/mentions, data/codes, data/briefings, .shoal/template, .shoal/stamps/pack]
    params: [profile, active, downloads, corpora, runs, describe, report]
    outs: [reports/pack]

metrics:
  - reports/metrics.json

plots:
  - reports/plots: {x: epoch, y: evidence}
