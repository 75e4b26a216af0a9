"""The page's search and a code's keywords find the same texts."""

import pytest

from shoal.report.inlining import SCRIPTS, inline_modules
from shoal.text.keywords import keyword_rule

# What is typed into the search; the keyword that says the same; texts that both find; and texts that neither finds.
CASES = [
    ("car", "car", ["my CAR.", "car_park", "the car's door"], ["care", "scar"]),
    ("food,", "food,", ["Good food", "food, drink", "FOOD!"], ["seafood", "foods"]),
    ("(food)?", "(food)?", ["the food"], ["good"]),
    ("cafe", "cafe", ["Café", "cafe\u0301 au lait", "ＣＡＦＥ"], ["cafés", "cafeteria"]),
    ("CAFÉ", "CAFÉ", ["cafe"], ["caff"]),
    ("strasse", "strasse", ["Straße"], ["Straßen"]),
    ("οδος", "οδος", ["ΟΔΌΣ", "οδός"], ["οδού"]),
    ("lodz oeuvre", "lodz AND oeuvre", ["Łódź, œuvre"], ["Łódź"]),
    ("don't", "don't", ["I don’t", "DON'T"], ["dont", "don"]),
    ("refund*", "refund*", ["Refunded", "a refund"], ["nonrefundable"]),
    ("*fund*", "*fund*", ["nonrefundable"], ["fun day"]),
    ('"price tag"', "price tag", ["price  tag", "price-tag", "price,\ntag"], ["tag price", "price tags"]),
    ('"yes, please"', "yes, please", ["yes please", "Yes, please"], ["please, yes"]),
    ("late,bag*", "late AND bag*", ["Bags came late"], ["late", "bag"]),
    ("late AND bag", "late AND bag", ["late bag"], ["late and lost"]),
    ("1,000", "1,000", ["£1,000 a year"], ["000 or 1", "11,000"]),
    ("c++", "c++", ["in c++ too"], ["cc", "c"]),
    (".net #tag", ".net AND #tag", ["#tag asp.net"], ["net #tag", ".net tag"]),
    ("?", "?", ["why?"], ["why"]),
    ("(.*", "(.*", ["see (.txt)"], ["anything"]),
    ("退款", "退款", ["我要退款吗"], ["退货"]),
    ("환불", "환불", ["환불을 원해요"], ["환전"]),
    ("pin", "pin", ["改pin码"], ["spin"]),
    ("👍", "👍", ["ok👍"], ["👎"]),
    ("कम", "कम", ["बहुत कम है"], ["कमी", "काम"]),
]
SEARCH = """(cases) => cases.map(([query, texts]) =>
  [keywordsOf(query), texts.map((text) => hasAll(fold(text), patternsOf(query)))])"""


@pytest.mark.parametrize(("keyword", "found", "missed"), [case[1:] for case in CASES])
def test_a_keyword_finds_its_texts(keyword, found, missed):
    assert list(filter(keyword_rule((keyword,)), found + missed)) == found


def test_the_search_finds_them_too_and_so_does_a_code_that_is_made_of_it(page):
    page.add_script_tag(content=inline_modules(SCRIPTS / "search.js").replace("const modules", "window.modules"))
    page.evaluate('void Object.assign(window, modules["report/search.js"])')
    cases = [*CASES, ('late bag OR "lost case"', "", ["late bag", "a lost case, late"], ["late", "lost my case", "or"])]
    results = page.evaluate(SEARCH, [[query, found + missed] for query, _, found, missed in cases])
    for (query, _, found, missed), (keywords, hits) in zip(cases, results, strict=True):
        assert hits == [True] * len(found) + [False] * len(missed), query
        assert "," not in "".join(keywords)  # The box for a code's keywords would cut it there.
        assert list(filter(keyword_rule(tuple(keywords)), found + missed)) == found, query
