"""What the workflows on a user's data have in common."""

from dataclasses import dataclass
from pathlib import Path

from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Kind
from daug_cli.data.tabular.options import ReadOptions
from daug_cli.rules.inference import DEFAULT_RULE_OPTIONS, RuleOptions
from daug_cli.scheme_catalog import BUILT_IN_SCHEMES, SchemeCatalog


@dataclass(frozen=True, kw_only=True)
class DataRequest:
    """A file or directory, how to read it, and the schemes and rules that apply to it."""

    path: Path
    read_options: ReadOptions
    rule_options: RuleOptions = DEFAULT_RULE_OPTIONS
    catalog: SchemeCatalog = BUILT_IN_SCHEMES
    seed: int = 0

    def check_rule_options(self, kind: Kind) -> None:
        """Raise `DaugError` if there are rule options and the data, of `kind`, is not a table."""
        if kind != "table" and (self.rule_options.required or self.rule_options.ignored):
            raise DaugError(
                f"--require and --ignore-rule are for tables and {self.path} holds {kind} data; leave them out"
            )
