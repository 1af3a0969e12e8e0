"""A theory believes the same when it is a module, though the including file concludes the same names."""

import re
import tempfile
from pathlib import Path

import educe
from laws.harness import assert_agrees, examples, replay
from reference import Reference
from theories import cases


class Inside:
    """A consultation that takes the names as the module writes them."""

    def __init__(self, kb):
        self.consultation = kb.consult()
        self.own = {each.name.removeprefix("m.") for each in kb.attributes() if each.name.startswith("m.")}

    def __getattr__(self, method):
        def call(text, *arguments, **options):
            text = re.sub(r"[\w-]+", lambda word: "m." * (word[0] in self.own) + word[0], text)
            return getattr(self.consultation, method)(text, *arguments, **options)

        return call


@examples(cases(), 15)
def test_a_modules_beliefs_equal_the_reference_after_every_change(case):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.kb").write_text(str(case.theory), "utf-8")
        Path(folder, "base.kb").write_text('include "m.kb" as m\n')
        rivals = (f"define {name} = 1\n" for name in sorted(Inside(educe.load(Path(folder, "base.kb"))).own))
        Path(folder, "base.kb").write_text('include "m.kb" as m\n' + "".join(rivals), "utf-8")
        consultation, slow = Inside(educe.load(Path(folder, "base.kb"))), Reference(case.theory)
    for change, given in replay(case, consultation):
        if change.reads:
            assert_agrees(consultation, slow.run(given), slow.attributes)
