"""The tutorial and the plugin examples run as they are printed, and the manual's links resolve."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("experiments/*.md")]
CODE_BLOCK_PATTERN = re.compile(r"(?:Save this as `(\S+)`[^`]*)?```(\w+)\n(.*?)```", re.DOTALL)
LINK_PATTERN = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)")


@pytest.mark.parametrize(("page", "expected_run_count"), [("tutorial", 3), ("extending", 5), ("python", 0)])
@pytest.mark.usefixtures("unrepeated_folds")
def test_code_blocks_run(page, expected_run_count, run_command):
    for file_name, language, code in CODE_BLOCK_PATTERN.findall((ROOT / f"docs/{page}.md").read_text()):
        if file_name:
            Path(file_name).parent.mkdir(parents=True, exist_ok=True)
            Path(file_name).write_text(code)
        elif language == "python":
            exec(code, {})
        else:
            for program, *arguments in map(shlex.split, code.splitlines()):
                if program == "python":
                    exec(arguments[1], {})
                else:
                    assert run_command(*arguments).code == 0, arguments
    assert len(list(Path("outputs").glob("*/results.csv"))) == expected_run_count


def list_heading_anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    for target, anchor in LINK_PATTERN.findall(page.read_text()):
        target_path = page.parent / target if target else page
        assert target_path.exists()
        if anchor:
            assert anchor in list_heading_anchors(target_path)


def test_source_paths_exist():
    text = "".join(page.read_text() for page in PAGES if page.name != "CHANGELOG.md")
    paths = re.findall(r"`((?:daug_cli|tests|experiments|conf)/[\w/.]+)`", text)
    assert len(paths) > 5
    assert [path for path in paths if not (ROOT / path).exists()] == []
