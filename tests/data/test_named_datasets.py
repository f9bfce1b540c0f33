"""The archives of the named data sets, served by a loopback server."""

import hashlib
import io
import tarfile
import zipfile
from pathlib import Path

import numpy as np

from daug_cli.data import cifar, speech, uci
from tests.data.media_files import write_audio_directory


def build_tar_archive(contents_by_name):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in contents_by_name.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def load_twice(source_type, server, content):
    """Serve `content`, and return the data set of a first load and of a second one, which must make no request."""
    server.files["archive"] = content
    datasets = [source_type(url=f"{server.url}/archive").load(Path("data"), 0) for _ in range(2)]
    assert server.requests == ["archive"]
    return datasets


def test_cifar_archive_is_downloaded_once_and_parsed(server, monkeypatch):
    record = bytes([7]) + np.repeat(np.uint8([10, 20, 30]), 1024).tobytes()
    batch_names = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
    content = build_tar_archive({f"cifar-10-batches-bin/{name}.bin": record for name in batch_names})
    monkeypatch.setattr(cifar, "ARCHIVE_MD5", hashlib.md5(content).hexdigest())
    for data in load_twice(cifar.Cifar10, server, content):
        assert data.caveat == "5-image subset"
        assert (data.test.x == [10, 20, 30]).all()
        assert list(data.test.y) == [7]


def test_speech_archive_is_downloaded_once_and_parsed(server, monkeypatch):
    directory = write_audio_directory()
    paths = directory.rglob("*.*")
    content = build_tar_archive({f"./{path.relative_to(directory)}": path.read_bytes() for path in paths})
    monkeypatch.setattr(speech, "ARCHIVE_SHA256", hashlib.sha256(content).hexdigest())
    for data in load_twice(speech.SpeechCommands, server, content):
        assert data.train.x.shape == (13, 4000)


def test_sonar_archive_is_downloaded_once_and_parsed(server, monkeypatch):
    rock_line = "0.5," * 60 + "R\n"
    mine_line = "0.25," * 60 + "M\n"
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("sonar.all-data", (rock_line + mine_line) * 104)
    content = buffer.getvalue()
    monkeypatch.setattr(uci.Sonar, "archive_sha256", hashlib.sha256(content).hexdigest())
    for data in load_twice(uci.Sonar, server, content):
        assert list(data.train.y[:2]) == [1, 0]


def test_bankruptcy_has_published_class_sizes(real_data):
    train = uci.Bankruptcy(url="").load(real_data, 0).train
    assert np.bincount(train.y).tolist() == [6599, 220]


def test_wine_quality_has_published_shape_and_classes(real_data):
    train = uci.WineQuality(url="").load(real_data, 0).train
    assert train.x.shape == (6497, 11)
    assert train.classes == tuple("3456789")
