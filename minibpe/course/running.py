"""Run a learner's function: stop it if it never ends, and point at their line if it fails."""

import _thread
import io
import sys
import sysconfig
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from pathlib import Path
from types import FrameType
from typing import Any

MOST_LINES = 3_000_000  # counted, not timed, so that a slow computer gives the same verdict
MOST_SECONDS = 15  # for loops whose lines are slow, or that never leave one line
STOPPED = "It was still running, so it was stopped"
_LIBRARIES = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    str(Path(__file__).parents[1]),
    "<frozen",
)


class Failed(Exception):
    """The learner's code raised an exception or did not end. The message says where."""


class _Endless(BaseException):  # so that a learner's `except Exception` lets it through
    pass


def run(function: Callable[..., Any], *arguments: Any, printed: io.StringIO | None = None) -> Any:
    """The result of the call, with a generator run to its end."""
    lines, out_of_time = 0, threading.Event()

    def interrupt() -> None:  # as the Stop button would
        out_of_time.set()
        _thread.interrupt_main()

    def count_line(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal lines
        lines += 1
        if lines > MOST_LINES:
            raise _Endless
        return count_line

    def enter(frame: FrameType, event: str, argument: Any) -> Any:
        return None if frame.f_code.co_filename.startswith(_LIBRARIES) else count_line

    previous, alarm = sys.gettrace(), threading.Timer(MOST_SECONDS, interrupt)
    try:
        if threading.current_thread() is threading.main_thread():
            alarm.start()
        with redirect_stdout(printed or io.StringIO()):
            sys.settrace(enter)
            result = function(*arguments)
            return list(result) if isinstance(result, Iterator) else result
    except NotImplementedError:
        raise
    except (_Endless, KeyboardInterrupt) as error:
        if isinstance(error, KeyboardInterrupt) and not out_of_time.is_set():
            raise
        advice = "Look for a loop whose condition never changes."
        raise Failed(f"{STOPPED}{_where(error)}\n{advice}") from None
    except (Exception, SystemExit) as error:
        raise Failed(f"It raised {type(error).__name__} ({error!s:.300}){_where(error)}") from None
    finally:
        alarm.cancel()
        sys.settrace(previous)


def _where(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)]
    return f" at line {theirs[-1].lineno}:\n    {theirs[-1].line}" if theirs else "."
