"""The functions of dates and texts that random theories use. None is failed arithmetic."""

from dateutil.relativedelta import relativedelta


def called(function, *operands):
    match function, operands:
        case "+days" | "+weeks" | "+months" | "+years", (start, count):
            unit, count = {"+weeks": ("days", 7 * count), "+years": ("months", 12 * count)}.get(
                function, (function[1:], count)
            )
            return None if count % 1 else start + relativedelta(**{unit: int(count)})
        case "months", (start, end):
            return 12 * (gap := relativedelta(end, start)).years + gap.months
        case "weekday", (day,):
            return day.weekday() + 1
        case "substring", (quoted, start):
            return None if start % 1 or start < 1 else quoted.strip('"')[int(start) - 1 :]
        case "length", (text,):
            return len(text)
    raise NotImplementedError(function)
