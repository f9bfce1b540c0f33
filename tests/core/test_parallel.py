"""The order, the bound on outstanding tasks, and the error handling of `map_in_threads`."""

import threading

import pytest

from daug_cli.core.parallel import limit_library_threads, map_in_threads

WORKER_COUNT = 2
ITEM_COUNT = 50


@pytest.fixture(autouse=True)
def fixed_thread_count():
    with limit_library_threads(WORKER_COUNT):
        yield


def test_map_in_threads_preserves_order():
    second_item_finished = threading.Event()

    def finish_first_item_last(item):
        if item == 0:
            assert second_item_finished.wait(timeout=10)
        second_item_finished.set()
        return item

    assert list(map_in_threads(finish_first_item_last, range(ITEM_COUNT))) == list(range(ITEM_COUNT))


def test_map_in_threads_bounds_outstanding_tasks():
    started_items = []
    for consumed_count, _ in enumerate(map_in_threads(started_items.append, range(ITEM_COUNT)), start=1):
        assert len(started_items) <= consumed_count + WORKER_COUNT


def test_map_in_threads_stops_at_first_error():
    started_items = []

    def record_and_fail(item):
        started_items.append(item)
        raise ValueError(f"item {item}")

    with pytest.raises(ValueError, match="item 0"):
        list(map_in_threads(record_and_fail, range(ITEM_COUNT)))
    assert len(started_items) <= WORKER_COUNT + 1
