from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoal.text.parts import MAX_PARTS, spans_as_typed, split_parts


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Kind nurses, but the food was cold.", ["Kind nurses", "the food was cold."]),
        ("Long wait. Dirty toilets!", ["Long wait.", "Dirty toilets!"]),
        ("The bed was hard and the ward was noisy", ["The bed was hard", "the ward was noisy"]),
        ("Fish and chips", []),
        ("I was charged 1,200 pounds for this room", []),
        ("Thanks. https://example.com/a", []),
        ("New cases of the deadly virus emerge in town http://cnn.it/a,b?c=Dd", []),
        ("Return the (name, value) header pairs without modification", []),
        ("", []),
    ],
)
def test_a_text_is_cut_where_it_may_turn_to_another_subject(text, parts):
    assert [text[start:end] for start, end in split_parts(text)] == parts


@given(
    st.lists(
        st.sampled_from(["food", "bed ward", ". ", ", ", " but ", " and ", "\n", "好", "。", " ", "😀"]), max_size=150
    )
)
def test_parts_are_few_in_order_and_never_empty(pieces):
    spans = split_parts(text := "".join(pieces))
    assert len(spans) <= MAX_PARTS
    assert all(0 <= start < end <= len(text) for start, end in spans)
    assert all(one[1] <= other[0] for one, other in pairwise(spans))


def test_a_part_is_found_in_the_text_as_typed():
    typed, cleaned = "<p>Hi Bo,</p><p>Cold <b>food</b>. Long wait.</p>", "Cold food. Long wait."
    spans = spans_as_typed(typed, cleaned, split_parts(cleaned))
    assert [typed[start:end] for start, end in spans] == ["Cold <b>food", "Long wait."]
