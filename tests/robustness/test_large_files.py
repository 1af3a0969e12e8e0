"""Files that are far too large, or are no files at all."""

import os
import sys
from datetime import date
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

import educe
from educe.batch.files import lines
from educe.batch.files.job import Job
from educe.files import decode, read_bytes
from educe.importers import convert


def give(name):
    c = educe.load("n.kb").consult()
    c.give_file(name)
    return c.value("n")


def job(name):
    return Job(educe.load("n.kb")._base, Path(name), date(2024, 1, 1))


@pytest.mark.parametrize("read", [give, job, convert, lambda name: educe.load("n.kb").resume(name)])
@pytest.mark.parametrize("make", [os.mkdir, lambda name: os.mkfifo(name), lambda name: os.symlink("/dev/zero", name)])
def test_what_is_no_file_is_refused(start, read, make):
    make("in.csv")
    with pytest.raises(educe.Error, match="cannot read in.csv|limit of 64 MB"):
        read("in.csv")


def test_a_pipe_with_a_writer_is_read(start):
    process = start("-c", "import time; time.sleep(0.2); print('n = 4', end='')")
    assert read_bytes(Path(f"/dev/fd/{process.stdout.fileno()}")) == b"n = 4"


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf"])
def test_an_empty_file_logs_nothing(data, caplog):
    assert (decode(data), caplog.text) == ("", "")


@pytest.mark.parametrize(
    ("variable", "low", "high"), [("EDUCE_MAX_FILE_MB", "1", "2"), ("EDUCE_MAX_CELLS", "99", "9999")]
)
def test_a_limit_names_the_variable_that_raises_it(start, monkeypatch, variable, low, high):
    Path("in.csv").write_text("n\n4\n" + (" " * 1000 + "\n") * 1500)
    for setting, message in ((low, f"limit of {low} .* raise {variable}"), ("lots", f"{variable} must be a whole")):
        monkeypatch.setenv(variable, setting)
        with pytest.raises(educe.Error, match=message):
            give("in.csv")
    monkeypatch.setenv(variable, high)
    assert give("in.csv") == 4


def test_the_cells_of_all_worksheets_count(start, monkeypatch):
    monkeypatch.setenv("EDUCE_MAX_CELLS", "1000")
    with xlsxwriter.Workbook("in.xlsx") as book:
        for _ in range(3):
            book.add_worksheet().write(20, 20, "n")
    with pytest.raises(educe.Error, match="limit of 1,000 cells"):
        job("in.xlsx")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to a cap on memory")
def test_a_small_workbook_cannot_fill_the_memory(start, monkeypatch):
    monkeypatch.setenv("EDUCE_MAX_CELLS", "100000")
    with xlsxwriter.Workbook("in.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["n", *["x" * 32_000] * 20_000])
    with pytest.raises(educe.Error, match="MB of memory .* raise EDUCE_MAX_CELLS"):
        job("in.xlsx")


def test_too_many_columns(start):
    Path("in.csv").write_text("n" + ",a" * 20_000 + "\n1\n")
    with pytest.raises(educe.Error, match="limit of 16,384 columns"):
        job("in.csv")


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl"])
def test_short_rows_under_a_wide_header_come_in_small_parts(start, monkeypatch, name):
    monkeypatch.setattr(lines, "PART_CELLS", 30)
    Path("in.csv").write_text("n,a,b\n" + "".join(f"{n}\n" if n % 10 else f'{n},"x\ny"\n' for n in range(100)))
    Path("in.jsonl").write_text("".join(f'{{"n": {n}, "{"ab"[n % 2]}": 1}}\n' for n in range(100)))
    parts = list(job(name).cases.parts())
    assert max(part.length for part in parts) == 10
    assert [int(cell) for part in parts for cell in part.columns[0]] == list(range(100))


def test_a_date_that_cannot_be_written(start):
    pl.DataFrame({"n": [1], "until": pl.Series([2**31 - 1]).cast(pl.Date)}).write_parquet("in.parquet")
    with pytest.raises(educe.Error, match="column until has a date outside"):
        job("in.parquet").run(Path("out.csv"), part_rows=10)


@pytest.mark.parametrize(
    ("text", "message"), [('{"n": 1, "n": 2}', "given twice"), ("null", "one object"), ("{", "not JSON")]
)
def test_bad_facts_in_json(start, text, message):
    Path("in.json").write_text(text)
    with pytest.raises(educe.Error, match=message):
        give("in.json")
