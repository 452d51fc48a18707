"""What an agent gives back."""

from dataclasses import dataclass, field
from typing import Any

from spbench._model.observer import Observer
from spbench._model.record import Record


@dataclass
class Reply:
    value: Any = None
    error: BaseException | None = None
    records: list[Record] = field(default_factory=list)  # even with an error
    notices: list[str] = field(default_factory=list)


class Notes(Observer):
    def __init__(self) -> None:
        self.notices: list[str] = []

    def notice(self, message: str) -> None:
        self.notices.append(message)
