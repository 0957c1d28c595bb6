import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from receptron.config.expression import from_digits, parse

expressions = st.recursive(
    st.sampled_from("abcd"),
    lambda inner: (
        st.builds("({})".format, inner)
        | st.builds("(not {})".format, inner)
        | st.builds("{} {} {}".format, inner, st.sampled_from(["and", "or", "^", "and not"]), inner)
    ),
    max_leaves=8,
)


@given(expressions)
def test_it_means_what_python_would(text):
    rows = itertools.product((False, True), repeat=4)
    expected = [eval(text, dict(zip("abcd", row, strict=True))) for row in rows]
    assert parse(text).over("abcd").tolist() == expected


def test_the_first_name_is_the_highest_bit():
    assert from_digits("00 10", "ab").over("ab").tolist() == parse("a and not b").values.tolist()


def test_a_class_may_need_quotes():
    assert parse("""fruit."red apple" or door.1 or x.'a.b'""").names == (
        "fruit.red apple",
        "door.1",
        "x.a.b",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected a name but found the end"),
        ("a and", "expected a name but found the end"),
        ("(a", r"expected '\)'"),
        ("a b", "found 'b'"),
        ("a && b", "write 'and' in place of '&'"),
        ("a AND b", "write 'and' in place of 'AND'"),
        ("a xor b", r"write '\^'"),
        ("x > 3", "comparisons belong in"),
        ("__import__('os')", r"found '\('"),
        ("(" * 5000 + "a", "nests more than"),
        (" or ".join("abcdefghijk"), "11 names, and the limit is 10"),
    ],
    ids=lambda text: text[:20],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(ValueError, match=message):
        parse(text)
