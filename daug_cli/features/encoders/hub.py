"""Finding a pretrained model's files, in a local directory or on the Hugging Face Hub."""

import hashlib
from contextlib import suppress
from pathlib import Path

lazy import huggingface_hub
lazy from huggingface_hub import constants, errors

from daug_cli.core.errors import DaugError
from daug_cli.core.progress import log_message

WEIGHT_PATTERN = "model*.safetensors"
FILE_PATTERNS = ["config.json", "preprocessor_config.json", "processor_config.json", f"{WEIGHT_PATTERN}*"]
CONNECTION_TIMEOUT_SECONDS = 10
MAX_METADATA_TIMEOUT_SECONDS = 86_400
OFFLINE_REMEDY = (
    "give a local directory, or use --backbone random (in a config, backbone=random), which needs no download"
)


def _is_complete(directory: Path) -> bool:
    return (directory / "config.json").is_file() and any(directory.glob(WEIGHT_PATTERN))


def _download_model(name: str) -> Path:
    # Some mirrors prescribe an HF_HUB_ETAG_TIMEOUT so large that it overflows the timeout of a socket.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_METADATA_TIMEOUT_SECONDS)
    try:
        huggingface_hub.model_info(name, timeout=CONNECTION_TIMEOUT_SECONDS)  # a download would retry for minutes
        log_message(f"Downloading {name}")
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=FILE_PATTERNS))
    except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
        raise DaugError(
            f"the backbone {name!r} is neither a directory nor a model that you can read on the Hugging Face Hub; "
            f"correct the name, {OFFLINE_REMEDY}"
        ) from error
    except Exception as error:  # the HTTP client's exceptions have no narrower public base class
        raise DaugError(
            f"cannot download the backbone {name!r} from Hugging Face ({type(error).__name__}); {OFFLINE_REMEDY}"
        ) from error


def _find_cached_model(name: str) -> Path | None:
    with suppress(errors.LocalEntryNotFoundError, errors.HFValidationError):
        directory = Path(huggingface_hub.snapshot_download(name, allow_patterns=FILE_PATTERNS, local_files_only=True))
        return directory if _is_complete(directory) else None
    return None


def find_model_directory(name: str) -> Path:
    """Return the directory of the model `name`, which is downloaded only if it is neither local nor cached."""
    directory = Path(name).expanduser()
    if not directory.is_dir():
        directory = _find_cached_model(name) or _download_model(name)
    if not _is_complete(directory):
        raise DaugError(
            f"the backbone {name!r} lacks config.json or model.safetensors; choose a model that has both, "
            "since pickled weights are never loaded"
        )
    return directory


def compute_model_digest(directory: Path) -> str:
    """Return a SHA-256 digest of the configuration and the weights in `directory`."""
    digest = hashlib.sha256()
    for path in sorted(path for pattern in FILE_PATTERNS for path in directory.glob(pattern)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
