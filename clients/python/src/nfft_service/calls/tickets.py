"""The API's tickets, each of which names a worker and lets this key call it for a while."""

import time
from dataclasses import dataclass

from ..bodies import json_body
from ..transport import Transport
from . import tuning

# A back end, and the id of stored nodes.
Route = tuple[str, str | None]


@dataclass(frozen=True)
class Ticket:
    worker: str
    addresses: list[tuple[str, int]]
    text: str
    renew_at: float


class Tickets:
    """Threads may share it. At worst, two of them ask for the same ticket."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._held: dict[Route, Ticket] = {}

    def get(self, route: Route) -> Ticket:
        """One that has at least half of its time left."""
        ticket, now = self._held.get(route), time.monotonic()
        if ticket and now < ticket.renew_at:
            return ticket
        backend, nodes = route
        wish = ({} if backend == "auto" else {"backend": backend}) | ({"nodes": nodes} if nodes else {})
        fields = self._transport.call("POST", "/v1/calls/tickets", json_body(wish))
        addresses = [(host, fields["port"]) for host in fields["hosts"]]
        ticket = Ticket(fields["worker"], addresses, fields["ticket"], now + fields["seconds"] / 2)
        self.forget(route)
        self._held[route] = ticket
        for oldest in list(self._held)[: -tuning.MOST_TICKETS]:
            self.forget(oldest)
        return ticket

    def forget(self, route: Route) -> None:
        self._held.pop(route, None)
