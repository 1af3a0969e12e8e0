"""CSV files and workbooks as people save them, read as a header and its rows."""

from educe.reading.sheets.grid import Cell
from educe.reading.sheets.layout import read_sheet
from educe.reading.sheets.sheet import Sheet

__all__ = ["Cell", "Sheet", "read_sheet"]
