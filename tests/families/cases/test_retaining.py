"""`retain` adds one row in the file's own manner, or leaves the file as it was."""

import subprocess
import sys
from datetime import date

import pytest
import xlsxwriter

import educe

BASE = """
attribute fever: yes/no
attribute heat: number
attribute seen: date
attribute remark: text
attribute diagnosis: one of flu, common-cold
cases past from "{}" given fever, heat, seen, remark then diagnosis
"""
HEAD = "case,fever,heat,seen,remark,diagnosis"
FACTS = {"fever": False, "heat": 1.234, "seen": date(2024, 3, 4)}


def opened(folder, data, name="past.csv"):
    (folder / name).write_bytes(data)
    (folder / "past.kb").write_text(BASE.format(name))
    return educe.load(folder / "past.kb")


@pytest.mark.parametrize(
    ("encoding", "above", "added", "below"),
    [
        ("utf-8", f"{HEAD}\nc09,yes,1.5,2024-01-31,,flu\n", "c10,no,1.234,2024-03-04,,common-cold\n", ""),
        ("utf-8", HEAD, "\ncase-1,no,1.234,2024-03-04,,common-cold\n", ""),
        (
            "cp1252",
            "Fälle\r\n\r\nDiagnosis;Arzt;Fever;Heat;Seen;Remark\r\nCommon Cold;Ö;Y;2,5;31.01.2024;n/a\r\n",
            "Common Cold;;N;1,2340;04.03.2024;n/a\r\n",
            "\r\nSource: a made-up list\r\n",
        ),
        (
            "utf-16",
            "fever\t\theat\tseen\tremark\tdiagnosis\nTRUE\t\t1.25\t1/31/2024\té\tflu\nTRUE\t\t1.5\t1/30/2024\té\tflu\n",
            "FALSE\t\t1.2340\t3/4/2024\t\tcommon-cold\n",
            "",
        ),
        (
            "utf-8-sig",
            f'sep=,\n{HEAD}\n"7","1","2","2024-01-31","two\nlines","flu"\n',
            '"8","0","1.234","2024-03-04","","common-cold"\n',
            "# the end\n",
        ),
    ],
)
def test_the_row_is_written_as_the_others_are(encoding, above, added, below, tmp_path):
    name = opened(tmp_path, (above + below).encode(encoding)).consult(FACTS).retain("past", "common-cold")
    assert (tmp_path / "past.csv").read_bytes() == (above + added + below).encode(encoding)
    assert educe.load(tmp_path / "past.kb").consult(FACTS).value(f"similarity(past, {name})") == 1
    assert sorted(each.name for each in tmp_path.iterdir()) == ["past.csv", "past.kb"]


@pytest.mark.parametrize(
    ("facts", "outcome", "message"),
    [
        ({}, "flu", "no finding is known"),
        (FACTS, "flue", "Did you mean flu"),
        (FACTS, None, "none was given"),
        ({"remark": "Łódź"}, "flu", "save it as CSV UTF-8"),
        ({"remark": "=1+1"}, "flu", "as a formula"),
        ({"remark": "n/a"}, "flu", "reads back the same"),
    ],
)
def test_what_cannot_be_kept_whole_is_refused(facts, outcome, message, tmp_path):
    data = f"{HEAD}\nc1,yes,1,2024-01-31,café,flu\n".encode("cp1252")
    with pytest.raises(educe.Error, match=message):
        opened(tmp_path, data).consult(facts).retain("past", outcome)
    assert (tmp_path / "past.csv").read_bytes() == data


def test_a_workbook_is_read_but_never_rewritten(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "past.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HEAD.split(","))
        sheet.write_row(1, 0, ["c1", False, 1.234, "2024-03-04", "", "flu"])
    c = opened(tmp_path, (tmp_path / "past.xlsx").read_bytes(), "past.xlsx").consult(FACTS)
    assert c.value("similarity(past, c1)") == 1
    with pytest.raises(educe.Error, match="it is a workbook"):
        c.retain("past", "flu")


def test_a_file_that_has_since_been_spoilt_is_named(tmp_path):
    c = opened(tmp_path, HEAD.encode()).consult(FACTS)
    (tmp_path / "past.csv").write_text(f"{HEAD}\nc1,perhaps,,,,flu\n")
    with pytest.raises(educe.LoadError, match="cell B2"):
        c.retain("past", "flu")


def test_an_example_keeps_its_own_cases():
    with pytest.raises(educe.Error, match="Copy"):
        educe.load("bicycle").consult({"skips": True}).retain("repairs", "worn-chain")


def test_processes_that_retain_at_once_lose_nothing(tmp_path):
    opened(tmp_path, HEAD.encode())
    program = (
        "import educe, sys; kb = educe.load('past.kb'); print(flush=True); input()\n"
        "for n in range(8): kb.consult({'heat': int(sys.argv[1]) + n}).retain('past', 'flu')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": tmp_path}
    writers = [subprocess.Popen([sys.executable, "-c", program, str(8 * n)], **pipes) for n in range(3)]
    for each in writers:
        each.stdout.readline()
    for each in writers:
        each.stdin.write(b"\n")
        each.stdin.flush()
    assert [(each.communicate(), each.returncode)[1] for each in writers] == [0, 0, 0]
    rows = [line.split(",") for line in (tmp_path / "past.csv").read_text().splitlines()[1:]]
    assert sorted(int(row[2]) for row in rows) == list(range(24))
    assert len({row[0] for row in rows}) == 24


def test_one_consultation_retains_the_same_findings_once(tmp_path):
    kb = opened(tmp_path, f"{HEAD}\nc1,yes,1.5,2024-01-31,,flu\n".encode())
    assert (c := kb.consult(FACTS)).retain("past", "flu") == "c2"
    for outcome in "flu", "common-cold":
        with pytest.raises(educe.Error, match="retained already, as case c2"):
            c.retain("past", outcome)
    c.tell("fever")
    assert [each.retain("past", "flu") for each in (c, kb.consult(FACTS))] == ["c3", "c4"]
