# Your corrections. Take the "# " off an example, change it, and run `shoal report` on this folder.
# They also hold for `shoal assign` and for later refreshes.
# The report shows the ids: write #3 as 3. Put quotes around a text that has ": " or "#" in it.
format: 1

# The numbering that the ids below belong to. It keeps them from being applied to the clusters of an unrelated fit.
ids: $ids

rename_clusters:
  # 3: Late deliveries

rename_themes:
  # 0: Delivery

# The first of each line gives the id and the theme.
merge:
  # - [3, 17, 22]

# To a theme's id, or to a name of your own. A new name starts a new theme.
move:
  # 5: 2
  # 8: Staff

# A new id from 10000, for the texts of a cluster that have any of these words. The others stay.
split:
  # 10000: {of: 3, words: [lost, missing, "never came"], name: Lost parcels}

# A new id from 10000, and a name, for the texts that are moved to it.
new_clusters:
  # 10001: Refunds

move_texts:
  # - {to: 5, text: "Where is my refund?"}

rename_points:
  # 12: Parcels come late

# The first of each line gives the id, the wording and the tone.
merge_points:
  # - [12, 30]

set_aside_points:
  # - 7

# negative, neutral or positive
point_tones:
  # 12: negative

# negative, neutral or positive. Texts that are like these follow them.
tones:
  # - {tone: negative, text: "Thanks for nothing"}

# What is set aside keeps its rows, but counts in no share.
set_aside_clusters:
  # - 4

set_aside_texts:
  # - "Sent from my phone"

# These are set aside too. They match a whole text, whatever its case, punctuation and spacing.
non_answers: [
$non_answers
  ]

# By question, the non-answers that are answers to it. "Nothing" already is, where a question asks what was good.
answers:
  # "Would you come again?": [no, not sure]
