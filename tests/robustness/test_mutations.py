"""A damaged file of any kind is read or refused with an educe.Error. Set EDUCE_MUTANTS for a longer run."""

import gzip
import io
import os
import random
import re
import zipfile
from datetime import date
from pathlib import Path

import polars as pl
import pytest

import educe
from controllers import FCL, FIS
from educe.batch.files.job import Job
from educe.errors import printable
from educe.importers import convert
from network_files import BIF, NET, XDSL_MORE, XMLBIF

MUTANTS = int(os.environ.get("EDUCE_MUTANTS", 40))
TESTS = Path(__file__).parents[1]
RULES = """
attribute boiler-lit: yes/no
attribute pressure: number 0..4 "bar"
attribute serviced: date
attribute signs: any of drip, hiss
attribute fault: one of no-flame, leak
goal fault
rule flame: if not boiler-lit and serviced < 2024-01-01 then fault is no-flame cf 0.9
rule leak: if pressure < 1 or signs is drip then fault is leak cf 0.5
"""
FACTS = b'boiler-lit,pressure,pressure cf,serviced,signs\nno,1.5,0.5,2023-02-01,"drip, hiss"\n'
CASES = FACTS + b"yes,0.5,,25/12/2023,none\n,,,,\nTotal,2,,,\n"
JSON = b'{"boiler-lit": false, "pressure": [1.5, 0.5], "serviced": "2023-02-01", "signs": ["drip"]}\n'
ODD = [
    *(bytes([mark]) for mark in b"\"'\\{}()[]<>,;:|=#%-\0\r\n\t\x81"),
    *b"0 -1 1e999 1e-320 1e300 nan inf 99999999999999999999 null true any not yes {x} =A1 &amp; \x1b[2J".split(),
    *(text.encode() for text in ("é", "²", "٣", "\u2028", "\u202e", "İ", "\\ud800", "9" * 5000)),
]


def mutant(data, chance):
    pieces = re.findall(rb"(?s)[\w.]+|.", data)
    for _ in range(chance.choice((1, 1, 1, 2, 5))):
        at, other = chance.randrange(len(pieces)), chance.choice(pieces)
        odd, run = chance.choice(ODD), b"".join(pieces[at : at + chance.randrange(30)])
        flipped = bytes([chance.randrange(256)]) + pieces[at][1:]
        pieces[at] = chance.choice((b"", odd, odd, pieces[at] + odd, other, flipped, run + pieces[at]))
    data = b"".join(pieces)
    return data[: chance.randrange(len(data) + 1)] if chance.random() < 0.05 else data


def overwritten(data, chance):
    """For a binary format, whose offsets must stay right for a reader to get far."""
    data = bytearray(data)
    for _ in range(chance.choice((1, 2, 8))):
        data[chance.choice([at for at, byte in enumerate(data) if 0 < byte < 255])] = chance.randrange(256)
    return bytes(data)


def repacked(data, chance):
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(packed, "w") as new:
        chosen = chance.choice([name for name in old.namelist() if re.search("sheet|book|Strings|styles", name)])
        for name in old.namelist():
            new.writestr(name, mutant(old.read(name), chance) if name == chosen else old.read(name))
    return packed.getvalue()


def table(writer):
    data = io.BytesIO()
    getattr(pl.read_csv(FACTS, try_parse_dates=True), writer)(data)
    return data.getvalue()


def imports(kb, path, chance):
    text = convert(path)
    assert printable(text) == text
    try:
        educe.loads(text)
    except educe.Error as error:
        pytest.fail(f"what was imported does not load: {error}")


def gives(kb, path, chance):
    c = kb.consult()
    c.give_file(path)
    c.conclusions()


def runs(kb, path, chance):
    output = path.with_name("out" + chance.choice((".csv", ".jsonl", ".parquet", ".xlsx")))
    Job(kb._base, path, date(2024, 1, 1)).run(output, part_rows=2)


def survives(path, data, read, damage, count):
    kb = educe.loads(RULES)
    for seed in range(count):
        chance = random.Random(seed)
        path.write_bytes(damage(data, chance) if seed else data)
        try:
            read(kb, path, chance)
        except educe.Error as error:
            assert seed, error
            assert str(error) and printable(str(error)) == str(error)


@pytest.mark.parametrize(
    ("name", "data", "read"),
    [
        ("a.bif", BIF.encode(), imports),
        ("a.net", NET.encode(), imports),
        ("a.xml", XMLBIF.encode(), imports),
        ("a.xdsl", XDSL_MORE.encode(), imports),
        ("a.bif.gz", gzip.compress(BIF.encode(), mtime=0), imports),
        ("a.fcl", FCL.encode(), imports),
        ("a.fis", FIS.encode(), imports),
        ("facts.csv", FACTS, gives),
        ("facts.json", JSON, gives),
        ("facts.txt", b"not boiler-lit\npressure = 1.5 cf 0.5, signs = [drip]\n", gives),
        ("cases.csv", CASES, runs),
        ("cases.jsonl", JSON.replace(b"[1.5, 0.5]", b"1.5") * 3, runs),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_text(tmp_path, name, data, read):
    survives(tmp_path / name, data, read, mutant, MUTANTS)


def test_parquet(tmp_path):
    survives(tmp_path / "cases.parquet", table("write_parquet"), runs, overwritten, MUTANTS)


def test_xlsx(tmp_path):
    survives(tmp_path / "cases.xlsx", table("write_excel"), runs, repacked, MUTANTS // 8)


def test_xls(tmp_path):
    survives(tmp_path / "cases.xls", (TESTS / "reading/boilers.xls").read_bytes(), runs, overwritten, MUTANTS // 8)
