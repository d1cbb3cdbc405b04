"""Frames: JSON objects with their length in front, and raw values between them."""

import json
from typing import Any

from ..errors import ServiceError
from ..progress import Listener, Progress

LENGTH_BYTES = 4
MOST_FRAME_BYTES = 2**20
ALIGNMENT = 64

Frame = dict[str, Any]

_decode = json.JSONDecoder().raw_decode


class LostError(Exception):
    """The worker went away, fell silent, or said what the protocol does not allow."""


class ErrorFrame(Exception):
    """The worker answered with an error. Unlike one that a caller's listener raises, it leaves nothing unread."""

    def __init__(self, problem: Frame) -> None:
        self.error = ServiceError(problem)


def framed(text: bytes) -> bytes:
    return len(text).to_bytes(LENGTH_BYTES, "little") + text


def aligned(offset: int) -> int:
    """Where the next array starts in a session's memory."""
    return -(-offset // ALIGNMENT) * ALIGNMENT


class FrameReader:
    """Reads frames and values from a source that a subclass gives."""

    def read(self, count: int) -> memoryview:
        """Exactly so many bytes, which are good until the next read."""
        raise NotImplementedError

    def read_frame(self) -> Frame:
        length = int.from_bytes(self.read(LENGTH_BYTES), "little")
        if length > MOST_FRAME_BYTES:
            raise LostError(f"expected a frame, got a length of {length}")
        try:
            frame, _ = _decode(str(self.read(length), "utf-8").lstrip())
        except ValueError as cause:
            raise LostError("expected JSON in a frame") from cause
        if not isinstance(frame, dict):
            raise LostError("expected an object in a frame")
        if "error" in frame:
            raise ErrorFrame(frame["error"])
        return frame

    def read_answer(self, listener: Listener) -> Frame:
        """Passes on the progress that comes before it."""
        while "result" not in (frame := self.read_frame()):
            if progress := frame.get("progress"):
                listener(Progress("running", progress["done"], progress["total"]))
        return frame
