"""Progress reporting on stderr: bars on a terminal, periodic lines in a log, and nothing outside `show_progress`."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

FIRST_LOG_DELAY_SECONDS = 5
LOG_INTERVAL_SECONDS = 30

_active_display: ContextVar[Progress | None] = ContextVar("active_display", default=None)


@contextmanager
def show_progress() -> Iterator[None]:
    """Enable the output of `log_message`, `track_task` and `track_items` in the current context."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    display = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
    )
    token = _active_display.set(display)
    try:
        with display:
            yield
    finally:
        _active_display.reset(token)


def log_message(message: str) -> None:
    """Print `message` on stderr, above any progress bars, if `show_progress` is active."""
    display = _active_display.get()
    if display is not None:
        display.console.print(message)


@contextmanager
def track_task(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the task by a number of steps, out of `total` (None if it is unknown).

    Tasks outside the main thread are not displayed.
    """
    display = _active_display.get()
    if display is None or threading.current_thread() is not threading.main_thread():
        yield lambda step_count: None
        return

    task_id = display.add_task(description, total=total)
    start_time = time.monotonic()
    completed_count = 0.0
    next_log_seconds = FIRST_LOG_DELAY_SECONDS

    def advance_task(step_count: float) -> None:
        nonlocal completed_count, next_log_seconds
        display.advance(task_id, step_count)
        completed_count += step_count
        elapsed_seconds = time.monotonic() - start_time
        if elapsed_seconds > next_log_seconds and completed_count != total and not display.console.is_terminal:
            next_log_seconds = int(elapsed_seconds) + LOG_INTERVAL_SECONDS
            log_message(f"  {description}: {_format_progress(completed_count, total, elapsed_seconds)}")

    try:
        yield advance_task
    finally:
        display.remove_task(task_id)


def _format_progress(completed_count: float, total: float | None, elapsed_seconds: float) -> str:
    if not total or not completed_count:
        return f"step {completed_count:.0f}"
    remaining_seconds = round(elapsed_seconds * (total - completed_count) / completed_count)
    return f"{completed_count / total:.0%}, about {timedelta(seconds=remaining_seconds)} left"


def track_items[Item](items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items`, advancing a task after each. `total` is used only if `items` has no length."""
    if isinstance(items, Sized):
        total = len(items)
    with track_task(description, total) as advance_task:
        for item in items:
            yield item
            advance_task(1)
