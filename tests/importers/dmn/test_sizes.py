"""A table or a context is refused just past its limit."""

import pytest

import educe
from dmn_models import context, converted, decision, given, model, table


def wide_table(size):
    return table("FIRST", ["x"] * size, [["1"] * (size + 1)])


def boxed_context(size):
    return context({f"e{n}": "x" for n in range(size)})


def written_context(size):
    return "{" + ", ".join(f"e{n}: x" for n in range(size)) + "}"


@pytest.mark.parametrize(("logic", "most"), [(wide_table, 200), (boxed_context, 2000), (written_context, 2000)])
def test_the_limit(tmp_path, logic, most):
    assert converted(tmp_path, model(given("x", "number"), decision("d", logic(most))))
    with pytest.raises(educe.Error, match=f"limit of {most:,} "):
        converted(tmp_path, model(given("x", "number"), decision("d", logic(most + 1))))
