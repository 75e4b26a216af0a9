"""The texts that answer nothing, such as "n/a". edits.yaml starts with this list."""

NON_ANSWERS = (
    "-", "n/a", "not applicable", "none", "nil", "null", "no", "nope", "nothing", "nothing else", "nothing to add",
    "no comment", "no comments", "no answer", "no response", "did not answer", "not answered", "no opinion",
    "don't know", "I don't know", "not sure", "blank", "not provided", "not given", "not stated", "not specified",
    "nothing to say", "nothing more to say", "nothing more to add", "nothing really", "nothing at all", "no idea",
    "no further comment", "no further comments", "no feedback", "prefer not to say", "skipped", "unanswered",
    "keine", "nein", "nichts", "k. A.", "keine Angabe", "kein Kommentar", "weiß nicht",
    "non", "rien", "aucun", "aucune", "néant", "RAS", "rien à signaler", "sans objet", "pas de commentaire",
    "nada", "ninguno", "ninguna", "no aplica", "no sé", "sin comentarios", "não", "nenhum", "sem comentários",
    "niente", "nulla", "nessuno", "nessun commento", "geen", "niets", "n.v.t.", "нет", "ничего", "без комментариев",
    "لا يوجد", "لا شيء", "无", "没有", "なし", "特になし", "없음",
)  # fmt: skip
# After a question that asks for praise, these are real answers, and negative ones.
NOTHING = (
    "nothing", "nothing at all", "nothing really", "none", "nil",
    "nichts", "rien", "nada", "niente", "nulla", "niets", "ничего", "لا شيء",
)  # fmt: skip
# A pattern for the numbers that survey tools write, after a minus as in -99, for no answer.
MISSING_CODE = "(?:9+[6-9]|66+|77+|88+)"
