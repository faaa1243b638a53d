"""Reading a run: a file of predictions, and the settings that `tablet predict` saves beside it."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from tablet.errors import TabletError
from tablet.tables.text import read_text

DEFAULT_CONFIG = "eval"

PathLike = str | os.PathLike[str]

_LINE_FORM = 'Each line must be {"id": "...", "prediction": "..."}.'
# Numbers stay as they were written, and the NaN that pandas writes for a gap is a null.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)


class Run(NamedTuple):
    path: Path
    replies: dict[str, str]
    """Raw model output by example id."""
    settings: dict[str, Any]

    def config(self, chosen: str | None = None) -> str:
        return chosen or str(self.settings.get("config") or DEFAULT_CONFIG)


def read_run(predictions: PathLike) -> Run:
    path = Path(predictions).expanduser()
    return Run(path, _read_replies(path), _read_settings(settings_file(path)))


def settings_file(predictions: Path) -> Path:
    return predictions.with_name(f"{predictions.name}.run.json")


def _read_replies(path: Path) -> dict[str, str]:
    replies: dict[str, str] = {}
    lines = read_text(path).split("\n")
    for number, line in enumerate(lines, 1):
        # Files joined with `cat` keep each part's byte order mark.
        if not (line := line.strip().removeprefix("\ufeff")):
            continue
        try:
            record = _DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            last = not any(rest.strip() for rest in lines[number:])
            raise TabletError(f"{path}, line {number}: {_diagnosis(line, last, error)}") from error
        if not isinstance(record, dict) or not isinstance(record.get("id"), str) or "prediction" not in record:
            raise TabletError(f"{path}, line {number}: not an object with an id and a prediction. {_LINE_FORM}")
        if (example := record["id"]) in replies:
            raise TabletError(f"{path}, line {number}: the id {example!r} is repeated. Keep one prediction for it.")
        try:
            replies[example] = _reply(record["prediction"])
        except RecursionError as error:
            raise TabletError(f"{path}, line {number}: the prediction is nested too deeply. {_LINE_FORM}") from error
    if not replies:
        raise TabletError(f"{path} holds no predictions. {_LINE_FORM}")
    return replies


def _diagnosis(line: str, last: bool, error: Exception) -> str:
    if line == "{" or line.startswith("[") or line.endswith("},"):
        return f"this is JSON with brackets, commas or indentation, not JSON Lines. {_LINE_FORM}"
    problem = f"not valid JSON ({getattr(error, 'msg', 'nested too deeply').removesuffix(' starting at')})."
    if last and line.startswith("{"):
        return f"{problem} If the run was cut short, finish it or delete this line."
    return f"{problem} {_LINE_FORM}"


def _reply(prediction: Any) -> str:
    """Null is an empty reply, a chat is its last message, and any other value is its JSON text."""
    match prediction:
        case None:
            return ""
        case str(text) | [*_, {"role": "assistant", "content": str(text)}]:
            return text
    return json.dumps(prediction, ensure_ascii=False)


def _read_settings(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        settings = json.loads(read_text(path))
    except (ValueError, RecursionError):
        settings = None
    if not isinstance(settings, dict):
        raise TabletError(f"{path} is not the JSON object of settings that `tablet predict` writes. Mend or delete it.")
    return settings
