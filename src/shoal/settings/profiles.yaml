# Each entry of a profile makes one run for every corpus and method that it lists.
# Its other keys are the runs' settings. With `study`, which names it, it makes studies.
# With `protocol`, which names it, it makes a protocol for every corpus. `pretrained` chooses its word vectors.
# `encoder` chooses that of the entry's corpora.
demo:
  - {corpora: [docstrings], methods: [blend], encoder: none, seeds: 3}
  - {corpora: [docstrings], methods: [arl_adv, kmeans_tfidf, gsdmm], seeds: 3, briefing: false, map: false}
quick:
  - {corpora: [trec, googlenews, crisislex, stackoverflow, drugs], methods: [blend]}
  - corpora: [trec, googlenews, crisislex, stackoverflow, drugs]
    methods: [arl_adv, arl, kmeans_tfidf, gsdmm]
    briefing: false
    map: false
  - {protocol: as-tuned, corpora: [drugs], kind: paper, fractions: [0.5]}
paper:
  # Of the paper's methods, those of its figure 2 have a map.
  - corpora: [googlenews, trec, crisislex, stackoverflow]
    methods: [arl_adv, arl, kmeans_tfidf]
    seeds: 10
    timed: true
    briefing: false
  - corpora: [googlenews, trec, crisislex, stackoverflow]
    methods: [kmeans_pca, gsdmm]
    seeds: 10
    timed: true
    briefing: false
    map: false
  - corpora: [googlenews, trec, crisislex, stackoverflow]
    methods: [hieclu, lda, btm]
    timed: true
    briefing: false
    map: false
  - corpora: [googlenews, trec, crisislex, stackoverflow]
    methods: [dec, vade]
    timed: true
    briefing: false
  - corpora: [googlenews, trec, crisislex, stackoverflow]
    methods: [clustergan, stcc, stc]
    timed: true
    briefing: false
    map: false
  - {corpora: [googlenews, trec, crisislex, stackoverflow], methods: [blend], seeds: 3}
  # The studies train every epoch. Otherwise a harmful setting would only show as an early stop.
  - study: ablations
    corpora: [googlenews, trec, crisislex, stackoverflow]
    methods: [arl_adv]
    seeds: 5
    set: {tolerance: null}
    variants:
      - {train_words: false}
      - {train_clusters: false}
      - {ranking_loss: false}
      - {pointwise_loss: false}
      - {perturbation: random}
      - {perturbation: words}
      - {epsilon: 50}
      - {epsilon: 50, perturbation: authors}
  - study: alpha
    corpora: [googlenews]
    methods: [arl_adv]
    seeds: 3
    set: {tolerance: null}
    variants: [{alpha: 0}, {alpha: 0.2}, {alpha: 0.5}, {alpha: 1}, {alpha: 2}, {alpha: 4}, {alpha: 8}]
  - study: epsilon
    corpora: [googlenews]
    methods: [arl_adv]
    seeds: 3
    set: {tolerance: null}
    variants: [{epsilon: 0.1}, {epsilon: 0.3}, {epsilon: 1}, {epsilon: 3}, {epsilon: 10}, {epsilon: 30}, {epsilon: 100}]
  - study: k
    corpora: [googlenews]
    methods: [arl_adv, gsdmm, kmeans_pca]
    seeds: 3
    variants: [{k_ratio: 0.2}, {k_ratio: 0.4}, {k_ratio: 0.6}, {k_ratio: 1}, {k_ratio: 1.5}, {k_ratio: 2}]
  # Singh 2021 as published: AS has self-trained word vectors, and AP pretrained ones.
  - {protocol: doc2vec, corpora: [drugs], kind: paper, fractions: [0.5], representation: doc2vec}
  - protocol: ap
    corpora: [drugs]
    kind: paper
    fractions: [0.2, 0.4, 0.5, 0.6, 0.8, 0.9]
    pretrained: minilm
    set: {recipe: paper}
  - protocol: as
    corpora: [drugs]
    kind: paper
    fractions: [0.2, 0.4, 0.5, 0.6, 0.8, 0.9]
    set: {recipe: paper}
  - {protocol: as-tuned, corpora: [drugs], kind: paper, fractions: [0.5]}
  # The texts to cluster stay the same while training grows.
  - protocol: fixed-as-tuned
    corpora: [drugs]
    kind: fixed
    fractions: [0.2, 0.5, 1.0]
    algorithms: [kmeans]
  - protocol: fixed-ap-tuned
    corpora: [drugs]
    kind: fixed
    fractions: [0.2, 0.5, 1.0]
    algorithms: [kmeans]
    pretrained: minilm
  - protocol: fixed-ap
    corpora: [drugs]
    kind: fixed
    fractions: [0.2, 0.5, 1.0]
    algorithms: [kmeans]
    pretrained: minilm
    set: {recipe: paper}
  # Training sees none of their labels.
  - protocol: unseen-as-tuned
    corpora: [drugs]
    kind: unseen
    fractions: [1.0]
    algorithms: [kmeans]
  - protocol: unseen-ap-tuned
    corpora: [drugs]
    kind: unseen
    fractions: [1.0]
    algorithms: [kmeans]
    pretrained: minilm
  - protocol: unseen-ap
    corpora: [drugs]
    kind: unseen
    fractions: [1.0]
    algorithms: [kmeans]
    pretrained: minilm
    set: {recipe: paper}
# Another profile, with some of its corpora swapped.
paper_files:
  like: paper
  swap: {trec: trec_subset, crisislex: event, drugs: drugs_full}
