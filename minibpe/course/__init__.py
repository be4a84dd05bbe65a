"""Layer 5: what the notebooks and a classroom need beyond the library."""

from minibpe.course.checking import check, watch
from minibpe.course.helping import hint, solution
from minibpe.course.materials import DATA, gpt2_files, languages, optional, read, weather_reports
from minibpe.course.tracking import progress

__all__ = [
    "DATA",
    "check",
    "gpt2_files",
    "hint",
    "languages",
    "optional",
    "progress",
    "read",
    "solution",
    "watch",
    "weather_reports",
]
