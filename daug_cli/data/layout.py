"""The role (training, test or validation) and the class of each file in a directory, inferred from its path."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

type Role = Literal["train", "test", "validation"]
type Listing = list[tuple[Path, str]]  # files, each with its class name; "" if it has none
type PathParts = tuple[str, ...]  # directory names, outermost first
type DirectoryTree = dict[PathParts, set[str]]  # the subdirectory names of each directory that has any

ROLE_PATTERNS: dict[Role, str] = {
    "train": "train(?:ing)?|trn|trainval",
    "test": "test(?:ing|s)?|tst|holdout|heldout",
    "validation": "val(?:id(?:ation|ate|ating)?)?|dev(?:el)?|eval(?:uation)?",
}
STOP_WORD_PATTERN = "set|data|dataset|split|images?|imgs?|files?|samples?|audio|clips?|dir|folder|only|[xy]"
# Speech Commands lists its held-out files. A file in both lists has the later role.
LIST_FILE_NAMES: dict[Role, str] = {"validation": "validation_list.txt", "test": "testing_list.txt"}


class RoleMatch(NamedTuple):
    """The role in a name, and the name's other words without stop words and numbers: "seg" for `seg_train`."""

    role: Role
    stem: str


@dataclass(frozen=True)
class Layout:
    """The training and test files of a directory."""

    train: Listing
    test: Listing
    unused_count: int  # validation files, and files beside a training directory


def _split_words(name: str) -> list[str]:
    """Return the lowercase words of `name`, split at punctuation, at camel-case boundaries and before numbers."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", name)
    spaced = re.sub(r"(?i)(hold|held)[\W_]out", r"\1out", spaced)
    return re.findall(r"[^\W_]+", spaced.lower())


def find_role(name: str) -> RoleMatch | None:
    """Return the role in a name such as `Test Set` or `seg_train`, or None if it has none."""
    words = _split_words(name)
    for role, pattern in ROLE_PATTERNS.items():
        role_words = [word for word in words if re.fullmatch(f"[xy]?(?:{pattern})(?:{STOP_WORD_PATTERN})?", word)]
        stem_words = [
            word for word in words if word not in role_words and not re.fullmatch(rf"{STOP_WORD_PATTERN}|\d+", word)
        ]
        also_names_test = any(re.fullmatch(ROLE_PATTERNS["test"], word) for word in stem_words)  # train_test_split
        if role_words and not also_names_test:
            return RoleMatch(role, " ".join(stem_words))
    return None


def list_files(directory: Path) -> list[Path]:
    """Return the sorted paths of all files below `directory`, following symbolic links."""
    return sorted(Path(parent, name) for parent, _, names in os.walk(directory, followlinks=True) for name in names)


def _build_tree(directories: Iterable[PathParts]) -> DirectoryTree:
    tree: DirectoryTree = {}
    for parts in directories:
        for depth, name in enumerate(parts):
            tree.setdefault(parts[:depth], set()).add(name)
    return tree


def _find_split_directories(parent: PathParts, tree: DirectoryTree) -> dict[str, RoleMatch]:
    """Return the subdirectories of `parent` that are splits, by name.

    A role in a name is not sufficient, since a class may be named `train`, `valid` or `test_tube`.
    """
    candidates = {}
    for name in tree[parent]:
        if match := find_role(name):
            candidates[name] = match
    train_candidates = {name: match for name, match in candidates.items() if match.role == "train"}
    held_out_candidates = {name: match for name, match in candidates.items() if match.role != "train"}
    held_out_stems = {match.stem for match in held_out_candidates.values()}
    all_have_roles = len(candidates) == len(tree[parent])

    splits = {}
    for name, match in train_candidates.items():
        is_paired = match.stem in held_out_stems
        if (*parent, name) in tree:  # its subdirectories can be the classes
            is_split = is_paired or not match.stem
        else:  # the class must be in `parent` or in the stem
            is_split = is_paired and all_have_roles and bool(parent or match.stem)
        if is_split:
            splits[name] = match

    has_train_split = bool(splits)
    for name, match in held_out_candidates.items():
        sibling_names = tree[parent] - {name}
        repeats_sibling_name = not sibling_names.isdisjoint(tree.get((*parent, name), ()))
        is_unqualified_test = match.role == "test" and not match.stem
        if has_train_split or is_unqualified_test or repeats_sibling_name:
            splits[name] = match
    return splits


def _parse_path(
    parts: PathParts, listed_role: Role | None, splits_by_parent: dict[PathParts, dict[str, RoleMatch]]
) -> tuple[Role | None, PathParts]:
    """Return the role of a file in the directory `parts`, and the names in `parts` that can be its class.

    The role is None if the file is in no split, but beside a training split.
    """
    role = listed_role
    class_parts: list[str] = []
    is_beside_train_split = False
    for depth, name in enumerate(parts):
        splits = splits_by_parent[parts[:depth]]
        is_last_class_candidate = name == parts[-1] and not class_parts
        is_held_out = role in ("test", "validation")
        if name not in splits or is_held_out or (role == "train" and is_last_class_candidate):
            class_parts.append(name)
            is_beside_train_split |= any(split.role == "train" for split in splits.values())
        else:
            role, stem = splits[name]
            if stem and is_last_class_candidate:  # as in train_cats beside test_cats
                class_parts.append(stem)
    if role is None and not is_beside_train_split:
        role = "train"
    return role, tuple(class_parts)


def _assign_classes(class_parts_by_path: dict[Path, PathParts]) -> Listing:
    """Return each file with its class: its first directory below the prefix that all files share."""
    directories = {parts for parts in class_parts_by_path.values() if parts}
    max_depth = min(map(len, directories), default=0) - 1
    depth = 0
    while depth < max_depth and len({parts[depth] for parts in directories}) == 1:
        depth += 1
    return [(path, parts[depth] if parts else "") for path, parts in class_parts_by_path.items()]


def _read_listed_roles(directory: Path) -> dict[Path, Role]:
    """Return the role of each path in the `LIST_FILE_NAMES` that `directory` has."""
    roles: dict[Path, Role] = {}
    for role, file_name in LIST_FILE_NAMES.items():
        list_path = directory / file_name
        if not list_path.exists():
            continue
        for line in list_path.read_text(encoding="utf-8-sig").splitlines():
            if relative_path := line.strip().replace("\\", "/"):
                roles[directory / relative_path] = role
    return roles


def find_layout(directory: Path, paths: list[Path]) -> Layout:
    """Return the layout of `paths`, the media files below `directory`, from directory names and list files."""
    parts_by_path = {path: path.relative_to(directory).parts[:-1] for path in paths}
    tree = _build_tree(set(parts_by_path.values()))
    splits_by_parent = {parent: _find_split_directories(parent, tree) for parent in tree}
    listed_roles = _read_listed_roles(directory)

    files_by_role: dict[Role | None, dict[Path, PathParts]] = defaultdict(dict)
    for path, parts in parts_by_path.items():
        role, class_parts = _parse_path(parts, listed_roles.get(path), splits_by_parent)
        files_by_role[role][path] = class_parts
    train = [(path, name) for path, name in _assign_classes(files_by_role["train"]) if name]
    test = _assign_classes(files_by_role["test"])
    return Layout(train, test, unused_count=len(paths) - len(train) - len(test))
