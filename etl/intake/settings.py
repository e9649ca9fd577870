"""study.toml."""

import codecs
import re
import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from teamdb.errors import InputError, Problem, nearest
from teamdb.etl.intake.text import read_text
from teamdb.targets import Target


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)


class TargetSettings(_Table):
    scale: tuple[int, int] | None = None
    classes: list[str] = []
    items: list[str] = []
    better: Literal["high", "low"] = "high"

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.scale and not 0 < self.scale[1] - self.scale[0] <= 100:
            raise ValueError("a scale runs from low to high in at most 100 steps, as in scale = [1, 7]")
        if self.classes and (self.scale or self.items):
            raise ValueError("classes cannot be combined with scale or items")
        if self.classes and len({name.casefold() for name in self.classes}) < max(2, len(self.classes)):
            raise ValueError("classes needs at least two names, each once")
        return self

    def target(self, name: str) -> Target:
        return Target(name, self.scale, tuple(self.classes), self.better)


class Settings(_Table):
    """A setting that is left out keeps the value that the stored study has, or else its default."""

    name: str | None = Field(default=None, min_length=1)
    window_s: float | None = Field(default=None, ge=0.1, le=86_400)
    segment_windows: int | None = Field(default=None, ge=1, le=2_000)
    simulated: bool | None = None
    missing: list[str] | None = None
    encoding: str | None = None
    clock: Literal["elapsed", "wall"] | None = None
    columns: dict[str, str] = {}
    speakers: list[str] = []
    private_messages: bool = False
    voice: bool | None = None
    egemaps: bool | None = None
    emobase: bool | None = None
    text: bool | str | None = None
    targets: dict[str, TargetSettings] = {}

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            return name and codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"{name} is not the name of an encoding, such as cp1250 or shift_jis") from None


def read_settings(path: Path | None, options: dict[str, Any]) -> Settings:
    """The settings in a study.toml, if there is one, with those `options` that are not None laid over them."""
    text = read_text(path, path.name) if path else ""
    file = path.name if path else "options"
    try:
        fields = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"line (\d+)", str(error))
        raise InputError([Problem(file, int(line[1]) if line else None, f"this is not valid TOML: {error}.")]) from None
    for key, value in options.items():
        if value is not None:
            fields[key] = {**fields.get(key, {}), **value} if isinstance(value, dict) else value
    try:
        return Settings.model_validate(fields)
    except ValidationError as error:
        raise InputError(_problem(file, text, dict(fault)) for fault in error.errors()) from None


def _problem(file: str, text: str, fault: dict[str, Any]) -> Problem:
    keys = [key for key in fault["loc"] if isinstance(key, str)]
    position = None
    for key in keys:
        found = re.compile(rf"^[^#\n]*?\b{re.escape(key)}\b", re.MULTILINE).search(text, position or 0)
        position = found.start() if found else position
    line = None if position is None else text.count("\n", 0, position) + 1
    if fault["type"] == "extra_forbidden":
        known = (Settings if len(keys) == 1 else TargetSettings).model_fields
        return Problem(file, line, f"{'.'.join(keys)} is not a setting. {nearest(keys[-1], known)}")
    return Problem(file, line, f"{'.'.join(keys)}: {fault['msg'].removeprefix('Value error, ')}.")
