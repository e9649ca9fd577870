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

Clock = Literal["elapsed", "wall"]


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
    clock: Clock | None = None
    columns: dict[str, str] = {}
    speakers: list[str] = []
    private_messages: bool = False
    voice: bool | None = None
    egemaps: bool | None = None
    emobase: bool | None = None
    text: bool | str | None = None
    targets: dict[str, TargetSettings] = {}

    @property
    def measures_audio(self) -> bool:
        return bool(self.voice or self.emobase)

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            return name and codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"{name} is not the name of an encoding, such as cp1250 or shift_jis") from None


def options_among(arguments: dict[str, Any]) -> dict[str, Any]:
    """From the arguments of a call that has a keyword for each setting, those settings. `study` stands for `name`."""
    options = {setting: arguments[setting] for setting in Settings.model_fields}
    if options["name"] is None:
        options["name"] = arguments["study"]
    return options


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
    line = _line_of(keys, text)
    if fault["type"] == "extra_forbidden":
        table = Settings if len(keys) == 1 else TargetSettings
        return Problem(file, line, f"{'.'.join(keys)} is not a setting. {nearest(keys[-1], table.model_fields)}")
    return Problem(file, line, f"{'.'.join(keys)}: {fault['msg'].removeprefix('Value error, ')}.")


def _line_of(keys: list[str], text: str) -> int | None:
    """The TOML parser keeps no lines, so each key of the path is looked for after the one before."""
    position = None
    for key in keys:
        outside_comments = re.compile(rf"^[^#\n]*?\b{re.escape(key)}\b", re.MULTILINE)
        if mention := outside_comments.search(text, position or 0):
            position = mention.start()
    return None if position is None else text.count("\n", 0, position) + 1
