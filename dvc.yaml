# params.yaml decides what runs; adding a corpus or a run never means editing this file.
# .shoal/ holds links to the installed code. The check stage makes them, in a fresh clone too.
vars:
  - pipeline_format: 1

stages:
  check:
    cmd: python -m shoal.stages check
    deps:
      - edits.yaml
    params:
      - params.yaml:
    outs:
      - .shoal/checked:
          cache: false
      - data/checked:
          cache: false

  download:
    foreach: ${downloads}
    do:
      cmd: python -m shoal.stages download ${item}
      deps:
        - .shoal/checked
        - .shoal/stages/download.py
        - .shoal/code/__init__.py
        - .shoal/code/project/settings.py
        - .shoal/code/artefacts
        - .shoal/code/corpora
      params:
        - corpora.${item}.source
      outs:
        - data/raw/${item}

  ingest:
    foreach: ${active}
    do:
      cmd: python -m shoal.stages ingest ${item}
      deps:
        - data/raw/${item}
        - .shoal/checked
        - .shoal/stages/ingest.py
        - .shoal/code/__init__.py
        - .shoal/code/project/settings.py
        - .shoal/code/artefacts
        - .shoal/code/corpora
        - .shoal/code/text/words.py
        - .shoal/code/project/slicing.py
      params:
        - corpora.${item}.source
      outs:
        - data/corpus/${item}

  preprocess:
    foreach: ${active}
    do:
      cmd: python -m shoal.stages preprocess ${item}
      deps:
        - data/corpus/${item}/texts.parquet
        - .shoal/checked
        - .shoal/stages/preprocess.py
        - .shoal/code/__init__.py
        - .shoal/code/project/settings.py
        - .shoal/code/artefacts
        - .shoal/code/text
      params:
        - corpora.${item}.preprocess
      outs:
        - data/tokens/${item}

  pretrain:
    foreach: ${vectors}
    do:
      cmd: python -m shoal.stages pretrain ${key}
      deps:
        - data/tokens/${item.corpus}
        - .shoal/checked
        - .shoal/stages/pretrain.py
        - .shoal/code/__init__.py
        - .shoal/code/project/settings.py
        - .shoal/code/artefacts
        - .shoal/code/text
        - .shoal/code/vectors
        - .shoal/code/cores.py
      params:
        - vectors.${key}
        - word2vec
      outs:
        - data/vectors/${key}

  encode:
    foreach: ${encodings}
    do:
      cmd: python -m shoal.stages encode ${key}
      deps:
        - data/corpus/${item.corpus}/texts.parquet
        - data/tokens/${item.corpus}
        - .shoal/checked
        - .shoal/encoders/${key}
        - .shoal/stages/encode.py
        - .shoal/code/__init__.py
        - .shoal/code/project/settings.py
        - .shoal/code/artefacts
        - .shoal/code/text
        - .shoal/code/vectors
        - .shoal/code/cores.py
        - .shoal/code/device.py
        - .shoal/code/workers.py
      params:
        - encodings.${key}
        - word2vec
      outs:
        - data/encodings/${key}:
            persist: true  # so that only new texts are encoded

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
        - .shoal/checked
        - .shoal/stages/cluster.py
        - .shoal/code/__init__.py
        - .shoal/code/project/settings.py
        - .shoal/code/artefacts
        - .shoal/code/text
        - .shoal/code/vectors
        - .shoal/code/project/fit_inputs.py
        - .shoal/code/project/succeeding.py
        - .shoal/code/methods/core
        - .shoal/code/cores.py
        - .shoal/code/device.py
        - .shoal/code/workers.py
        - .shoal/methods/${item.method}
      params:
        - runs.${key}
        - methods.${item.method}
      outs:
        - data/runs/${key}

  evaluate:
    foreach: ${runs}
    do:
      cmd: python -m shoal.stages evaluate ${key}
      deps:
        - data/corpus/${item.corpus}/labels.parquet
        - data/runs/${key}/seeds.parquet
        - data/runs/${key}/epochs.parquet
        - .shoal/checked
        - .shoal/stages/evaluate.py
        - .shoal/code/__init__.py
        - .shoal/code/project/settings.py
        - .shoal/code/artefacts
        - .shoal/code/evaluation/scores.py
      params:
        - runs.${key}.corpus
      outs:
        - data/scores/${key}

  study:
    foreach: ${studies}
    do:
      cmd: python -m shoal.stages study ${key}
      deps:
        - data/corpus/${item.corpus}/label_count.json
        - data/corpus/${item.corpus}/training_labels.parquet
        - data/corpus/${item.corpus}/texts.parquet
        - data/tokens/${item.corpus}
        - data/${item.input}
        - .shoal/checked
        - .shoal/stages/study.py
        - .shoal/code/__init__.py
        - .shoal/code/project/settings.py
        - .shoal/code/artefacts
        - .shoal/code/text
        - .shoal/code/vectors/geometry.py
        - .shoal/code/project/fit_inputs.py
        - .shoal/code/methods/core
        - .shoal/code/cores.py
        - .shoal/code/device.py
        - .shoal/code/workers.py
        - .shoal/methods/${item.method}
      params:
        - studies.${key}
        - methods.${item.method}
      outs:
        - data/studies/${key}

  evaluate_study:
    foreach: ${studies}
    do:
      cmd: python -m shoal.stages evaluate_study ${key}
      deps:
        - data/corpus/${item.corpus}/labels.parquet
        - data/studies/${key}
        - .shoal/checked
        - .shoal/stages/evaluate.py
        - .shoal/stages/evaluate_study.py
        - .shoal/code/__init__.py
        - .shoal/code/project/settings.py
        - .shoal/code/artefacts
        - .shoal/code/evaluation/scores.py
      params:
        - studies.${key}.corpus
      outs:
        - data/scores/${key}

  split:
    foreach: ${protocols}
    do:
      cmd: python -m shoal.stages split ${key}
      deps:
        - data/corpus/${item.corpus}/labels.parquet
        - data/tokens/${item.corpus}/tokens.parquet
        - .shoal/checked
        - .shoal/stages/split.py
        - .shoal/code/__init__.py
        - .shoal/code/project/settings.py
        - .shoal/code/artefacts
        - .shoal/code/corpora/split.py
        - .shoal/code/text/tokens.py
        - .shoal/code/evaluation/design.py
        - .shoal/code/evaluation/splits.py
      params:
        - protocols.${key}
      outs:
        - data/splits/${key}

  protocol:
    foreach: ${protocols}
    do:
      cmd: python -m shoal.stages protocol ${key}
      deps:
        - data/corpus/${item.corpus}/texts.parquet
        - data/tokens/${item.corpus}
        - data/${item.input}
        - data/splits/${key}
        - .shoal/checked
        - .shoal/stages/protocol.py
        - .shoal/code/__init__.py
        - .shoal/code/project/settings.py
        - .shoal/code/artefacts
        - .shoal/code/text
        - .shoal/code/vectors
        - .shoal/code/methods/core
        - .shoal/code/methods/attention
        - .shoal/code/methods/baselines/kmeans.py
        - .shoal/code/evaluation/design.py
        - .shoal/code/evaluation/measures.py
        - .shoal/code/evaluation/splits.py
        - .shoal/code/evaluation/trials.py
        - .shoal/code/cores.py
        - .shoal/code/device.py
        - .shoal/code/workers.py
      params:
        - protocols.${key}
        - methods.attention
      outs:
        - data/protocols/${key}

  evaluate_protocol:
    foreach: ${protocols}
    do:
      cmd: python -m shoal.stages evaluate_protocol ${key}
      deps:
        - data/corpus/${item.corpus}/labels.parquet
        - data/splits/${key}
        - data/protocols/${key}
        - .shoal/checked
        - .shoal/stages/evaluate_protocol.py
        - .shoal/code/__init__.py
        - .shoal/code/project/settings.py
        - .shoal/code/artefacts
        - .shoal/code/evaluation/measures.py
      params:
        - protocols.${key}.corpus
      outs:
        - data/scores/${key}

  retrieve:
    foreach: ${runs}
    do:
      cmd: python -m shoal.stages retrieve ${key}
      deps:
        - data/corpus/${item.corpus}/labels.parquet
        - data/tokens/${item.corpus}/tokens.parquet
        - data/runs/${key}/raw_assignments.parquet
        - .shoal/checked
        - .shoal/stages/retrieve.py
        - .shoal/code/__init__.py
        - .shoal/code/project/settings.py
        - .shoal/code/artefacts
        - .shoal/code/text/tokens.py
        - .shoal/code/evaluation
      params:
        - runs.${key}.corpus
        - retrieval
      outs:
        - data/retrieval/${key}

  describe:
    foreach: ${runs}
    do:
      cmd: python -m shoal.stages describe ${key}
      deps:
        - data/tokens/${item.corpus}
        - data/${item.input}
        - data/runs/${key}/raw_assignments.parquet
        - data/runs/${key}/text_vectors.parquet
        - data/previous/${key}
        - .shoal/checked
        - .shoal/stages/describe.py
        - .shoal/code/__init__.py
        - .shoal/code/project/settings.py
        - .shoal/code/artefacts
        - .shoal/code/text
        - .shoal/code/topics
        - .shoal/code/vectors/geometry.py
        - .shoal/code/project/clustered.py
      params:
        - runs.${key}
        - describe.map_texts
        - describe.themes
      outs:
        - data/topics/${key}

  brief:
    foreach: ${runs}
    do:
      cmd: python -m shoal.stages brief ${key}
      deps:
        - edits.yaml
        - data/corpus/${item.corpus}/columns.parquet
        - data/corpus/${item.corpus}/notes.json
        - data/tokens/${item.corpus}/tokens.parquet
        - data/tokens/${item.corpus}/vocabulary.parquet
        - data/${item.input}
        - data/runs/${key}/raw_assignments.parquet
        - data/runs/${key}/model
        - data/topics/${key}/grouping.parquet
        - data/previous/${key}
        - .shoal/checked
        - .shoal/stages/brief.py
        - .shoal/code/__init__.py
        - .shoal/code/project/settings.py
        - .shoal/code/artefacts
        - .shoal/code/corpora
        - .shoal/code/text
        - .shoal/code/topics
        - .shoal/code/vectors
        - .shoal/code/project/background.py
        - .shoal/code/project/clustered.py
        - .shoal/code/project/corrections.py
        - .shoal/code/project/slicing.py
        - .shoal/code/methods/core
        - .shoal/code/methods/attention  # the one model that is run here, to shade its examples
        - .shoal/code/cores.py
        - .shoal/code/device.py
        - .shoal/code/workers.py
      params:
        - runs.${key}
        - describe
        - corpora.${item.corpus}.source
      outs:
        - data/briefings/${key}

  report:
    cmd: python -m shoal.stages report
    deps:
      - data/corpus
      - data/tokens
      - data/runs
      - data/scores
      - data/retrieval
      - data/topics
      - data/briefings
      - .shoal/checked
      - .shoal/stages/report.py
      - .shoal/code/__init__.py
      - .shoal/code/project/settings.py
      - .shoal/code/artefacts
      - .shoal/code/evaluation/significance.py
      - .shoal/code/report
      - .shoal/code/text/tokens.py
      - .shoal/code/project/gathering.py
    params:
      - profile
      - active
      - corpora
      - runs
      - studies
      - protocols
      - report
    outs:
      - reports/index.html
      - reports/metrics.json
      - reports/plots
      - reports/tables

metrics:
  - reports/metrics.json

plots:
  - reports/plots:
      x: epoch
      y: evidence
