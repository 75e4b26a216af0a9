# Every setting of the pipeline. docs/reference/settings.md explains them.
format: 2

# What runs. `shoal use PROFILE` rewrites these eight entries.
profile: demo
downloads: [docstrings]
active: [docstrings]
vectors:
  docstrings: {corpus: docstrings}
encodings:
  docstrings: {corpus: docstrings, encoder: none}
runs:
  docstrings-blend: {corpus: docstrings, method: blend, input: encodings/docstrings, k: labels, seeds: 3}
  docstrings-arl_adv: {corpus: docstrings, method: arl_adv, input: vectors/docstrings, k: labels, seeds: 3, briefing: false, map: false}
  docstrings-kmeans_tfidf: {corpus: docstrings, method: kmeans_tfidf, input: tokens/docstrings, k: labels, seeds: 3, briefing: false, map: false}
  docstrings-gsdmm: {corpus: docstrings, method: gsdmm, input: tokens/docstrings, k: labels, seeds: 3, briefing: false, map: false}
studies: {}
protocols: {}

corpora:
  docstrings:
    source: {reader: docstrings}
    preprocess: {language: en, min_count: 3}
  trec:
    source: {reader: trec}
    preprocess: {language: en, min_count: 3}
  trec_subset:
    source: {reader: trec_subset}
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
  pretrained: null  # or a word2vec or GloVe file, or minilm

methods:
  blend:
    sample: auto
    word_share: 0.25
    sizes: auto
    drafts: 5
    rounds: 15
    meaning_weight: 30.0
    word_weight: 3.0
    device: auto
  arl_adv:
    sample: 100000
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
    sample: 100000
    epochs: 15
    tolerance: 0.01
    learning_rate: 0.015
    batch_size: 64
    negatives: 16
    scale: 6.0
    device: auto
    backend: auto
  attention:
    recipe: tuned
    algorithm: kmeans
    hidden: 64
    epochs: 20
    patience: 2
    validation: 0.1
    batch_size: 64
    learning_rate: 0.003
    dropout: 0.4
    device: auto
  kmeans_tfidf:
    restarts: 10
  gsdmm:
    alpha: null  # 50 / k
    beta: 0.05
    iterations: 300
  kmeans_pca:
    dimensions: 200
    restarts: 2
  hieclu:
    dimensions: 200
  lda:
    alpha: null
    beta: 0.1
    iterations: 200
  btm:
    alpha: null
    beta: 0.05
    iterations: 300
    window: 15
  dec:
    device: auto
    hidden: [500]
    dimensions: 80
    dropout: 0.2
    batch_size: 128
    pretrain_steps: 500
    pretrain_learning_rate: 0.001
    restarts: 3
    steps: 4000
    learning_rate: 0.1
    epochs: 50
    momentum: 0.9
    target_interval: 140
    vocabulary: 2000
  vade:
    device: auto
    hidden: [500]
    dimensions: 40
    dropout: 0.2
    batch_size: 128
    pretrain_steps: 500
    pretrain_learning_rate: 0.001
    restarts: 3
    steps: 1500
    learning_rate: 0.001
    epochs: 50
    vocabulary: 2000
  stc:
    device: auto
    hidden: [256, 256, 512]
    dimensions: 80
    dropout: 0.0
    batch_size: 64
    pretrain_steps: 2500
    pretrain_learning_rate: 0.001
    restarts: 3
    steps: 1500
    learning_rate: 0.1
    epochs: 15
    momentum: 0.9
    target_interval: 30
    smoothing: 0.1
  stcc:
    device: auto
    reduction: average
    feature_maps: [32, 16]
    kernel_width: 3
    k_max: 5
    dropout: 0.5
    max_words: 100
    learning_rate: 0.005
    batch_size: 100
    steps: 1000
    epochs: 20
  clustergan:
    device: auto
    noise_dimensions: 30
    noise_scale: 0.1
    hidden: [256, 256]
    noise_recovery: 10.0
    cluster_recovery: 10.0
    gradient_penalty: 10.0
    critic_steps: 5
    input_length: 3.0
    learning_rate: 0.001
    batch_size: 64
    steps: 1500
    epochs: 10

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
  themes: auto
  unusual: 50
  by: []
  weight: ""
  respondent: ""
  rating: ""
  scale: []
  missing: []
  period: auto
  baseline: 8
  tone: auto
  tone_model: auto
  llm: {url: "", model: "", timeout: 60}

codes:
  codebook: ""
  per_text: auto
  random: auto

report:
  title: ""
  mask: true
  quotes: true
  period: ""
  each: ""
  template: ""

refresh:
  settle_seconds: 3
  share: false
  gate: {max_input_drop: 0.0, max_score_drop: 0.1}
  keep: null
  git_timeout: 60

schedules:
  nightly: {cron: "0 2 * * *", timezone: UTC}
