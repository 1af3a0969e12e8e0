"""A pytest plugin that collects the `test` blocks of .kb files. Every pytest run imports it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

import educe

_TEST = re.compile(r'^[ \t]*test\s+"[^"\n]*"\s*:', re.IGNORECASE | re.MULTILINE)

# An older pytest stops at a hook with arguments that it lacks, and would stop in projects that never use educe.
if int(pytest.__version__.partition(".")[0]) >= 7:

    def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> KnowledgeFile | None:
        return KnowledgeFile.from_parent(parent, path=file_path) if file_path.suffix.lower() == ".kb" else None

else:

    def pytest_report_header() -> str:
        return "educe: the tests in .kb files need pytest 7 or later, and are not collected"


class KnowledgeFile(pytest.File):
    def collect(self) -> Iterator[ScriptedTest]:
        from educe.authoring.testing.junit import distinct_names
        from educe.cli.suites import as_part

        try:
            kb = educe.load(self.path)
        except educe.Error as error:
            if self._is_foreign() or self._is_fragment():
                return
            raise self.CollectError(str(as_part(self.path, error))) from None
        for number, name in enumerate(distinct_names(kb.tests())):
            yield ScriptedTest.from_parent(self, name=name, kb=kb, number=number)

    def _is_foreign(self) -> bool:
        """Whether it is another program's: nobody named it, it has no `test` block, and it does not parse."""
        from educe.files import read_text
        from educe.language.syntax.parser import parse_file

        if self.session.isinitpath(self.path):
            return False
        try:
            text = read_text(self.path)
        except educe.Error:
            return True
        return not _TEST.search(text) and bool(parse_file(text, 0).faults)

    def _is_fragment(self) -> bool:
        """Whether another file includes it, in the folder that is being collected."""
        from educe.cli.suites import gather

        root = next(filter(self.session.isinitpath, self.path.parents), None)
        return root is not None and str(self.path) not in gather([str(self.path), str(root)])


class ScriptedTest(pytest.Item):
    def __init__(self, *, kb: educe.KnowledgeBase, number: int, **options: Any) -> None:
        super().__init__(**options)
        self._kb, self._number = kb, number

    def runtest(self) -> None:
        (result,) = self._kb.test(self._number)
        if not result.passed:
            pytest.fail("\n".join(map(str, result.failures)), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
