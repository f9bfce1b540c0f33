"""Rejection of a computation that cannot fit in memory, before it starts."""

import psutil

from daug_cli.core.errors import DaugError

MAX_MEMORY_FRACTION = 0.8
BYTES_PER_GIGABYTE = 1e9


def require_memory(byte_count: float, description: str, remedy: str) -> None:
    """Raise DaugError, with `description` and `remedy`, if `byte_count` exceeds MAX_MEMORY_FRACTION of the memory.

    The limit uses the total memory, not the available memory, so that it does not depend on the machine's load.
    """
    total_byte_count = psutil.virtual_memory().total
    if byte_count > MAX_MEMORY_FRACTION * total_byte_count:
        required_gigabytes = byte_count / BYTES_PER_GIGABYTE
        total_gigabytes = total_byte_count / BYTES_PER_GIGABYTE
        raise DaugError(
            f"{description} needs about {required_gigabytes:,.0f} GB "
            f"and this machine has {total_gigabytes:.0f} GB; {remedy}"
        )
