"""The names and symbols that figures and tables show. The terminal shows the names that a user types."""

import re
from collections.abc import Mapping

from daug_cli.report.labels import SYMBOLS, format_value

SCHEME_NAMES = {
    "none": "No augmentation",
    "noise": "Gaussian noise",
    "masking": "Masking",
    "salt_pepper": "Salt and pepper",
    "heteroskedastic": "Heteroskedastic noise",
    "mixture": "Mixture",
    "standard": "Standard",
    "policy": "Policy",
    "trivial_augment": "TrivialAugment",
    "pnl": "PNL (daug)",
    "pnl_paper": "PNL (paper)",
    "guided": "Guided",
    "autoencoder": "Autoencoder",
    "mixup": "Mixup",
    "manifold_mixup": "Manifold mixup",
    "smote": "SMOTE",
    "duplicate": "Duplication",
}
OPTION_NAMES = {  # of data sets, feature maps and models
    "gaussian": "Gaussian inputs",
    "mnist": "MNIST",
    "mnist_5k": "MNIST",
    "digits": "Digits",
    "cifar10": "CIFAR-10",
    "speech_commands": "Speech Commands",
    "sonar": "Sonar",
    "bankruptcy": "Bankruptcy",
    "wine_quality": "Wine Quality",
    "random_mlp": "random MLP",
    "random_fourier": "random Fourier",
    "mlp": "MLP",
    "resnet18": "ResNet-18",
    "m5": "M5",
}
# An option is a whole item of a title, as in "mnist (a subset), mlp on random_mlp features".
OPTION_PATTERN = re.compile(rf"(?<!\S)({'|'.join(OPTION_NAMES)})(?=$|[,:]| \(| features| on )")
SETTING_SYMBOLS = SYMBOLS | {"keep": "q", "sigma": "σ"}


def format_display_title(title: str) -> str:
    """Return `title` with display names in place of the names of options."""
    return OPTION_PATTERN.sub(lambda match: OPTION_NAMES[match[0]], title)


def format_display_value(value: object) -> str:
    """Return `format_value`, or the symbol for infinity."""
    return "∞" if value == float("inf") else format_value(value)


def format_display_setting(column: str, value: object) -> str:
    """Return text such as `q = 0.9` or `K = ∞`, with no-break spaces."""
    return f"{SETTING_SYMBOLS.get(column, column)}\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{format_display_value(value)}"


def format_method_name(scheme: str, settings: Mapping[str, object] | None = None) -> str:
    """Return text such as `Masking, q = 0.9`. A plugin keeps its own name."""
    formatted_settings = [format_display_setting(column, value) for column, value in (settings or {}).items()]
    return ", ".join([SCHEME_NAMES.get(scheme, scheme), *formatted_settings])


def format_variant_label(label: str) -> str:
    """Return `format_method_name` for a saved `Variant.label`, such as `masking keep=0.9`."""
    scheme, *assignments = re.split(r" (?=\S+=)", label)
    return format_method_name(scheme, dict(assignment.split("=", 1) for assignment in assignments))
