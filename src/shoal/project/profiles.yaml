# Each entry of a profile makes one run for every corpus and method that it lists.
# Its other keys are the runs' settings.
demo:
  - {corpora: [docstrings], methods: [arl_adv, kmeans_tfidf, gsdmm], seeds: 3}
quick:
  - corpora: [trec, googlenews, crisislex, stackoverflow, drugs]
    methods: [arl_adv, arl, kmeans_tfidf, gsdmm]
