"""Regular expressions that are compiled at their first use, for the modules that every run imports."""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, getattr(re.compile(self.pattern, self._flags), name))


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """It has a pattern's methods, but the functions of `re` do not take it."""
    return cast("re.Pattern[str]", _Lazy(pattern, flags))
