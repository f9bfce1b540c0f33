"""Inference of the rules that new rows must satisfy, from the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Samples
from daug_cli.data.schema import CategoryField, Schema, TypedCells
from daug_cli.rules.base import Rule
from daug_cli.rules.dependencies.bands import infer_bands
from daug_cli.rules.dependencies.functions import infer_functional_dependencies
from daug_cli.rules.dependencies.implications import infer_implications
from daug_cli.rules.dependencies.state import DependencySearchState
from daug_cli.rules.identities.search import infer_identities
from daug_cli.rules.one_hot import infer_one_hot_groups
from daug_cli.rules.order import infer_orders
from daug_cli.rules.rule_set import RuleSet, mask_sentinels
from daug_cli.rules.training_cells import TrainingCells, build_numeric_cells, build_numeric_target_fields
from daug_cli.rules.values import infer_value_rules
lazy from daug_cli.rules.requirements import parse_requirement

RULE_KINDS = "missing", "mass", "codes", "one_hot", "sum", "product", "order", "determines", "implies"


@dataclass(frozen=True)
class RuleOptions:
    """The rules that a user adds, and the inferred rules that they disable."""

    required: Sequence[str] = ()  # pandas expressions
    ignored: Sequence[str] = ()  # names, descriptions or kinds of inferred rules, or "all"


DEFAULT_RULE_OPTIONS = RuleOptions()


def build_rule_options(require: Sequence[str] | str, ignore_rules: Sequence[str] | str) -> RuleOptions:
    """Return the options for expressions and rule names, each given as one string or as several."""
    required, ignored = ((values,) if isinstance(values, str) else tuple(values) for values in (require, ignore_rules))
    return RuleOptions(required, ignored)


def _get_typed_cells(train: Samples) -> TypedCells:
    """Return the cells of `train`. Without column types, its inputs are called x0, x1, ... and its target y."""
    if train.cells is not None:
        return train.cells
    if train.classes:
        return build_numeric_cells(train.x, (CategoryField("y", train.classes),))
    return build_numeric_cells(train.x, build_numeric_target_fields(train.y, "y"))


def _build_training_cells(cells: TypedCells, y: np.ndarray) -> TrainingCells:
    schema = Schema((*cells.schema.fields, *cells.target_fields))
    return TrainingCells(np.column_stack([cells.values, y]), schema, len(cells.schema.fields))


def _search_rules(table: TrainingCells) -> list[Rule]:
    """Run every search. A later search omits the rules that an earlier one's imply."""
    value_rules = list(infer_value_rules(table))
    measurements = mask_sentinels(table.values, value_rules)

    one_hot_groups = list(infer_one_hot_groups(table))
    one_hot_column_sets = [set(group.columns) for group in one_hot_groups]
    identities = [
        identity
        for identity in infer_identities(table, measurements)
        if not any(column_set.issuperset(identity.columns) for column_set in one_hot_column_sets)
    ]

    complete_sums = [
        identity
        for identity in identities
        if identity.kind == "sum" and np.isfinite(measurements[:, identity.columns]).all()
    ]
    orders = list(infer_orders(table, measurements, complete_sums))

    state = DependencySearchState(table, value_rules, [*one_hot_groups, *identities])
    dependencies = [*infer_functional_dependencies(state), *infer_implications(state), *infer_bands(state)]
    return [*value_rules, *one_hot_groups, *identities, *orders, *dependencies]


def _list_selectors(rule: Rule, schema: Schema) -> set[str]:
    """Return the entries of `RuleOptions.ignored` that disable `rule`."""
    return {rule.format_name(schema), rule.kind, rule.description}


def _validate_ignored_names(ignored_names: Sequence[str], rules: Sequence[Rule], schema: Schema) -> None:
    valid_names = set(RULE_KINDS)
    for rule in rules:
        valid_names |= _list_selectors(rule, schema)
    for name in ignored_names:
        if name not in valid_names:
            example = f", such as {rules[-1].format_name(schema)!r}" if rules else ""
            raise DaugError(
                f"no inferred rule is named {name!r}; give all, a kind ({', '.join(RULE_KINDS)}), "
                f"or a printed name{example}"
            )


def infer_rules(train: Samples, options: RuleOptions = DEFAULT_RULE_OPTIONS, check_names: bool = False) -> RuleSet:
    """Return the rules of the table `train`, which may have missing values.

    With `check_names`, an entry of `options.ignored` that matches no rule is an error.
    """
    cells = _get_typed_cells(train)
    table = _build_training_cells(cells, train.y)
    rules: list[Rule] = []
    if "all" not in options.ignored:
        inferred_rules = _search_rules(table)
        if check_names:
            _validate_ignored_names(options.ignored, inferred_rules, table.schema)
        rules += [rule for rule in inferred_rules if _list_selectors(rule, table.schema).isdisjoint(options.ignored)]
    rules += [parse_requirement(expression, table) for expression in options.required]
    return RuleSet(train, cells.schema, table, rules)
