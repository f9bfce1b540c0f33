"""Downloads, against a loopback server that can truncate, corrupt or refuse them."""

import hashlib
from pathlib import Path

import pytest

from daug_cli.data.dataset import DataUnavailableError
from daug_cli.data.download import download_file, find_file, get_cache_directory
from tests.conftest import DEFAULT_RESPONSE_BODY

CHECKSUM = f"sha256:{hashlib.sha256(DEFAULT_RESPONSE_BODY).hexdigest()}"


def download_from_mirrors(server, *modes):
    urls = [f"{server.url}/{mode}" for mode in modes]
    return download_file(Path("data"), "set/file", urls, CHECKSUM, "the remedy")


@pytest.mark.parametrize("mode", ["drop", "corrupt", "refuse"])
def test_failed_download_leaves_no_file(server, mode):
    with pytest.raises(DataUnavailableError, match="the remedy"):
        download_from_mirrors(server, mode)
    assert not list(Path("data/set").iterdir())


@pytest.mark.parametrize("mode", ["drop", "corrupt", "refuse"])
def test_download_falls_back_to_next_mirror(server, mode):
    assert download_from_mirrors(server, mode, "good").read_bytes() == DEFAULT_RESPONSE_BODY


def test_download_uses_cache_if_data_directory_is_read_only(server):
    Path("data").mkdir(0o555)
    path = download_from_mirrors(server, "good")
    assert path == get_cache_directory() / "set/file"
    assert find_file(Path("data"), "set/file") == path


@pytest.mark.parametrize("mode", ["drop-once", "gateway-once", "corrupt-once"])
def test_download_retries_transient_failure(server, mode):
    assert download_from_mirrors(server, mode).read_bytes() == DEFAULT_RESPONSE_BODY
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("mode", "status", "request_count"),
    [("gateway", "HTTP 502 Bad Gateway", 4), ("drop", "connection closed", 4), ("refuse", "HTTP 403", 1)],
)
def test_download_error_names_url_and_status(server, mode, status, request_count):
    with pytest.raises(DataUnavailableError, match=f"{server.url}/{mode}: {status}"):
        download_from_mirrors(server, mode)
    assert len(server.requests) == request_count
