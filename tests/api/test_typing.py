import subprocess
import sys
from pathlib import Path

import pytest

import educe

PROGRAM = """
import educe

def rate(amount: float) -> float:
    return amount / 2

kb: educe.KnowledgeBase = educe.load("shop.kb", functions={"rate": rate})
c: educe.Consultation = kb.consult({"lit": (True, 0.5)})
question: educe.Question | None = c.question()
matches: list[educe.Match] = c.agenda()
found: list[educe.Conclusion] = c.conclusions()
proof: educe.Proof = c.how()
changes: educe.Changes = c.what_if("lit")
results: list[educe.Result] = kb.test()
total: float = c.cf("lit") + c.run() + found[0].cf + proof.cf

# Under --strict an unused ignore is an error, so these show that the types are no mere Any.
wrong: str = c.cf("lit")  # type: ignore[assignment]
educe.laod("shop.kb")  # type: ignore[attr-defined]
"""


def test_every_exported_name_exists():
    assert [getattr(educe, name).__name__ for name in educe.__all__] == educe.__all__
    assert Path(educe.__file__).with_name("py.typed").exists()


def test_a_program_passes_mypy_strict(tmp_path, monkeypatch):
    pytest.importorskip("mypy")
    (tmp_path / "program.py").write_text(PROGRAM)
    monkeypatch.setenv("MYPYPATH", str(Path(educe.__file__).parents[1]))
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "--no-site-packages", "program.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
