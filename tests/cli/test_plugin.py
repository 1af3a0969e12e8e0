import runpy

import pytest

from educe.cli import plugin

RULES = "attribute dry: yes/no\nrule thirst: if dry then water cf 0.8\n"
TESTS = 'test "thirsty": given dry expect water\ntest "too sure": given dry expect water cf 0.9\n'


def test_each_test_block_is_a_pytest_item(pytester):
    pytester.makefile(".kb", plant=RULES + TESTS, untested=RULES)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*plant.kb:4:*expected water cf 0.9, but its cf is 0.8", "*rule thirst*"])
    pytester.runpytest_subprocess("plant.kb::thirsty").assert_outcomes(passed=1)


def test_a_file_that_does_not_load_is_an_error(pytester):
    pytester.makefile(".kb", broken="rule r: if nothing then x")
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*broken.kb:1:12: *nothing*"])
    result.stdout.no_fnmatch_line("*Traceback*")


def test_a_fragment_that_another_file_includes_is_no_error(pytester):
    pytester.makefile(".kb", whole=RULES + 'include "parts/more.kb" test "wet": given dry expect wet')
    (pytester.mkdir("parts") / "more.kb").write_text("rule more: if water then wet")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
    pytester.runpytest_subprocess("parts/more.kb").assert_outcomes(errors=1)


def test_another_programs_kb_file_stops_nothing(pytester):
    pytester.makefile(".kb", logic="(implies (Man ?x) (Mortal ?x))\nrule 1 => test\n")
    (pytester.path / "layout.kb").write_bytes(bytes(range(256)))
    pytester.makepyfile("def test_own(): assert 1 + 1 == 2")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
    pytester.runpytest_subprocess("logic.kb").assert_outcomes(errors=1)


def test_a_slip_in_a_file_with_tests_is_still_an_error(pytester):
    pytester.makefile(".kb", plant=RULES.replace("then", "than") + TESTS)
    pytester.runpytest_subprocess().assert_outcomes(errors=1)


def test_an_older_pytest_is_given_no_hook_that_it_would_refuse(monkeypatch):
    monkeypatch.setattr(pytest, "__version__", "6.2.5")
    hooks = runpy.run_path(plugin.__file__)
    assert "pytest_collect_file" not in hooks and "pytest 7" in hooks["pytest_report_header"]()
