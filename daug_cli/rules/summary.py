"""The printed list of a table's rules."""

from collections import Counter

from daug_cli.rules.rule_set import RuleSet

MAX_LINE_COUNT_PER_KIND = 10


def describe_rules(rules: RuleSet) -> list[str]:
    """Return a heading and a line for each rule, with the name that disables it."""
    if not rules.rules:
        return ["Rules: none found; new values keep each column's range and precision"]
    lines = [f"Rules that new rows obey ({len(rules.rules):,}; --ignore-rule NAME switches one off):"]
    inferred_counts: Counter[str] = Counter()
    for rule in rules.rules:
        if rule.kind == "required":
            lines.append(f"  {rule.description}  [required]")
            continue
        inferred_counts[rule.kind] += 1
        if inferred_counts[rule.kind] <= MAX_LINE_COUNT_PER_KIND:
            lines.append(f"  {rule.description}  [{rule.format_name(rules.table.schema)}]")
    for kind, rule_count in inferred_counts.items():
        omitted_count = rule_count - MAX_LINE_COUNT_PER_KIND
        if omitted_count > 0:
            lines.append(f"  and {omitted_count:,} more of one kind  [{kind}]")
    return lines
