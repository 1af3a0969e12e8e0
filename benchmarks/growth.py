"""Each shape through each interface, at its usual size and at ten times that. All must give one result.

SHAPES=table,records in the environment runs only those.
"""

import json
import math
import os
import random
import re
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

from harness import show
from shapes import SHAPES

import educe

EDUCE = [sys.executable, "-m", "educe"]
ROWS = 10
COLUMNS = ["API", "One change", "`how`", "`educe run`", "REPL", "Batch, a row", "Web"]


def timed(work, rounds=3):
    """The least time, and the result. What is slow is run once."""
    best = math.inf
    for _ in range(rounds):
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
        if best > 2:
            break
    return best, result


def consulted(kb, facts):
    consultation = kb.consult(facts)
    consultation.run()
    consultation.update()
    return consultation


def changed(consultation, attribute, of, *values):
    for value in values * 2:
        consultation.tell(attribute, value, of=of)
        consultation.run()
        consultation.value("result")


def process(*arguments, typed=None):
    return subprocess.run([*EDUCE, *arguments], input=typed, capture_output=True, text=True, check=True).stdout


def served(path, facts):
    """The time for one request to a running server, or None if the request is past its limits."""
    body = json.dumps({"consultation": facts, "show": ["result"]}).encode()
    with subprocess.Popen([*EDUCE, "serve", path, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+/", server.stdout.readline())[0] + "api/results"
            return timed(lambda: json.load(urlopen(address, body))["shown"]["result"], rounds=4)
        except (HTTPError, OSError):
            return None, None
        finally:
            server.terminate()


def measured(shape, folder):
    facts, path, given = shape.facts | {"dial": 1}, folder / "shape.kb", folder / "facts.json"
    path.write_text(shape.text)
    for name, text in shape.files:
        (folder / name).write_text(text)
    given.write_text(json.dumps(facts))
    kb = educe.load(path)
    api, wanted = timed(lambda: consulted(kb, facts).value("result"))
    consultation = consulted(kb, facts)
    saved = consultation.to_dict()
    consultation.save(folder / "saved.json")
    how = timed(lambda: str(consultation.how(shape.proof)), rounds=2)[0]
    changed(consultation, *shape.change)
    change = timed(lambda: changed(consultation, *shape.change))[0] / 4
    run = timed(
        lambda: json.loads(process("run", path, "--facts", given, "--show", "result", "--json"))["shown"]["result"]
    )
    typed = f"resume {folder / 'saved.json'}\nshow result\n"
    repl = timed(lambda: float(re.findall(r"result = ([-+.\de]+)", process(path, typed=typed))[-1]))
    web = served(path, saved)
    batch = (None, None)
    if all(type(value) in (bool, int) for value in facts.values()):
        columns = {name: [value] * ROWS for name, value in facts.items()}
        with warnings.catch_warnings(action="ignore"):  # of the inputs that have no column
            elapsed, results = timed(lambda: kb.batch(columns, ["result"]))
        batch = elapsed / ROWS, results["result"][-1]
    for elapsed, found in run, repl, batch, web:
        if elapsed is not None and not math.isclose(found, wanted, rel_tol=1e-3):
            raise SystemExit(f"{path}: the interfaces disagree, with {found} for {wanted}")
    return [api, change, how, run[0], repl[0], batch[0], web[0]]


def growth(seed):
    lines = [f"| Shape | {' | '.join(COLUMNS)} |", "| --- " * (len(COLUMNS) + 1) + "|"]
    shapes = {make.__name__: make for make in SHAPES}
    chosen = os.environ.get("SHAPES", "").replace(",", " ").split() or shapes
    if unknown := [name for name in chosen if name not in shapes]:
        raise SystemExit(f"there is no shape {', '.join(unknown)}; choose from {', '.join(shapes)}")
    for make in map(shapes.get, chosen):
        with tempfile.TemporaryDirectory() as folder:
            usual, large = (measured(make(random.Random(seed), scale), Path(folder)) for scale in (1, 10))
        cells = (" / ".join(show(each) if each else "-" for each in pair) for pair in zip(usual, large, strict=True))
        lines.append(f"| {make.__doc__} | {' | '.join(cells)} |")
    yield "\n".join(lines)
