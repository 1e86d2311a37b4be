"""The local server: the classify endpoint, static files and shutdown."""

import json
import re
import signal
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.testclient import TestClient

from knn import read_table
from knn.datasets import load_fruit
from knn.server import MAX_BODY_BYTES, create_app, create_listener, create_row_predictor
from tests.support.processes import posix_only
from tools import ROOT

ENDPOINT = "/1/functions/classify"


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    site = tmp_path_factory.mktemp("checkout") / "site"
    (site / "assets").mkdir(parents=True)
    (site / "index.html").write_text("<p>the page</p>")
    (site / "assets" / "main.js").write_text("start()")
    (site.parent / "private.txt").write_text("private")
    return site


@pytest.fixture(scope="module")
def client(site_directory):
    return create_client(site_directory, create_row_predictor(load_fruit()))


def create_client(*args, **kwargs):
    return TestClient(create_app(*args, **kwargs), base_url="http://127.0.0.1:8000")


@pytest.mark.parametrize("values", [[303, 4], [303, "green"]])
def test_request_with_parse_headers_is_classified(client, values):
    headers = {"X-Parse-Application-Id": "XXX", "X-Parse-REST-API-Key": "YYY"}
    response = client.post(ENDPOINT, json={"input": values}, headers=headers)
    assert (response.status_code, response.text) == (200, '{"result":"banana"}')


def test_endpoint_returns_the_result_of_any_row_classifier(site_directory):
    response = create_client(site_directory, sum).post(ENDPOINT, json={"input": [1, 2, 3]})
    assert response.json() == {"result": 6}


def test_incomplete_request_is_answered_with_notes(site_directory, tmp_path):
    (path := tmp_path / "cars.csv").write_text("x,seats,class\n" + "0,2,a\n1,more,b\n9,4,c\n" * 3)
    client = create_client(
        site_directory, create_row_predictor(read_table(path, features=[1, 2]).data)
    )

    def send_request(*values):
        return client.post(ENDPOINT, json={"input": values}).json()

    assert send_request(0, 2) == {"result": "a"}
    assert send_request(8) == {
        "result": "c",
        "notes": ['The query lacks "seats", so rows are compared without it.'],
    }
    assert send_request(None, "more") == {
        "result": "b",
        "notes": ['Filled in the query from the training rows: "x" with 1.'],
    }


MALFORMED_BODIES = {
    "empty": b"",
    "truncated": b'{"input": [303',
    "not UTF-8": b'{"input": [303, "\xff"]}',
    "not an object": b"[303, 4]",
    "no input": b"{}",
    "not a list": b'{"input": "34"}',
    "too few": b'{"input": [303]}',
    "too many": b'{"input": [303, 4, 5]}',
    "unknown color": b'{"input": [303, "plaid"]}',
    "lone surrogate": rb'{"input": [303, "\ud800"]}',
    "boolean": b'{"input": [303, true]}',
    "null": b'{"input": [null, 4]}',
    "NaN": b'{"input": [NaN, 4]}',
    "infinite": b'{"input": [1e999, 4]}',
    "too large for a float": b'{"input": [1%b, 4]}' % (b"0" * 400),
    "too long for an int": b'{"input": [1%b, 4]}' % (b"0" * 9000),
    "nested": b'{"input": [[303], [4]]}',
    "deeply nested": b'{"input": %b%b}' % (b"[" * 200_000, b"]" * 200_000),
}


@pytest.mark.parametrize("body", MALFORMED_BODIES.values(), ids=MALFORMED_BODIES)
def test_malformed_body_gets_400_and_an_error_message(client, body):
    response = client.post(ENDPOINT, content=body)
    assert response.status_code == 400
    assert list(response.json()) == ["error"]
    assert response.json()["error"]


@given(st.lists(st.floats() | st.integers() | st.text(), min_size=2, max_size=2))
def test_arbitrary_values_never_cause_a_server_error(client, values):
    assert client.post(ENDPOINT, content=json.dumps({"input": values})).status_code in (200, 400)


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("excess", "status", "key"), [(0, 200, "result"), (1, 413, "error")])
def test_body_over_the_size_limit_gets_413(client, chunked, excess, status, key):
    body = b'{"input": [303, 4]}'.ljust(MAX_BODY_BYTES + excess)
    response = client.post(ENDPOINT, content=iter([body]) if chunked else body)
    assert ("content-length" not in response.request.headers) == chunked
    assert (response.status_code, list(response.json())) == (status, [key])


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:8000", 200), ("[::1]:8000", 200), ("site.test", 400), ("localhost.test", 400)],
)
def test_only_loopback_host_headers_are_accepted(client, host, status):
    assert client.get("/", headers={"Host": host}).status_code == status


def test_only_the_site_is_served(client):
    assert client.get("/").text == "<p>the page</p>"
    assert client.get("/assets/main.js").text == "start()"
    for path in ["/serve.py", "/.git/config", "/assets/", "/assets/%2e%2e/%2e%2e/private.txt"]:
        assert client.get(path).status_code == 404


@pytest.mark.parametrize("path", ["/", "/index.html"])
def test_failed_rebuild_gets_500_and_the_error_message(site_directory, path):
    def rebuild():
        raise RuntimeError("main.js:3: unexpected }")

    response = create_client(site_directory, sum, rebuild=rebuild).get(path)
    assert response.status_code == 500
    assert "main.js:3: unexpected }" in response.text


def test_accepted_connections_have_tcp_nodelay():
    with (
        create_listener(0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as connection,
    ):
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


COMMANDS = {"knn serve": ["-m", "knn", "serve"], "serve.py": ["serve.py"]}
TIMEOUT_SECONDS = 60


def reset_signals():
    """Undo the SIG_IGN that pytest inherits under nohup or as a background job."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def start_server(command_name):
    """Yield a server process and its port."""
    with subprocess.Popen(
        [sys.executable, *COMMANDS[command_name], "--port", "0", "--no-browser"],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=reset_signals,
    ) as process:
        try:
            yield process, int(re.search(r":(\d+)/", process.stdout.readline())[1])
        finally:
            process.kill()


def open_connection(port):
    return socket.create_connection(("127.0.0.1", port), TIMEOUT_SECONDS)


def wait_for_round_trip(port):
    """Complete a request, by which time the server has read what was sent before it."""
    with closing(HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_SECONDS)) as connection:
        connection.request("POST", ENDPOINT, '{"input": [303, 4]}')
        assert json.load(connection.getresponse()) == {"result": "banana"}


def send_partial_body(connection):
    headers = "Host: localhost\r\nContent-Length: 19\r\nExpect: 100-continue"
    connection.sendall(f"POST {ENDPOINT} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    assert connection.recv(1024).startswith(b"HTTP/1.1 100")  # The endpoint is reading the body.
    connection.sendall(b'{"input": ')


def request_large_response(connection, site):
    """Pipeline more responses than the socket buffers hold, and read only the start."""
    asset = max(site.glob("assets/*"), key=lambda path: path.stat().st_size)
    request = f"GET /assets/{asset.name} HTTP/1.1\r\nHost: localhost\r\n\r\n"
    connection.sendall(request.encode() * 20)
    assert connection.recv(1024).startswith(b"HTTP/1.1 200")


@posix_only
@pytest.mark.parametrize("command_name", COMMANDS)
@pytest.mark.parametrize(
    ("signal_name", "expected_status"), [("SIGINT", 0), ("SIGTERM", 143), ("SIGHUP", 129)]
)
def test_stalled_clients_do_not_block_shutdown(site, command_name, signal_name, expected_status):
    with (
        start_server(command_name) as (process, port),
        open_connection(port) as header_client,
        open_connection(port) as body_client,
        open_connection(port) as response_client,
    ):
        header_client.sendall(b"GET / HTTP/1.1\r\nHost: loc")
        send_partial_body(body_client)
        request_large_response(response_client, site)
        wait_for_round_trip(port)
        process.send_signal(signal.Signals[signal_name])
        _, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
        assert (process.returncode, stderr) == (expected_status, "")


@posix_only
def test_a_second_sigint_during_shutdown_logs_nothing(site):
    with (
        start_server("knn serve") as (process, port),
        open_connection(port) as idle_client,
        open_connection(port) as body_client,
    ):
        send_partial_body(body_client)
        process.send_signal(signal.SIGINT)
        assert idle_client.recv(1) == b""  # Shutdown starts by closing idle connections.
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=TIMEOUT_SECONDS)[1] == ""


@posix_only
def test_a_disconnect_in_the_body_logs_nothing(site):
    with start_server("knn serve") as (process, port):
        with open_connection(port) as connection:
            send_partial_body(connection)
        wait_for_round_trip(port)
        process.terminate()
        assert process.communicate(timeout=TIMEOUT_SECONDS)[1] == ""
