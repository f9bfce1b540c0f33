"""The source of policy.py, which applies a policy without daug."""

import ast
import re
from collections.abc import Mapping
from importlib.resources import files

from daug_cli.operations.policy import Policy

IMAGE_MODULE_NAMES = ("sampling", "geometry", "colour", "trivial_augment", "image_policy", "pil_transform")
AUDIO_MODULE_NAMES = ("sampling", "audio_time", "audio_spectrum", "audio_policy")

IMAGE_DOCSTRING = '''"""An image augmentation policy, written by daug. It needs only torchvision.

You may edit POLICY, whose steps each need all three keys.

    from policy import build_transform
    transform = torchvision.transforms.Compose([Resize(...), build_transform(), ToTensor()])

`apply_image_policy(images, POLICY)` is much faster, on a whole batch of tensors on any device.
"""'''
AUDIO_DOCSTRING = '''"""An audio augmentation policy, written by daug. It needs only torch.

You may edit POLICY, whose steps each need all three keys.

    from policy import build_transform
    augmented_waveform = build_transform(sample_rate)(waveform)

`apply_audio_policy(clips, POLICY, sample_rate)` is much faster, on a whole batch on any device.
"""'''
IMAGE_BUILDER = '''def build_transform():
    """Return a function from a PIL image to a random copy of the same size and mode."""
    return ImageTransform(POLICY, levels={levels!r})'''
AUDIO_BUILDER = '''def build_transform(sample_rate={sample_rate:d}):
    """Return a function from a waveform, (frames,) or (channels, frames), to a random copy of the same shape."""
    return WaveformTransform(POLICY, sample_rate)'''


def _merge_modules(module_names: tuple[str, ...]) -> tuple[str, list[str]]:
    """Return the modules' imports of other packages, and each one's docstring, as a comment, with its definitions."""
    plain_imports: set[str] = set()
    names_by_module: dict[str, set[str]] = {}
    bodies = []
    for module_name in module_names:
        source = files("daug_cli.operations").joinpath(f"{module_name}.py").read_text(encoding="utf-8")
        tree = ast.parse(source)
        imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        for node in imports:
            if isinstance(node, ast.Import):
                plain_imports.add(ast.unparse(node))
            elif node.module and not node.module.startswith("daug_cli"):
                names_by_module.setdefault(node.module, set()).update(map(ast.unparse, node.names))
        comment = re.sub(r"(?m)^", "# ", ast.get_docstring(tree) or "").replace("# \n", "#\n")
        definitions = "\n".join(source.splitlines()[imports[-1].end_lineno :]).strip()
        bodies.append(f"{comment}\n\n{definitions}")
    from_imports = [f"from {module} import {', '.join(sorted(names))}" for module, names in names_by_module.items()]
    return "\n".join([*sorted(plain_imports), *sorted(from_imports)]), bodies


def _format_script(docstring: str, policy: Policy, builder: str, module_names: tuple[str, ...]) -> str:
    imports, bodies = _merge_modules(module_names)
    steps = "".join(f"    {step!r},\n" for step in policy)
    return "\n\n\n".join([f"{docstring}\n\n{imports}\n\nPOLICY = [\n{steps}]", builder, *bodies]) + "\n"


def format_image_script(policy: Policy, levels: Mapping[str, tuple[float, float]]) -> str:
    """Return policy.py for images. `levels` has the values of black and white for each mode of over 8 bits."""
    return _format_script(IMAGE_DOCSTRING, policy, IMAGE_BUILDER.format(levels=dict(levels)), IMAGE_MODULE_NAMES)


def format_audio_script(policy: Policy, sample_rate: int) -> str:
    """Return policy.py for clips, whose default rate is `sample_rate`."""
    return _format_script(AUDIO_DOCSTRING, policy, AUDIO_BUILDER.format(sample_rate=sample_rate), AUDIO_MODULE_NAMES)
