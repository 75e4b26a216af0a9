"""The page's search and a code's keywords find the same texts."""

from importlib.resources import files

import pytest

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
  [keywordOf(query), texts.map((text) => hasAll(fold(text), termsOf(query).map(patternOf)))])"""


@pytest.mark.parametrize(("keyword", "found", "missed"), [case[1:] for case in CASES])
def test_a_keyword_finds_its_texts(keyword, found, missed):
    assert list(filter(keyword_rule((keyword,)), found + missed)) == found


def test_the_search_finds_them_too_and_so_does_a_code_that_is_made_of_it(page):
    page.add_script_tag(content=(files("shoal.report") / "templates/search.js").read_text(encoding="utf-8"))
    results = page.evaluate(SEARCH, [[query, found + missed] for query, _, found, missed in CASES])
    for (query, _, found, missed), (keyword, hits) in zip(CASES, results, strict=True):
        assert hits == [True] * len(found) + [False] * len(missed), query
        assert "," not in keyword  # The box for a code's keywords would cut it there.
        assert list(filter(keyword_rule((keyword,)), found + missed)) == found, query
