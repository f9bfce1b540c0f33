"""Fixtures that isolate each test, run the `daug` command in-process, and serve downloads on the loopback interface."""

import gc
import itertools
import os
import sys
import threading
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

# As in `cli.main`. OpenBLAS reads this when NumPy is imported.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")
if "PYTEST_XDIST_WORKER" in os.environ:
    # The workers already occupy the cores. A test of concurrency sets its own count with `limit_library_threads`.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))  # shared, unlike each test's own cache
if not os.environ.get("DAUG_TEST_HUB"):
    os.environ["HF_HUB_OFFLINE"] = "1"

import pandas as pd
import pytest
from hypothesis import settings

from daug_cli import cli
from daug_cli.data import download

settings.register_profile("quick", max_examples=20, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

DEFAULT_RESPONSE_BODY = bytes(range(256)) * 1000  # the default response body of the loopback server
TRUNCATED_BYTE_COUNT = 1000
STATUS_BY_MODE = {"refuse": HTTPStatus.FORBIDDEN, "gateway": HTTPStatus.BAD_GATEWAY}
REAL_DATA_DIRECTORY = Path(os.environ["DAUG_DATA"]).resolve() if os.environ.get("DAUG_DATA") else None


@pytest.fixture
def real_data():
    """Return the directory of the real data sets, or skip the test if DAUG_DATA does not name one."""
    if REAL_DATA_DIRECTORY is None or not REAL_DATA_DIRECTORY.is_dir():
        pytest.skip("set DAUG_DATA to run the real-data tests")
    return REAL_DATA_DIRECTORY


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Give each test its own working, cache and data directories, and its own `sys.path`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("DAUG_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("DAUG_CACHE", raising=False)
    monkeypatch.delenv("DAUG_DEBUG", raising=False)


@pytest.fixture
def unrendered_plots(monkeypatch):
    """Build figures without rendering them, which takes a second each, for a test that reads no figure file."""
    monkeypatch.setattr("daug_cli.report.style.Plot.save", lambda self, output_directory: None)


@pytest.fixture
def unrepeated_folds(monkeypatch):
    """Cross-validate a small data set once instead of up to three times, for a test that does not measure variance."""
    monkeypatch.setattr("daug_cli.evaluation.splits.MAX_REPEAT_COUNT", 1)


@dataclass
class CommandResult:
    """The exit code of a command, which is its error message if it has one, and its stdout and stderr."""

    code: int | str | None
    out: str
    err: str


@pytest.fixture
def run_command(monkeypatch, capsys):
    """Return a function that runs `daug` in this process. A single argument is split at whitespace."""

    def call_main(*arguments):
        if len(arguments) == 1:
            arguments = arguments[0].split()
        monkeypatch.setattr(sys, "argv", ["daug", *map(str, arguments)])
        exit_code = 0
        try:
            cli.main()
        except SystemExit as system_exit:
            exit_code = system_exit.code
        gc.unfreeze()  # a command freezes all objects, since it expects the process to exit
        captured = capsys.readouterr()
        return CommandResult(exit_code, captured.out, captured.err)

    return call_main


@pytest.fixture
def run_experiment(run_command, monkeypatch, tmp_path):
    """Return a function that calls `daug run` and returns results.csv. It writes the report only if `figures` is true.

    The table's `attrs["run_directory"]` is the run directory, and `attrs["out"]` is the command's stdout.
    """
    run_indices = itertools.count()

    def run_and_load_table(overrides, figures=False):
        run_directory = tmp_path / f"run{next(run_indices)}"
        with monkeypatch.context() as patch:
            patch.setenv("DAUG_DEBUG", "1")
            if not figures:
                patch.setattr("daug_cli.api.run.write_report", lambda results, directory: [])
            result = run_command(f"run {overrides} out={run_directory}")
        assert result.code == 0, result
        table = pd.read_csv(run_directory / "results.csv")
        table.attrs = {"run_directory": run_directory, "out": result.out}
        return table

    return run_and_load_table


@pytest.fixture
def run_failing_command(run_command):
    """Return a function that runs a command which must fail with a one-line error, and returns that error."""

    def run_and_get_error(*arguments):
        result = run_command(*arguments)
        assert isinstance(result.code, str), result
        assert "\n" not in result.code
        assert "DAUG_DEBUG" not in result.code  # only the message of an unexpected exception mentions it
        assert "Error executing job" not in result.err
        return result.code

    return run_and_get_error


class FaultInjectionHandler(BaseHTTPRequestHandler):
    """Serves `/MODE/...`, where MODE is a key of `server.files` or a fault: refuse, gateway, drop or corrupt.

    A fault with the suffix `-once` occurs only on its first request.
    """

    def do_GET(self):
        mode = self.path.split("/")[1]
        content = self.server.files.get(mode, self.server.files["good"])
        self.server.requests.append(mode)
        if mode.endswith("-once") and self.server.requests.count(mode) == 1:
            mode = mode.removesuffix("-once")
        self.send_response(STATUS_BY_MODE.get(mode, HTTPStatus.OK))
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if mode == "drop":
            content = content[:TRUNCATED_BYTE_COUNT]
        elif mode == "corrupt":
            content = content[::-1]
        self.wfile.write(content)

    def log_message(self, *arguments):
        """Disable the request log."""


@pytest.fixture
def server(monkeypatch):
    """Yield a loopback server with `url`, `files` (the response body of each mode) and `requests` (the modes seen)."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "RETRY_DELAY_SECONDS", [0] * len(download.RETRY_DELAY_SECONDS))
    with HTTPServer(("127.0.0.1", 0), FaultInjectionHandler) as http_server:
        http_server.url = f"http://127.0.0.1:{http_server.server_port}"
        http_server.files = {"good": DEFAULT_RESPONSE_BODY}
        http_server.requests = []
        threading.Thread(target=http_server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield http_server
        http_server.shutdown()


@pytest.fixture
def tiny_backbone(tmp_path):
    """Return the directory of a small timm model with seeded random weights."""
    import timm

    from daug_cli.training.stack import build_seeded_module

    model = build_seeded_module(lambda: timm.create_model("test_resnet"), "tiny backbone")
    timm.models.save_for_hf(model, tmp_path / "backbone", safe_serialization=True)
    return tmp_path / "backbone"
