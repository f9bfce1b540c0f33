"""Progress output when stderr is not a terminal."""

from daug_cli.core import progress


def test_messages_are_printed_only_inside_show_progress(capsys):
    progress.log_message("before")
    with progress.show_progress():
        progress.log_message("inside")
    progress.log_message("after")
    assert capsys.readouterr().err == "inside\n"


def test_long_task_logs_its_completed_fraction(capsys, monkeypatch):
    monkeypatch.setattr(progress, "FIRST_LOG_DELAY_SECONDS", -1)
    with progress.show_progress():
        assert list(progress.track_items("abcd", "letters")) == ["a", "b", "c", "d"]
    assert capsys.readouterr().err == "  letters: 25%, about 0:00:00 left\n"
