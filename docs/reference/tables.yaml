# What each table and column means. generate.py joins this to the schemas, and fails if the two disagree.

# A column that a table does not explain itself has this meaning.
common:
  row: The text's position in the corpus, from 0
  text: The text as it was typed
  cluster: The cluster's id
  theme: The theme's id
  point: The point's id
  name: Its name
  seed: The seed of the fit
  kind: "`theme`, `cluster`, `point` or `code`"
  id: The id of that theme, cluster, point or code
  nmi: Normalised mutual information with the labels
  ari: Adjusted Rand index
  acc: Accuracy, under the best matching of clusters to labels
  confidence: From 0 to 1. It ranks the texts of one run, and is not a probability.
  tone: "`negative`, `neutral` or `positive`; null if no tone was read"
  period: The start of the period
  p: The p-value, adjusted for the number of tests
  low: The lower end of the count's 95% range, if the count is an estimate
  high: The upper end of that range
  standing: "The [kind of count](../analyst/counts.md#three-kinds-of-count): `counted`, `estimated` or `unchecked`"
  mix_column: The `--by` column whose [mix](../analyst/counts.md#a-change-in-who-answered) explains the change, if any
  mix_value: The value of that column whose share moved
  mix_before: That value's share before
  mix_after: That value's share after
  mix_is_all: True if the rest of the change could be chance
  mix_people: The people with that value, on the side where they are fewer

# The tables for users. A release keeps their columns.
public:
  assignments:
    about: Each text with its cluster and theme, after your edits.
    id: &id Your `--id`, or the number of the row in your files
    cluster: &placed The cluster's id; -1 for a text that could not be placed
    theme: The theme's id; null for a text that is in no theme
    aside: "Why the text is left out of the counts: `non-answer` or `edit`. Otherwise null."
    person: A number for the person who wrote it; null outside the base
    weight: That person's weight
  clusters:
    about: Each cluster, after your edits.
    size: The texts whose main cluster it is. It is 0 if all of them are set aside.
    keywords: Its most telling words
    examples: Its most typical texts
    borderline: The texts that the model was least sure of
    shading: The attention over those texts, for the method `attention`
    theme: Its theme's id; null if it is set aside or empty
    aside: True if an edit sets it aside
  themes:
    about: >-
      Each theme. The metadata has `base` (the texts that count), `people`, the `weight` column, the `effective` sample size,
      `only_coded`, `non_answers`, `set_aside`, `unplaced`, `candidates`, `unapplied_edits` and `where`.
    size: The texts whose main cluster is in it
    examples: Typical texts
  points:
    about: Each point, the commonest first.
    cluster: The cluster of most of its texts
    wording: The statement
    count: The people who make it
    row: A text that has this wording
  point_texts:
    about: A row for each text and each point that it makes.
  mentions:
    about: A row for each text and each cluster that it mentions.
    start: Where the passage starts, so that it is `text[start:end]`
    end: Where the passage ends
  counts:
    about: Every count that Shoal shows. `counts.csv` is this table with names. A theme or cluster has no row where nobody mentions it.
    kind: "`theme`, `cluster`, `point` or `code`; or `all`, which counts the base"
    measure: "`mentions` (at all), `main` (mainly about it), or a tone"
    column: The `--by` column; null for the total
    value: The slice's value in that column
    period: The start of the period; null for the total
    count: The people who say it. For a column of numbers, those who also gave a number.
    listed: The people who have it in `assignments.csv`. It differs from `count` only for an estimate.
    base: The people in the slice
    share: Their share, weighted if there are weights
    share_low: The lower end of the share's 95% range, in the population from which your respondents came
    share_high: The upper end of that range
    mean: For a column of numbers, their mean
    smallest: The least of those numbers
    largest: The greatest of those numbers
  tallies:
    about: How many people mention each thing, in each tone.
    mentions: The people who mention it
    negative: Those who complain of it
    neutral: Those who are neutral
    positive: Those who praise it
    quotations: Passages that show it, each with the words `before` and `after`, and `why` it was chosen
  slices:
    about: The size of each thing in each `--by` value.
    column: The `--by` column
    value: The slice's value; null for a column of numbers
    kind: "`theme`, `cluster`, `point` or `code`; or `all`, which counts the base"
    size: The people. For a theme or a cluster, those who are mainly about it.
    mean: For a column of numbers, their mean
    low: The least of those numbers
    high: The greatest of those numbers
  timeline:
    about: The size of each cluster in each period.
    cluster: The cluster's id. -1 includes the texts that are set aside.
    size: The texts whose main cluster it is
  shifts:
    about: The test of each thing's [latest change](../methods/statistics.md#real-change). The metadata has the periods compared, or `why_not`.
    latest: The people who say it in the latest period
    baseline: The people who say it in the periods before
    flagged: True if chance does not explain the change
    latest_share: Their share in the latest period
    baseline_share: Their share in the periods before
  bursts:
    about: Each [burst](../methods/statistics.md#bursts), the strongest first.
    start: When it starts
    end: When it ends
    count: The people who say it in that time
    total: All the people of that time
    expected: The count at its usual share
    strength: The log-likelihood ratio
    share: Its share in that time
    usual_share: Its share at other times
  drivers:
    about: How the rating differs among the people who say each thing, the worst impact first. It has every point, cluster and code that five raters mention, and is empty without `--rating`.
    kind: "`cluster`, `point` or `code`"
    count: The raters who say it
    share: Their share of all raters
    effect: How much better they rate, allowing for what else they say. Below 0 is worse, whichever way the scale runs.
    low: The lower end of the effect's 95% range
    high: The upper end of that range
    impact: "`effect` times `share`: what it adds to the overall mean"
    nps_impact: The same, for the Net Promoter Score
    poor: The share of its people whose rating is poor
    is_sure: True if chance does not explain the effect
    is_told: True if the pack may report it
  unusual:
    about: The texts that fit no cluster well, the most unusual first.
    score: How unusual it is, from 0 to 1
  changes:
    about: What happened to the clusters since the last result. The metadata has the version that it is `since`, its `since_date`, and how many texts `came` and `went`.
    kind: "`appeared`, `split`, `vanished`, `merged`, `grew` or `shrank`"
    before: Its size before
    after: Its size now
    other: The cluster that it split from, or merged into
    share_before: Its share before
    share_after: Its share now
  codes:
    about: A row for each text and each code that it gets. It is empty without a codebook, as are the next three tables.
    code: The code's name
    probability: The model's probability that the text has the code
    source: "Who gave the code: `person`, `rule` (a keyword) or `model`"
  code_counts:
    about: Each code's count. The metadata has how many people were `drawn` at random, and how many other texts were `picked`.
    code: The code's name
    count: The people who say it, corrected if texts have been checked
    precision: The share of the model's texts that people agreed with; null if unchecked
    recall: The share of people's texts that the model found; null if unchecked
    given: The people who have it in `codes`
    id: &code The code's position in the codebook, from 0
    theme: The code's theme in the codebook
    share: Their share of the base
  code_timeline:
    about: Each code's count in each period.
    id: *code
    size: The people who say it, corrected as the count is
  proposed_codes:
    about: The clusters that no code covers.
    size: The cluster's texts
    nearest: The `id` of the nearest code
  texts:
    about: The corpus.
    id: *id
  columns:
    about: The other columns of your files.
    time: The value of `--time`
    extra: Your other columns, by name
  labels:
    about: The labels that score a run.
    label: The text's label; null if it has none, or if it is in `training_labels`
  training_labels:
    about: The labels that `source.train_fraction` sets aside for a method to learn from.
    label: The text's label, or null
  tokens:
    about: Each text's tokens.
    tokens: Row numbers in `vocabulary`
  vocabulary:
    about: The terms. The metadata has the language, the stop list and what the `cleaner` learnt.
    term: A stem
    spelling: Its commonest spelling
  encodings:
    about: Each text's vector. The metadata names the encoder, its fingerprint, and the device that the table was `made_on`.
    key: A hash of the text as the encoder saw it
    vector: Bytes, for `np.frombuffer(vector, "int8")`. The largest magnitude is 127, or all are 0.
  raw_assignments:
    about: Each text's cluster as the model gave it, before any edit. `shoal.read` adds `id` and `text`.
    cluster: *placed
  map:
    about: The dots of the map.
    x: Position across
    y: Position up
  quality:
    about: The [scores that need no labels](../methods/papers.md#scores-and-keywords).
    silhouette: The mean silhouette
    coherence: The mean NPMI of the clusters' keywords
  scores:
    about: A run's scores against the labels, for each seed.
    seconds_per_epoch: The time of an epoch, if the run is `timed`
  curves:
    about: A run's scores after each epoch.
    epoch: The epoch; 0 is the start
    loss: The training loss
    evidence: The score by which training stops
    kept: True for the epoch that became the model
  retrieval:
    about: The result of the [retrieval experiment](../methods/papers.md#retrieval).
    system: The run's clusters, no clusters, or random clusters
    precision: The precision at `depth`
    depth: How many texts are retrieved
    mu: The smoothing that this system chose
    beta: The cluster's weight that this system chose
    queries: How many queries were scored
  variant_scores:
    about: A study's scores. Give the study's name as `run`.
    variant: The variant's settings, as JSON
  protocol_scores:
    about: A protocol's scores. Give the protocol's name as `run`. A score is null where it is undefined.
    fraction: The share of the texts that were trained on
    algorithm: The clustering algorithm, or a control
    trained: The texts that were trained on
    clustered: The texts that were clustered
    k: The clusters that were asked for
    found: The clusters that were found
    homogeneity: Homogeneity
    completeness: Completeness
    v_measure: V-measure
    ami: Adjusted mutual information
    silhouette: The mean silhouette
    mean: The mean of the six measures

# The tables that pass from one stage to the next. Their columns can change with any release.
internal:
  cleaned: Each text after cleaning; null where nothing changed
  removed: What cleaning removed, and from how many texts
  raw_codes: The model's probability for each text and code. Those under 0.005 are left out.
  code_fits: Each text's nearest code, and how it came to be coded
  seeds: Every seed's clusters
  epochs: The clusters after each epoch
  text_vectors: The method's own vectors for up to 5,000 texts, for the map
  closest_words: The words that the model itself ranks first for each cluster
  variants: The clusters of each variant and seed of a study
  splits: The texts that a protocol trains on and clusters
  trials: The clusters of each fraction and algorithm of a protocol
  grouping: Each cluster's theme before any edit
  raw_clusters: "`clusters` before any edit"
  traits: Which texts are duplicates or non-answers, and how typical each is
  raw_mentions: "`mentions` before any edit"
  raw_points: "`points` before any edit"
  raw_point_texts: "`point_texts` before any edit"
  parts: The vectors of the parts of texts, so that none is encoded twice
  leans: The tone classifier's answers, so that no passage is read twice
  written_names: A [language model's](../engineer/language-model.md) names and summaries
  pack_lines: Each thing that a pack counts
  pack_figures: A pack's figures, for each line, period and slice
