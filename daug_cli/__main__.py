"""The entry point of `python -m daug_cli`."""

from daug_cli.cli import main

main()
