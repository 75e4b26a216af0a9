# Each entry of a profile makes one run for every corpus and method that it lists.
# Its other keys are the runs' settings. With `study`, which names it, it makes studies.
demo:
  - {corpora: [docstrings], methods: [arl_adv, kmeans_tfidf, gsdmm], seeds: 3}
quick:
  - corpora: [trec, googlenews, crisislex, stackoverflow, drugs]
    methods: [arl_adv, arl, kmeans_tfidf, gsdmm]
paper:
  - corpora: [googlenews, trec, crisislex, stackoverflow]
    methods: [arl_adv, arl, kmeans_tfidf, kmeans_pca, gsdmm]
    seeds: 10
    timed: true
  - corpora: [googlenews, trec, crisislex, stackoverflow]
    methods: [hieclu, lda, btm, dec, vade, clustergan, stcc, stc]
    timed: true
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
