"""Encoders against their own libraries' pipelines, their errors, and the feature cache."""

import json
import os
import socket

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.datasets import load_sample_image

from daug_cli.core.errors import DaugError
from daug_cli.features.encoders import cache
from daug_cli.features.encoders.embedding import Embedder
from daug_cli.features.encoders.hub import find_model_directory
from daug_cli.features.encoders.loading import load_encoder

requires_hub = pytest.mark.skipif(not os.environ.get("DAUG_TEST_HUB"), reason="set DAUG_TEST_HUB=1 to download models")


def load_photograph():
    """Return a photograph as a PIL image and as a batch."""
    pixels = load_sample_image("flower.jpg")[::2, ::2].copy()
    return Image.fromarray(pixels), torch.from_numpy(pixels).permute(2, 0, 1)[None] / 255


def compute_cosine(first, second):
    return float(torch.cosine_similarity(first.flatten(), second.flatten(), dim=0))


@requires_hub
@torch.no_grad()
def test_timm_encoder_matches_timm():
    import timm

    encoder = load_encoder("timm/resnet18.a1_in1k", "image")
    model = timm.create_model(f"local-dir:{find_model_directory(encoder.name)}", pretrained=True, num_classes=0).eval()
    image, batch = load_photograph()
    expected = model(timm.data.create_transform(**timm.data.resolve_model_data_config(model))(image)[None])
    assert compute_cosine(encoder(batch, encoder.resolve_size(None)), expected) > 0.999


@requires_hub
@torch.no_grad()
def test_dinov2_encoder_matches_transformers():
    from transformers import AutoImageProcessor

    encoder = load_encoder("facebook/dinov2-small", "image")
    image, batch = load_photograph()
    inputs = AutoImageProcessor.from_pretrained(find_model_directory(encoder.name))(image, return_tensors="pt")
    expected = encoder.network(**inputs).pooler_output
    assert compute_cosine(encoder(batch, encoder.resolve_size(None))[:, :384], expected) > 0.999
    assert encoder(batch[:, :1], encoder.resolve_size(64)).shape == (1, 768)


@requires_hub
@torch.no_grad()
def test_whisper_encoder_matches_transformers_on_a_full_window():
    from transformers import AutoFeatureExtractor

    encoder = load_encoder("openai/whisper-tiny", "audio")
    clip = torch.sin(torch.arange(30 * 16_000) ** 1.1 / 10)
    processor = AutoFeatureExtractor.from_pretrained(find_model_directory(encoder.name))
    inputs = processor(clip.numpy(), sampling_rate=16_000, return_tensors="pt")
    expected = encoder.network(**inputs).last_hidden_state.mean(1)
    assert torch.allclose(encoder(clip[None, None], 16_000), expected, atol=1e-4)
    assert encoder(clip[None, None, :50], 8000).shape == (1, 384)


def test_local_backbone_is_cached_by_its_weights_and_each_sample(tiny_backbone, monkeypatch):
    embedder = Embedder(load_encoder(str(tiny_backbone), "image"), 32)
    batch = torch.rand(4, 3, 20, 20)
    with torch.no_grad():
        expected = embedder.encoder(batch, 32).numpy()
    assert np.allclose(embedder.embed_batch(batch[:3]), expected[:3], atol=1e-5)
    batch_sizes = []
    embedder.encoder.register_forward_hook(lambda module, inputs, output: batch_sizes.append(len(output)))
    assert np.allclose(embedder.embed_batch(batch.flip(0)), expected[::-1], atol=1e-5)
    Embedder(embedder.encoder, 48).embed_batch(batch)
    assert batch_sizes == [1, 4]
    weights = bytearray((tiny_backbone / "model.safetensors").read_bytes())
    weights[-4] ^= 1
    (tiny_backbone / "model.safetensors").write_bytes(weights)
    assert load_encoder(str(tiny_backbone), "image").digest != embedder.encoder.digest


def test_cache_drops_its_oldest_rows_and_survives_corruption(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTE_COUNT", 3 * 8)
    feature_cache = cache.FeatureCache("test")
    rows = np.arange(10, dtype=np.float32).reshape(5, 2)
    feature_cache.get_features(rows, np.negative)
    assert np.sign(feature_cache.get_features(rows, np.positive)[:, 1]).tolist() == [1, 1, -1, -1, -1]
    for path in cache.get_cache_directory().iterdir():
        path.write_text("not a database")
    assert np.array_equal(feature_cache.get_features(rows, np.square), rows**2)


def test_pickled_weights_remote_code_and_other_kinds_are_refused(tiny_backbone, tmp_path):
    with pytest.raises(DaugError, match="is for image data and this is audio data"):
        load_encoder(str(tiny_backbone), "audio")
    (tiny_backbone / "config.json").write_text(
        json.dumps({"model_type": "custom", "auto_map": {"AutoConfig": "code.Config", "AutoModel": "code.Model"}})
    )
    (tiny_backbone / "code.py").write_text("open('executed', 'w')")
    with pytest.raises(DaugError, match="cannot load the backbone"):
        load_encoder(str(tiny_backbone), "image")
    assert not (tmp_path / "executed").exists()
    (tiny_backbone / "model.safetensors").rename(tiny_backbone / "pytorch_model.bin")
    with pytest.raises(DaugError, match="pickled weights are never loaded"):
        load_encoder(str(tiny_backbone), "image")


def test_unreachable_hub_names_the_random_backbone(monkeypatch):
    import huggingface_hub

    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        api = huggingface_hub.HfApi(f"http://127.0.0.1:{closed_socket.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(huggingface_hub, "model_info", api.model_info)
        with pytest.raises(DaugError, match=r"cannot download .* --backbone random"):
            load_encoder("example/not-cached", "image")
