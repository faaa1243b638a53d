"""What the trainers' formats share: a row as a prompt, a reply and an image file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tablet.exporters.job import Export, Row

# These trainers put media in place of such tags, wherever they stand; ms-swift opens what `<img>` encloses.
_MARKER = re.compile(r"<(?=(?:image|video|audio|img|bbox|ref-object|cot-process|start-image)>)")
_WORD_JOINER = "\u2060"


class Chat(NamedTuple):
    row: Row
    prompt: str
    reply: str
    images: list[str]
    """Paths from the export's folder: one, or none where the table is text."""

    @property
    def marked_prompt(self) -> str:
        return "<image>" * len(self.images) + self.prompt


def chats(job: Export, split: str) -> Iterator[Chat]:
    for row, images in job.with_image_files(job.rows(split)):
        prompt, reply = (_MARKER.sub(f"<{_WORD_JOINER}", row[name][0]["content"]) for name in ("prompt", "completion"))
        yield Chat(row, prompt, reply, images)
