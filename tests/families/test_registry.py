"""The rest of educe knows a family only through the registry, the protocol, its view and its file formats."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import educe
from educe.language import registry
from educe.language.check.models import FamilyChecker
from educe.language.syntax import tree

PACKAGE = Path(educe.__file__).parent
GENERAL = [path for path in PACKAGE.rglob("*.py") if PACKAGE / "families" not in path.parents]


def found(pattern):
    return [(path.name, each) for path in GENERAL for each in re.findall(pattern, path.read_text("utf-8"))]


@pytest.mark.parametrize("declaration", registry.FAMILIES)
def test_a_family_has_its_parts(declaration):
    family = registry.FAMILIES[declaration]
    assert getattr(tree, declaration) in tree.Declaration.__args__
    assert issubclass(registry.module(family, "check").Checker, FamilyChecker)
    assert callable(registry.module(family, "queries").check)


def test_no_general_file_imports_the_inside_of_a_family():
    imported = found(r"from educe\.families\.(?!protocol|plotting)\w+(?:\.| import )(\w+)")
    assert imported  # `protocol` and `plotting` are shared by all the families
    assert [each for each in imported if each[1] not in ("view", "formats")] == []


def test_no_general_file_tests_a_familys_name():
    assert found(r"source\.(?:family|kind) (?:[=!]=|is|in|not in) .*") == []


@pytest.mark.parametrize("text", ["rule r: if a then b\nfact a", 'attribute f: yes/no ask "F?"\ncause c explains f'])
def test_only_a_model_that_needs_numpy_imports_it(text):
    program = f"import educe, sys; educe.loads({text!r}).consult().conclusions(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_a_query_of_time_that_names_no_model_shows_its_own_form():
    with pytest.raises(educe.LoadError, match=r"Write stationary\(MODEL is STATE\)"):
        educe.loads("define x = stationary(3)")


def test_why_not_takes_a_query_that_is_a_cf_as_a_condition():
    text = "network n: node a: yes 0.5, no 0.5\nobserve a"
    assert "It is not believed that evidence(" in str(educe.loads(text).consult({"a": False}).why_not("evidence(n.a)"))
