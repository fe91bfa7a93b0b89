"""Reads a spec such as `linear(64); mish(); linear()`. It is only ever matched as text."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from track import TrackError
from track.course.lesson import read_text
from track.nn import limits

Value = bool | int | float

_CALL = re.compile(r"([a-z][\w -]*)\(([^()]*)\)", re.ASCII)
_FILE_NAME = re.compile(r"[^(;#\n]{1,1000}\.\w+")
_NUMBER = re.compile(r"[-+]?(\d{1,30}(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.ASCII)


@dataclass(frozen=True)
class Call:
    line: int
    text: str

    def error(self, message: str) -> TrackError:
        text = self.text if len(self.text) <= 60 else f"{self.text[:57]}..."
        return TrackError(f"Line {self.line}, {text}: {message}")

    @property
    def name(self) -> str:
        return re.sub("[ -]", "_", self._match()[1].strip())

    @property
    def arguments(self) -> list[tuple[str, Value]]:
        """Each keyword and its value. The keyword of a positional argument is empty."""
        inside = self._match()[2].strip().removesuffix(",")
        parts = [part.rpartition("=") for part in inside.split(",")] if inside else []
        return [(keyword.strip(), self._value(value.strip())) for keyword, _, value in parts]

    def _match(self) -> re.Match[str]:
        if match := _CALL.fullmatch(self.text.lower()):
            return match
        if self.text.isidentifier():
            raise self.error(f"the brackets are missing. Write {self.text[:60]}().")
        raise self.error(
            "this is not one call. Write calls such as linear(64), each on its own line or "
            "with ; between them."
        )

    def _value(self, text: str) -> Value:
        if text in ("true", "false"):
            return text == "true"
        if not _NUMBER.fullmatch(text):
            raise self.error(
                f"{text[:60]!r} is not a value. Write a plain number, True or False: "
                "a spec is never executed."
            )
        return int(text) if text.lstrip("+-").isdigit() else float(text)


def read_chain(spec: str | Path) -> list[Call]:
    """A string is the spec itself, unless it names a file or looks as if it should."""
    # Path.is_file would raise an error for a spec that is too long to be a file's name.
    if isinstance(spec, Path) or os.path.isfile(spec) or _FILE_NAME.fullmatch(spec):  # noqa: PTH113
        spec = _read_file(Path(spec))
    if len(spec) > limits.SPEC_CHARACTERS:
        raise TrackError(f"The spec is over the limit of {limits.SPEC_CHARACTERS:,} characters.")
    calls = [
        Call(number, " ".join(text.split()))
        for number, line in enumerate(spec.removeprefix("\ufeff").splitlines(), 1)
        for text in line.partition("#")[0].split(";")
        if text.strip()
    ]
    if not calls:
        raise TrackError("The spec has no operators. Write a chain such as: linear(64); linear()")
    if len(calls) > limits.OPERATORS:
        raise calls[limits.OPERATORS].error(f"the limit is {limits.OPERATORS:,} operators.")
    return calls


def _read_file(path: Path) -> str:
    if not path.is_file():
        raise TrackError(f"There is no spec file {path}. Give a file, or calls such as linear(64).")
    if path.stat().st_size > limits.SPEC_CHARACTERS:
        raise TrackError(f"{path} is over the limit of {limits.SPEC_CHARACTERS:,} bytes.")
    return read_text(path)
