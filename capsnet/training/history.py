"""What a run records as it goes: its curves, and a row of reconstructions."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from capsnet.checkpoint import SHIPPED_DIR
from capsnet.files import write_atomically

Line = dict[str, Any]


@dataclass(frozen=True)
class Log:
    """A file of JSON lines, each with a `step`."""

    path: Path

    def read(self) -> list[Line]:
        """The lines so far. One that a crash cut short, or that is still being written, ends them."""
        lines = []
        for text in self.path.read_bytes().splitlines() if self.path.is_file() else []:
            try:
                lines.append(json.loads(text))
            except ValueError:
                break
        return lines

    def append(self, line: Line) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")

    def trim(self, last_step: int) -> None:
        kept = "".join(json.dumps(line) + "\n" for line in self.read() if line["step"] <= last_step)
        write_atomically(self.path, kept.encode())


@dataclass(frozen=True)
class History:
    folder: Path

    @staticmethod
    def shipped(name: str) -> "History":
        return History(SHIPPED_DIR / "history" / name)

    @property
    def metrics(self) -> Log:
        return Log(self.folder / "metrics.jsonl")

    @property
    def reconstructions(self) -> Log:
        return Log(self.folder / "reconstructions.jsonl")
