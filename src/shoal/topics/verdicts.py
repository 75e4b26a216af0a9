"""English words and turns of phrase that pass judgement, and questions that ask for one."""

import regex

PRAISE = frozenset(
    [
        "amazing",
        "attentive",
        "awesome",
        "beautiful",
        "best",
        "brilliant",
        "caring",
        "comfortable",
        "delicious",
        "efficient",
        "enjoy",
        "enjoyed",
        "excellent",
        "exceptional",
        "fab",
        "fabulous",
        "fantastic",
        "fine",
        "friendly",
        "glad",
        "good",
        "grateful",
        "great",
        "happy",
        "helpful",
        "impressed",
        "incredible",
        "kind",
        "love",
        "loved",
        "lovely",
        "nice",
        "outstanding",
        "perfect",
        "pleasant",
        "pleased",
        "polite",
        "professional",
        "satisfied",
        "superb",
        "supportive",
        "tasty",
        "thank",
        "thanks",
        "welcoming",
        "wonderful",
    ]
)
BLAME = frozenset(
    [
        "angry",
        "annoying",
        "appalling",
        "awful",
        "bad",
        "bland",
        "dirty",
        "disappointed",
        "disappointing",
        "disgusting",
        "dreadful",
        "frustrated",
        "frustrating",
        "hate",
        "horrible",
        "incompetent",
        "lack",
        "lacking",
        "noisy",
        "pathetic",
        "poor",
        "ridiculous",
        "rude",
        "slow",
        "suck",
        "sucks",
        "terrible",
        "unacceptable",
        "uncomfortable",
        "unhappy",
        "unhelpful",
        "unprofessional",
        "useless",
        "worse",
        "worst",
    ]
)
WISH = frozenset(
    ["better", "could", "improve", "improved", "improvement", "improvements", "less", "more", "needed", "should"]
)
VERDICTS = (PRAISE, BLAME, WISH)

# A sentiment model takes the first of these for a complaint, and the second for praise.
CONTENT = regex.compile(
    r"""
      \b(?:nothing|not\ (?:much|a\ lot|anything)|little|none)\b[^.,;]{0,40}\b(?:better|improv|change|fault|complain|wrong)
    | \b(?:can|could|would|do)(?:not|n?['’]?t|\ not)\ (?:\w+\ ){0,3}(?:fault|complain|think\ of|ask(?:ed)?\ for|better|improved)
    | \bno\ (?:\w+\ )?(?:complaints?|problems?|issues?|faults?|concerns?|improvements?|changes?\ needed|need\ to\ (?:improve|change))\b
    | ^\W*nothing\b(?!\ (?:was|is|works|worked|has|gets|got|ever|happen))
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
REQUEST = regex.compile(
    r"""
      ^\W*(?:(?:maybe|perhaps|please|just|only)\W+)*(?:more(?!\ than)|less|better|improve|provide|reduce|shorter|quicker)\b
    | \b(?:could|should)\ (?:have\ |of\ )?(?:be|been|do\ with|improve)\b
    | \bwould\ (?:have\ )?(?:be|been)\ (?:\w+\ )?(?:nice|good|better|helpful|useful|great|beneficial)\b
    | \bwould\ (?:have\ )?(?:liked?|prefer(?:red)?)\ (?!to\ (?:thank|say))
    | \bneeds?\ (?:more|to\ be|improv)
    """,
    regex.VERBOSE | regex.IGNORECASE,
)

_FOR_BLAME = regex.compile(
    r"\b(?:better|improv|worst|dislike|not like|n't like|wrong|least|complain|change|besser|verbess|amélior|mejor)",
    regex.IGNORECASE,
)
_FOR_PRAISE = regex.compile(
    r"\b(?:good|best|well|(?<!would you )liked?|enjoy(?:ed)?|loved?|positive|gut|gefallen|aimé|apprécié|gustó)\b",
    regex.IGNORECASE,
)


def asks_for(question: str) -> int:
    """1 for a question such as "What was good?", -1 for "What could be better?", and 0 for both or neither."""
    clauses = regex.split(r"[?,/;]| and | or ", question)
    found = {-1 if _FOR_BLAME.search(each) else 1 if _FOR_PRAISE.search(each) else 0 for each in clauses}
    return sum(found)
