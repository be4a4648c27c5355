"""What `Plan.explain` and a profiled run give."""

from typing import Any


class Report(dict[str, list[dict[str, Any]]]):
    """It prints as the command's text, and holds the lists of its JSON.

    An explanation has "columns" and "passes", and a profile has "entries".
    """

    def __init__(self, text: str, lists: dict[str, list[dict[str, Any]]]) -> None:
        super().__init__(lists)
        self._text = text

    def __repr__(self) -> str:
        return self._text.rstrip("\n")
