"""Calls that are refused, lost or interrupted."""

import dataclasses
import os
import signal
import socket
import threading
import time

import numpy as np
import pytest
from conftest import KEY, assert_close, noise, running_service, slow_job, wait_until
from nfft_service import Client, ServiceError
from nfft_service.calls import tuning
from nfft_service.calls.connection import Connection
from nfft_service.calls.frames import LostError, framed
from nfft_service.calls.memory import SharedMemory
from nfft_service.calls.session import Session
from nfft_service.calls.tickets import Tickets


@pytest.fixture(scope="module")
def frail_url(tmp_path_factory):
    """A service whose worker may be killed, with little memory and patience for calls."""
    settings = {"NFFT_CALL_MEMORY_BYTES": str(2**22), "NFFT_CALL_IDLE_SECONDS": "1", "NFFT_TICKET_SECONDS": "2"}
    with running_service(tmp_path_factory.mktemp("frail"), **settings) as url:
        yield url


@pytest.fixture
def sessions(monkeypatch):
    """The sessions that have been opened."""
    opened, open_session = [], Session.__init__

    def recording(session, *arguments, **options):
        open_session(session, *arguments, **options)
        opened.append(session)

    monkeypatch.setattr(Session, "__init__", recording)
    return opened


def way_of(plan, count=1):
    """Runs a transform of one node at 0 and one mode, which gives back its input, and checks it."""
    values = np.arange(1.0, count + 1).reshape(count, 1) + 0j
    result = plan.forward(values)
    assert_close(result, values, 1e-5)
    return result.via


def worker_pid(client):
    wait_until(lambda: way_of(Client(client.url, KEY).plan([0.0], 1)) == "shared")
    return max(client.workers(), key=lambda worker: worker["startedAt"])["pid"]


@pytest.mark.parametrize("calls", ["auto", "relay"])
def test_a_refused_call_runs_as_a_job(frail_url, calls):
    with Client(frail_url, KEY, calls=calls) as client, client.plan(np.zeros(300_000), 1) as large:
        samples = large.forward([1.0])
        assert (samples.via, large.adjoint(samples).via) == ("job", "job")
        assert_close(samples, np.ones(300_000), 1e-5)
        assert way_of(client.plan([0.0], 1)) != "job" and not list(client.jobs())


@pytest.mark.parametrize("calls", ["auto", "relay"])
def test_a_server_without_calls_is_asked_only_now_and_then(proxy, monkeypatch, calls):
    monkeypatch.setattr(tuning, "AVOID_SECONDS", 3600)
    with Client(proxy.url, KEY, calls=calls) as client, client.plan([0.0], 1) as plan:
        assert plan.nodes
        proxy.faults += [404]
        assert [way_of(plan), way_of(plan)] == ["job", "job"]
        assert sum(path.startswith("/v1/calls") for path in proxy.paths) == 1
        monotonic = time.monotonic
        monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 3600)
        assert way_of(plan) != "job"


@pytest.mark.parametrize("greeting", [b"", b"SSH-2.0-OpenSSH\r\n", framed(b'{"protocol":1,"worker":"another"}')])
def test_a_port_that_is_not_the_workers_is_tried_once_and_gets_no_ticket(client, monkeypatch, greeting):
    heard, get = [], Tickets.get

    def greet():
        with stranger.accept()[0] as connection:
            connection.sendall(greeting)
            heard.append(connection.recv(1000))

    with socket.create_server(("127.0.0.1", 0)) as stranger, client.plan([0.0], 1) as plan:
        elsewhere = {"addresses": [stranger.getsockname()]}
        monkeypatch.setattr(Tickets, "get", lambda *arguments: dataclasses.replace(get(*arguments), **elsewhere))
        monkeypatch.setattr(tuning, "CONNECT_SECONDS", 0.3)
        (thread := threading.Thread(target=greet)).start()
        assert [way_of(plan) for _ in range(3)] == ["relay"] * 3
        thread.join()
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()
    assert heard == [b""]


def test_memory_that_is_not_the_workers_is_left_alone(client, monkeypatch, tmp_path):
    """On another machine, the worker's path may lead to any file."""
    (path := tmp_path / "mine").write_bytes(bytes(2**21))
    open_memory = SharedMemory.__init__
    with path.open("r+b") as file:
        elsewhere = {"path": f"/proc/{os.getpid()}/fd/{file.fileno()}"}
        monkeypatch.setattr(SharedMemory, "__init__", lambda self, memory: open_memory(self, memory | elsewhere))
        assert way_of(client.plan([0.0], 1), 20_000) == "streams"
    assert not any(path.read_bytes())


def test_tickets_are_renewed_on_the_same_session(frail_url, sessions, monkeypatch):
    tickets, call = set(), Session.call
    monkeypatch.setattr(Session, "call", lambda *arguments: tickets.add(arguments[4].text) or call(*arguments))
    with Client(frail_url, KEY) as client, client.plan([0.0], 1) as plan:
        wait_until(lambda: way_of(plan) == "shared" and len(tickets) == 4)
    assert len(sessions) == 1


def test_a_session_that_the_worker_has_closed_is_replaced(frail_url, sessions):
    with Client(frail_url, KEY) as client, client.plan([0.0], 1) as plan:
        way_of(plan)
        wait_until(lambda: sessions[0]._control._socket.recv(1, socket.MSG_PEEK) == b"")
        assert way_of(plan) == "shared" and len(sessions) == 2


@pytest.mark.parametrize("losses", [1, 100])
def test_an_answer_that_breaks_off_spoils_no_input(url, monkeypatch, losses):
    read_into, lost = Connection.read_into, []

    def breaking(connection, target):
        read_into(connection, target)
        if len(lost) < losses:
            lost.append(connection)
            raise LostError("cut")

    monkeypatch.setattr(Connection, "read_into", breaking)
    with Client(url, KEY, calls="streams") as client, client.plan(np.zeros(4), 4) as plan:
        values = np.ones(4, complex)
        assert plan.forward(values, out=values).via == ("inline" if losses == 1 else "job")
    assert_close(values, np.full(4, 4), 1e-5)
    assert len(lost) == min(losses, tuning.MOST_TRIES)


def test_a_relayed_answer_that_breaks_off_is_fetched_again(proxy, random):
    with Client(proxy.url, KEY, calls="relay") as client, client.plan(np.zeros(10**5), 10**5) as plan:
        values = noise(random, 10**5)
        expected = plan.forward(values)
        proxy.faults += ["cut", 502]
        assert plan.forward(values, out=values).via == "relay" and not proxy.faults
    assert_close(values, expected, 1e-12)


@pytest.mark.parametrize(
    ("calls", "interruption"), [("auto", KeyboardInterrupt), ("auto", TimeoutError), ("relay", KeyboardInterrupt)]
)
def test_an_interruption_cancels_the_call(url, random, calls, interruption):
    def interrupt(*_):
        raise interruption

    def when_running(progress):
        if progress.stage == "running" and progress.total:
            signal.setitimer(signal.ITIMER_REAL, 0.01)

    previous = signal.signal(signal.SIGALRM, interrupt)
    with Client(url, KEY, calls=calls, progress=when_running) as client, pytest.raises(interruption):
        client.run("adjoint", keep=False, **slow_job(random))
    signal.signal(signal.SIGALRM, previous)
    # It would hold the device for minutes.
    Client(url, KEY).submit("adjoint", nodes=[0.0], samples=[1], modes=1).wait(timeout=30)


def test_an_error_of_the_listener_leaves_no_answer_for_the_next_call(url):
    errors = [ServiceError({"code": "invalid_spec", "detail": "of another request"})]

    def fail_once(_):
        if errors and plan._nodes._stored:
            raise errors.pop()

    with Client(url, KEY, progress=fail_once) as client, client.plan([0.0], 1) as plan:
        with pytest.raises(ServiceError, match="another request"):
            plan.forward([[5j]])
        assert way_of(plan) == "shared"


def test_a_call_whose_worker_falls_silent_is_sent_again(frail_url, sessions, monkeypatch):
    monkeypatch.setattr(tuning, "SILENCE_SECONDS", 0.7)
    with Client(frail_url, KEY) as client, client.plan([0.0], 1) as plan:
        pid = worker_pid(client)
        way_of(plan)
        silent = sessions[-1]
        os.kill(pid, signal.SIGSTOP)
        monkeypatch.setattr(silent, "close", lambda: (Session.close(silent), os.kill(pid, signal.SIGCONT)))
        assert way_of(plan) == "shared" and sessions[-1] is not silent


@pytest.mark.parametrize("calls", ["auto", "relay"])
def test_a_call_whose_worker_is_killed_still_gives_its_result(frail_url, calls):
    victims = []

    def kill(progress):
        if progress.stage == "upload" and progress.done == progress.total and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    with Client(frail_url, KEY, calls=calls, progress=kill) as client, client.plan([0.0], 1) as plan:
        pid = worker_pid(client)
        way_of(plan, 100)
        # Stopped first, so that it cannot answer before it dies.
        os.kill(pid, signal.SIGSTOP)
        victims.append(pid)
        way_of(plan, 100)
        assert not victims
        wait_until(lambda: way_of(plan) != "job")
