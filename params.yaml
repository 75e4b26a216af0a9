# Every setting of the pipeline. docs/pipeline.md explains them.
format: 1

# What runs. `shoal use PROFILE` rewrites these six entries.
profile: demo
downloads: [docstrings]
active: [docstrings]
vectors:
  docstrings: {corpus: docstrings}
runs:
  docstrings-arl_adv: {corpus: docstrings, method: arl_adv, input: vectors/docstrings, k: labels, seeds: 3}
  docstrings-kmeans_tfidf: {corpus: docstrings, method: kmeans_tfidf, input: tokens/docstrings, k: labels, seeds: 3}
  docstrings-gsdmm: {corpus: docstrings, method: gsdmm, input: tokens/docstrings, k: labels, seeds: 3}
studies: {}

corpora:
  docstrings:
    source: {reader: docstrings}
    preprocess: {language: en, min_count: 3}
  trec:
    source: {reader: trec}
    preprocess: {language: en, min_count: 3}
  googlenews:
    source: {reader: googlenews}
    preprocess: {language: en, min_count: 1}  # The paper's vocabulary is the one with no cut.
  event:
    source: {reader: event}
    preprocess: {language: en, min_count: 3}
  crisislex:
    source: {reader: crisislex}
    preprocess: {language: en, min_count: 3}
  stackoverflow:
    source: {reader: stackoverflow}
    preprocess: {language: en, min_count: 3}
  stackoverflow_dump:  # Put Posts.xml in data/raw/stackoverflow_dump, and leave it out of downloads.
    source: {reader: stackexchange_dump}
    preprocess: {language: en, min_count: 5}
  drugs:
    source: {reader: drugs}
    preprocess: {language: en, min_count: 3}
  drugs_full:
    source: {reader: drugs_full}
    preprocess: {language: en, min_count: 5}

word2vec:
  algorithm: skipgram
  dimensions: 300
  epochs: auto
  window: 5
  seed: 0

methods:
  arl_adv:
    alpha: 1.0
    epsilon: 1.0  # The paper's 50 does not work with the paper's formula.
    epochs: 15
    tolerance: 0.01
    learning_rate: 0.015
    batch_size: 64
    negatives: 16
    scale: 6.0
    device: auto
    backend: auto
    train_words: true
    train_clusters: true
    ranking_loss: true
    pointwise_loss: true
    perturbation: clusters
  arl:
    epochs: 15
    tolerance: 0.01
    learning_rate: 0.015
    batch_size: 64
    negatives: 16
    scale: 6.0
    device: auto
    backend: auto
  kmeans_tfidf:
    restarts: 10
  gsdmm:
    alpha: null  # 50 / k
    beta: 0.05
    iterations: 300

retrieval:
  queries: 1000
  depth: 50
  min_label_size: 50
  mu: [1, 3, 10, 30, 100]
  beta: [0.1, 0.5, 0.9]
  seed: 0

describe:
  keywords: 10
  examples: 5
  map_texts: 3000

refresh:
  settle_seconds: 3
  gate: {max_input_drop: 0.0, max_score_drop: 0.1}

schedules:
  nightly: {cron: "0 2 * * *", timezone: UTC}
