"""English words and patterns that express praise, blame or a wish."""

import regex

_PRAISE = """amazing attentive awesome beautiful best brilliant caring comfortable delicious efficient enjoy enjoyed
    excellent exceptional fab fabulous fantastic fine friendly glad good grateful great happy helpful impressed
    incredible kind love loved lovely nice outstanding perfect pleasant pleased polite professional satisfied superb
    supportive tasty thank thanks welcoming wonderful"""
_BLAME = """angry annoying appalling awful bad bland dirty disappointed disappointing disgusting dreadful frustrated
    frustrating hate horrible incompetent lack lacking noisy pathetic poor ridiculous rude slow suck sucks terrible
    unacceptable uncomfortable unhappy unhelpful unprofessional useless worse worst"""
_WISH_WORDS = "better could improve improved improvement improvements less more needed should"
VERDICTS = PRAISE, BLAME, WISH_WORDS = [frozenset(words.split()) for words in (_PRAISE, _BLAME, _WISH_WORDS)]
THANKS = r"\b(?:thank(?:s|you|ed)?|thx|thnx|thanx)\b"
# The subjects of general praise, as in "great service".
_WHOLE = "care customer experience finish help job overall received service services start treatment work"
WHOLE = frozenset(_WHOLE.split())
# These words praise or blame in only one of their senses, as "long" does, so they are kept apart from VERDICTS.
_PROMPT = "prompt promptly punctual quick quickly speedy timely"
_FAULTS = "broken complains complaint complaints delay delayed delays faulty late long too"
PROMPT, FAULTS = (frozenset(words.split()) for words in (_PROMPT, _FAULTS))
# Pairs of a positive phrase and its negative counterpart, as examples for a model that tells praise from complaint.
OPPOSITES = (
    ("it arrived on time", "it arrived late"),
    ("I was seen quickly", "I waited a long time"),
    ("prompt and punctual", "slow and delayed"),
    ("no waiting at all", "still waiting"),
    ("friendly and helpful", "rude and unhelpful"),
    ("clean and tidy", "dirty and messy"),
    ("it works well", "it does not work"),
    ("easy to use", "hard to use"),
    ("good value", "too expensive"),
    ("excellent, thank you", "terrible, never again"),
    ("very happy with it", "very disappointed with it"),
    ("everything was explained", "nobody explained anything"),
    ("quiet and comfortable", "noisy and uncomfortable"),
    ("delicious and fresh", "cold and tasteless"),
    ("there was plenty", "there was not enough"),
    ("it was very good", "it could be better"),
    ("safe and reliable", "unsafe and unreliable"),
)

_FLAGS = regex.VERBOSE | regex.IGNORECASE
# Ways to say that nothing needs improving, such as "no complaints". A sentiment model mistakes them for complaints.
NO_COMPLAINT = regex.compile(
    r"""
      \b(?:nothing|not\ (?:much|a\ lot|anything)|little|none)\b [^.,;]{0,40}
        \b(?:better|improv|change|fault|complain|wrong)
    | \b(?:can|could|would|do)(?:not|n?['’]?t|\ not)\ (?:\w+\ ){0,3}
        (?:fault|complain|think\ of|ask(?:ed)?\ for|better|improve)
    | (?:not|n['’]?t)\ (?:\w+\ ){0,5}anything\ (?:\w+\ ){0,4}(?:better|improv|change|add\b|differently)
    | \bno\ (?:\w+\ )?
        (?:(?:complaint|problem|issue|fault|concern|improvement)s?|changes?\ needed|need\ to\ (?:improve|change))\b
    | ^\W*(?:absolutely\ )?nothing\b(?!\ (?:was|is|works|worked|has|gets|got|ever|happens|happened|but)\b)
    | ^\W*(?:no|not\ really)\W+(?:not\ really\W+)?(?:everything|all)\b
    | (?:not|n['’]?t)\ (?:think|know|see)\b [^.,;]{0,50} \b(?:any\ better|done\ better|be\ improved|be\ better)
    | \bnothing\b [^.,;]{0,30} \bdifferently | \bfaultless\b
    | ^\W*(?:no\W+)?(?:not\ (?:much|a\ lot|really|that\ i\ know\ of)|\w+\ nothing|do(?:\ not|n['’]?t)\ think\ so)\W*$
    | \b(?:nobody|no[\ -]one)\ could\b [^.,;]{0,40} \b(?:better|more)\b
    | \bsecond\ to\ none\b | \bnothing\ (?:that\ )?(?:i\ (?:can|could)\ think|(?:comes|springs)\ to\ mind)
    """,
    _FLAGS,
)
# Words that qualify such an answer, as in "nothing, except the food".
QUALIFIER = regex.compile(r"\b(?:but|except|other than|apart from|only|just|maybe|perhaps|though)\b", regex.IGNORECASE)
# Requests for a change, such as "more seats would be nice". A sentiment model mistakes them for praise.
REQUEST = regex.compile(
    r"""
      ^\W*(?:(?:maybe|perhaps|please|just|only)\W+)*
        (?:more(?!\ than)|less|fewer|better|shorter|quicker|faster|warmer|cooler|bigger|longer|need\ to|to\ be\ \w+ed
          |improve|provide|reduce|let|make|allow|ensure|offer|stop|avoid|have\ (?:a|more)|be\ (?:more|a\ bit))\b
    | \b(?:could|should)\ (?:have\ |of\ )?(?:be|been|do\ with|improve)\b
    | \bwould\ (?:have\ )?(?:be|been)\ (?:\w+\ )?(?:nice|good|better|helpful|useful|great|beneficial)\b
    | \bwould\ (?:have\ )?(?:liked?|prefer(?:red)?)\ (?!to\ (?:thank|say))
    | \bneeds?\ (?:more|to\ be|improv)
    """,
    _FLAGS,
)
