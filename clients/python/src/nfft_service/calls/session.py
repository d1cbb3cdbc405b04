"""A session with a worker, which runs one call at a time."""

import json
import os
import threading
import weakref
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Values, bytes_of
from ..progress import Listener, Progress, Stage, ignore
from ..results import Via
from . import tuning
from .connection import Connection
from .frames import ErrorFrame, Frame, LostError
from .record import CompletedCall
from .request import Outcome, Request, outputs_for
from .shared_inputs import COUNTER_BYTES, SharedInputs
from .shared_outputs import SharedOutputs, arrays_in
from .threads import Threads, share_of
from .tickets import Ticket

# Room for an answer's frame and the values that follow it.
_READ_AHEAD_BYTES = tuning.INLINE_BYTES + 2**14
# How much a stream moves between two reports of progress.
_PROGRESS_BYTES = 2**22


class Session:
    """After any exception but an `ErrorFrame`, it is good only to be closed."""

    def __init__(self, address: tuple[str, int], ticket: Ticket, *, may_share: bool) -> None:
        self.worker = ticket.worker
        self._address = address
        self._renew_at = ticket.renew_at
        self._threads = Threads()
        self._streams: list[Connection] = []
        self._shares = may_share
        self._input: SharedInputs | None = None
        self._outputs = SharedOutputs()
        self._control = Connection(address, ticket.worker, _READ_AHEAD_BYTES)
        _open_sessions.add(self)
        try:
            welcome = self._control.ask({"ticket": ticket.text})
            self._secret = welcome["session"]
            self._take_input_memory(welcome["inputMemory"])
        except BaseException:
            self.close()
            raise

    @property
    def is_clogged(self) -> bool:
        return self._outputs.is_clogged

    def _take_input_memory(self, memory: Frame) -> None:
        self._room, self._input = memory["bytes"], None
        if self._shares:
            with suppress(OSError):
                self._input = SharedInputs(memory, self._threads)
            self._shares = self._input is not None

    def call(
        self, request: Request, values: list[Values], out: NDArray[Any] | None, ticket: Ticket, listener: Listener
    ) -> Outcome:
        room = request.input_bytes + COUNTER_BYTES
        if room > self._room:
            self._take_input_memory(self._control.ask({"reserve": room})["inputMemory"])
        members = self._outputs.begin_call(has_out=out is not None) if self._input else b""
        if ticket.renew_at > self._renew_at:
            members += b',"ticket":' + json.dumps(ticket.text).encode()
            self._renew_at = ticket.renew_at
        via = self._send(request, values, members, listener)
        if listener is not ignore:
            listener(Progress("upload", request.input_bytes, request.input_bytes))
        # This request's last answer tells what the next will be.
        will_stay = self._input is not None and self._outputs.may_stay(request.output_bytes)
        target = out
        if out is None and not will_stay and request.output_bytes >= tuning.TOUCH_BYTES:
            target = next(iter(outputs_for(request.output_layouts, None).values()))
            self._threads.touch(target)
        answer = self._control.read_answer(listener)
        if answer.get("via") == "shared":
            outputs = self._receive_shared(answer, target, has_out=out is not None)
        else:
            outputs = self._receive(answer, target, listener)
        request.output_layouts = answer["arrays"]
        request.output_bytes = sum([output.nbytes for output in outputs.values()])
        if listener is not ignore:
            listener(Progress("download", request.output_bytes, request.output_bytes))
        if via == "inline":
            via = answer.get("via", via)
        return CompletedCall(request.spec_json, answer["result"], via), outputs

    def _send(self, request: Request, values: list[Values], members: bytes, listener: Listener) -> Via:
        if self._input:
            members += b',"via":"shared","accept":"shared"'
            self._input.send(request, values, lambda more: self._control.send(request.frame(members + more)))
            return "shared"

        pieces = [bytes_of(self._contiguous(array)) for array in values]
        streams = _streams_for(request.input_bytes)
        while len(self._streams) < max(streams, _streams_for(request.output_bytes)):
            self._join_stream()
        if self._streams:
            members += b',"accept":"streams"'
        if not streams:
            self._control.send(request.frame(members), *pieces)
            return "inline"
        self._control.send(request.frame(b',"via":"streams","streams":%d%b' % (streams, members)))
        self._on_streams("upload", pieces, streams, listener)
        return "streams"

    def _receive_shared(self, answer: Frame, target: NDArray[Any] | None, *, has_out: bool) -> dict[str, NDArray[Any]]:
        memory = self._outputs.open(answer)
        if target is None and self._outputs.may_stay(memory.size):
            return arrays_in(memory.lend(), answer["arrays"])
        outputs = outputs_for(answer["arrays"], target, any_strides=True)
        for name, source in arrays_in(memory.buffer(), answer["arrays"]).items():
            self._threads.copy(outputs[name], source)
        if not has_out:
            self._outputs.note_copy(next(iter(outputs.values())))
        return outputs

    def _receive(self, answer: Frame, target: NDArray[Any] | None, listener: Listener) -> dict[str, NDArray[Any]]:
        outputs = outputs_for(answer["arrays"], target)
        if answer.get("via") == "streams":
            self._on_streams("download", [bytes_of(each) for each in outputs.values()], answer["streams"], listener)
        else:
            for output in outputs.values():
                self._control.read_into(bytes_of(output))
        return outputs

    def _join_stream(self) -> None:
        self._streams.append(Connection(self._address, self.worker))
        try:
            self._streams[-1].ask({"join": self._secret, "stream": len(self._streams) - 1})
        except ErrorFrame as frame:
            raise LostError("the worker no longer has the session") from frame.error

    def _contiguous(self, array: Values) -> NDArray[Any]:
        if isinstance(array, np.ndarray) and array.flags.c_contiguous:
            return array
        copy = np.empty(array.shape, array.dtype)
        self._threads.copy(copy, array)
        return copy

    def _on_streams(self, stage: Stage, pieces: list[memoryview], count: int, listener: Listener) -> None:
        move = Connection.send if stage == "upload" else Connection.read_into
        caller, total, moved = threading.get_ident(), sum(map(len, pieces)), [0] * count
        step = total if listener is ignore else _PROGRESS_BYTES

        def move_share(stream: int) -> None:
            for piece in pieces:
                share = piece[share_of(len(piece), stream, count)]
                for start in range(0, len(share), step):
                    move(self._streams[stream], part := share[start : start + step])
                    moved[stream] += len(part)
                    if threading.get_ident() == caller:
                        listener(Progress(stage, sum(moved), total))

        self._threads.run(move_share, count, count)

    def close(self) -> None:
        """Cancels the call that is under way, if any."""
        for connection in (self._control, *self._streams):
            connection.hang_up()
        self._threads.close()
        self._let_go()

    def _let_go(self) -> None:
        for connection in (self._control, *self._streams):
            connection.close()
        self._input = None
        self._outputs.close()
        _open_sessions.discard(self)


def _streams_for(count: int) -> int:
    return 0 if count <= tuning.INLINE_BYTES else max(1, min(count // tuning.BYTES_PER_STREAM, tuning.MOST_STREAMS))


_open_sessions: weakref.WeakSet[Session] = weakref.WeakSet()


def _leave_to_parent() -> None:
    """A forked child closes its copies of sockets and mappings, which the parent's sessions do not notice."""
    for session in list(_open_sessions):
        session._let_go()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
