import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Stage = Literal["upload", "queued", "running", "download"]


@dataclass(frozen=True)
class Progress:
    """How far a stage is: in bytes, in a job's own steps, or in a batch's jobs. `total` is 0 while unknown."""

    stage: Stage
    done: float = 0
    total: float = 0


Listener = Callable[[Progress], None]


def ignore(_progress: Progress) -> None:
    pass


class ProgressLine:
    """One line on standard error that rewrites itself. Work that ends within a second prints nothing."""

    WIDTH = 40

    def __init__(self) -> None:
        self._next_draw = time.monotonic() + 1
        self._drawn = False

    def __call__(self, progress: Progress) -> None:
        if time.monotonic() < self._next_draw:
            return
        self._next_draw = time.monotonic() + 0.1
        self._drawn = True
        share = f" {progress.done / progress.total:.0%}" if progress.total else ""
        self._write(f"nfft: {progress.stage}{share}")

    def clear(self) -> None:
        if self._drawn:
            self._write("")

    def _write(self, text: str) -> None:
        print(text.ljust(self.WIDTH), end="\r", file=sys.stderr, flush=True)
