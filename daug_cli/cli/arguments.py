"""The arguments of `daug advise` and `daug augment`. No large library is imported, so that `--help` is fast."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from pathlib import Path

MODEL_NAMES = ("ridge", "random_features", "logistic", "knn", "forest", "boosting", "mlp")
METRIC_NAMES = (
    "balanced_accuracy",
    "accuracy",
    "f1",
    "roc_auc",
    "average_precision",
    "brier",
    "log_loss",
    "squared_error",
    "absolute_error",
)
COLUMN_TYPES = ("number", "integer", "category", "date", "id")


def _parse_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def _parse_column_type(text: str) -> tuple[str, str]:
    column, _, column_type = text.rpartition("=")
    if not column or column_type not in COLUMN_TYPES:
        raise ArgumentTypeError(f"write COLUMN=TYPE, with a type among {', '.join(COLUMN_TYPES)}")
    return column, column_type


def _add_split_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("how rows are held out; by default chosen from the data")
    group.add_argument(
        "--group",
        metavar="COLUMN",
        help="hold out its rows together; for a directory, a regular expression over file names",
    )
    group.add_argument("--time", metavar="COLUMN", help="train on earlier rows, and score on later ones")
    group.add_argument("--split", choices=("auto", "random"), default="auto", help="random ignores ids and dates")


def _add_rule_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("rules that new rows of a table obey")
    group.add_argument(
        "--require",
        action="append",
        default=[],
        metavar="EXPRESSION",
        help="a pandas expression, such as 'dose <= 5 * weight'",
    )
    group.add_argument(
        "--ignore-rule",
        action="append",
        default=[],
        metavar="NAME",
        help="an inferred rule as printed, a kind of rule, or all",
    )


def _add_reader_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("overriding what is inferred")
    group.add_argument("--task", choices=("classification", "regression"))
    group.add_argument(
        "--type",
        dest="types",
        type=_parse_column_type,
        action="append",
        default=[],
        metavar="COLUMN=TYPE",
        help=", ".join(COLUMN_TYPES),
    )
    group.add_argument("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    group.add_argument("--separator", help="one character, or tab, or space")
    group.add_argument("--decimal", choices=(".", ","), metavar="MARK", help=". or ,")
    group.add_argument("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    group.add_argument(
        "--missing", action="append", default=[], metavar="TEXT", help="an additional spelling of a missing value"
    )
    group.add_argument(
        "--label",
        dest="labels",
        action="append",
        default=[],
        metavar="TEXT",
        help="a class that is spelt like a missing value",
    )
    group.add_argument("--case", choices=("sensitive", "insensitive"), help="whether letter case separates categories")
    group.add_argument("--encoding", default="utf-8")
    group.add_argument("--sheet", help="of a workbook; by default the first")


def _add_data_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, help="a table, .npz or .npy arrays, or a directory with a subdirectory for each class"
    )
    parser.add_argument("--target", metavar="COLUMN", help="the column to predict: a name, or a position (-1 is last)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--config-dir", type=Path, metavar="DIR", help="also use the plugin schemes in DIR/augment")
    _add_split_arguments(parser)
    _add_rule_arguments(parser)
    _add_reader_arguments(parser)


def add_advise_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `daug advise` to `parser`."""
    _add_data_arguments(parser)
    parser.add_argument(
        "--model",
        help=f"{', '.join(MODEL_NAMES)}, or MODULE:FUNCTION that returns a scikit-learn estimator; for images and "
        "audio also probe, finetune and cnn, which give a policy (default: probe for those, else ridge)",
    )
    parser.add_argument(
        "--backbone",
        metavar="NAME",
        help="the encoder of images or audio: a Hugging Face name, a directory, or random, which needs no download "
        "(default: timm/resnet18.a1_in1k, or openai/whisper-tiny)",
    )
    parser.add_argument(
        "--size",
        type=_parse_count,
        metavar="PIXELS",
        help="the model's image side (default: the backbone's own for probe, 64 for finetune, 32 for cnn)",
    )
    parser.add_argument(
        "--metric",
        choices=METRIC_NAMES,
        metavar="METRIC",
        help=f"{', '.join(METRIC_NAMES)} (default: balanced_accuracy, or squared_error)",
    )
    parser.add_argument("--positive", metavar="LABEL", help="the positive one of two classes (default: the rarer)")
    parser.add_argument(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help="return the best answer so far after this time (default: 600 for finetune and cnn, else none)",
    )
    parser.add_argument("--test", type=Path, metavar="FILE", help="also report the real scores on this file")
    parser.add_argument("--sample", type=_parse_count, metavar="N", help="advise on N random rows")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("-o", "--out", type=Path, metavar="DIR", help="a new directory for the figure and the ranking")


def add_augment_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `daug augment` to `parser`."""
    _add_data_arguments(parser)
    parser.add_argument("--rows", type=_parse_count, metavar="N", help="the number of new rows")
    parser.add_argument(
        "--balance", action="store_true", help="fill the smallest classes first; without --rows, until all are equal"
    )
    schemes = parser.add_mutually_exclusive_group()
    schemes.add_argument("--policy", type=Path, metavar="FILE", help="image or audio operations, such as policy.yaml")
    schemes.add_argument("--scheme", help="an augment option of `daug list` (default: pnl for tables, else standard)")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting of the scheme")
    parser.add_argument("-o", "--out", type=Path, required=True, help="the file or directory to write")
    parser.add_argument(
        "--report", action="store_true", help="also compare real and new rows, in a figure and with a forest"
    )
    parser.add_argument("--force", action="store_true", help="replace OUT if it exists")
