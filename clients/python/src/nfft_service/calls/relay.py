"""A call through the API, which works wherever HTTP does."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from urllib3 import BaseHTTPResponse

from ..arrays import ArrayValues, Values, bytes_of
from ..bodies import Body
from ..progress import Listener
from ..transport import Transport, read_into
from .frames import ErrorFrame, FrameReader
from .record import CompletedCall
from .request import Outcome, Request, outputs_for

CALL_TYPE = "application/x-nfft-call"


class _Reply(FrameReader):
    def __init__(self, response: BaseHTTPResponse) -> None:
        self._response = response

    def read(self, count: int) -> memoryview:
        read_into(self._response, target := memoryview(bytearray(count)))
        return target


def relay(
    transport: Transport, request: Request, values: list[Values], out: NDArray[Any] | None, listener: Listener
) -> Outcome:
    def receive(response: BaseHTTPResponse) -> Outcome:
        try:
            answer = _Reply(response).read_answer(listener)
        except ErrorFrame as frame:
            raise frame.error from None
        outputs = outputs_for(answer["arrays"], out)
        for output in outputs.values():
            read_into(response, bytes_of(output), listener)
        return CompletedCall(request.spec_json, answer["result"], "relay"), outputs

    body = Body(CALL_TYPE, [request.frame(), *(ArrayValues(np.asarray(each)) for each in values)])
    return transport.exchange("/v1/calls", body, receive, listener)
