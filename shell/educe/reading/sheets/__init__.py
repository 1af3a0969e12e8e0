"""CSV files and workbooks as people save them, read as a header and its rows."""

from educe.sheets.dates import parse_date
from educe.sheets.grid import Cell
from educe.sheets.layout import read_sheet
from educe.sheets.sheet import Sheet

__all__ = ["Cell", "Sheet", "parse_date", "read_sheet"]
