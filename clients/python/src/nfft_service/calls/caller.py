"""Chooses the fastest way that works for a call, and sends it again when it is lost."""

import os
import time
import weakref
from typing import Any, Literal, get_args

from numpy.typing import NDArray

from ..arrays import Values, may_overlap
from ..errors import ServiceError, UnreachableError
from ..progress import Listener
from ..transport import PASSING_CODES, Transport
from . import tuning
from .frames import ErrorFrame, LostError
from .pool import SessionPool
from .relay import relay
from .request import Inputs, Outcome, Request
from .session import Session
from .tickets import Ticket, Tickets

Ways = Literal["auto", "streams", "relay", "off"]

_SEND_AGAIN_CODES = {"worker_lost", "ticket_expired"}
# What a gateway answers if it lets only the routes of jobs through.
_BLOCKED_STATUSES = {403, 404, 405, 415}


class _NeedsJob(Exception):
    pass


class Caller:
    def __init__(self, transport: Transport, ways: str) -> None:
        if ways not in get_args(Ways):
            raise ValueError(f"calls (or NFFT_CALLS): expected one of {', '.join(get_args(Ways))}, got {ways!r}")
        self._transport = transport
        self._ways = ways
        self._may_go_straight = ways in ("auto", "streams")
        self._tickets = Tickets(transport)
        # When to try again a server that has no calls, and each worker at an address where it did not greet.
        self._no_calls_until = 0.0
        self._unreachable_until: dict[tuple[str, tuple[str, int]], float] = {}
        # A forked child starts a pool of its own.
        self._pools: dict[int, SessionPool] = {}
        weakref.finalize(self, _close_soon, self._pools).atexit = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Caller, (self._transport, self._ways)

    def close(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

    def call(self, request: Request, inputs: Inputs, out: NDArray[Any] | None, listener: Listener) -> Outcome | None:
        """None means that it must run as a job. The first output is `out` if that could take it in place."""
        if self._ways == "off" or time.monotonic() < self._no_calls_until:
            return None
        values = request.values(inputs)
        # An answer that broke off halfway would have spoiled the input for the next try.
        if out is not None and any([may_overlap(out, each) for each in values]):
            out = None
        goes_straight = self._may_go_straight and self._transport.endpoint.is_plain_and_direct
        for _ in range(tuning.MOST_TRIES):
            try:
                outcome = self._call_straight(request, values, out, listener) if goes_straight else None
                return outcome or relay(self._transport, request, values, out, listener)
            except _NeedsJob:
                break
            except (ServiceError, UnreachableError) as error:
                code = error.code if isinstance(error, ServiceError) else None
                if code == "not_found" or (code is None and error.status in _BLOCKED_STATUSES):
                    self._no_calls_until = time.monotonic() + tuning.AVOID_SECONDS
                    break
                if code == "call_refused":
                    break
                if code not in _SEND_AGAIN_CODES:
                    raise
            except LostError:
                pass
            self._tickets.forget(request.route)
        self._tickets.forget(request.route)
        return None

    def _call_straight(
        self, request: Request, values: list[Values], out: NDArray[Any] | None, listener: Listener
    ) -> Outcome | None:
        """None if the worker cannot be reached."""
        ticket = self._ticket_for(request)
        pool = self._pools.get(os.getpid()) or self._pools.setdefault(os.getpid(), SessionPool())
        session = pool.take(ticket.worker) or self._open_session(request, ticket)
        if not session:
            return None
        try:
            outcome = session.call(request, values, out, ticket, listener)
        except ErrorFrame as frame:
            if frame.error.code in _SEND_AGAIN_CODES:
                session.close()
            else:
                pool.put(session)
            raise frame.error from None
        except LostError:
            session.close()
            # What ended this one has most likely ended the others.
            pool.discard(ticket.worker)
            raise
        except BaseException:
            session.close()
            raise
        if session.is_clogged:
            session.close()
        else:
            pool.put(session)
        return outcome

    def _ticket_for(self, request: Request) -> Ticket:
        try:
            return self._tickets.get(request.route)
        except ServiceError as error:
            if error.code in PASSING_CODES or error.code == "not_found":
                raise
            # A job's refusal names the caller's own argument, where this one names the ticket's.
            raise _NeedsJob from None

    def _open_session(self, request: Request, ticket: Ticket) -> Session | None:
        now = time.monotonic()
        self._unreachable_until = {each: until for each, until in self._unreachable_until.copy().items() if until > now}
        for address in ticket.addresses:
            if (place := (ticket.worker, address)) in self._unreachable_until:
                continue
            start = time.monotonic()
            try:
                return Session(address, ticket, may_share=self._ways == "auto")
            except ErrorFrame as frame:
                # A worker that cannot open a session may still run jobs.
                raise (frame.error if frame.error.code in _SEND_AGAIN_CODES else _NeedsJob) from None
            except LostError:
                # A firewall that drops packets then costs a loop no more than a hundredth of its time.
                self._unreachable_until[place] = start + max(tuning.AVOID_SECONDS, 100 * (time.monotonic() - start))
                # The worker may have died since the ticket was given.
                self._tickets.forget(request.route)
        return None


def _close_soon(pools: dict[int, SessionPool]) -> None:
    if pool := pools.get(os.getpid()):
        pool.close_soon()
