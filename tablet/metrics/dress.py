"""Taking off what dresses a value in a reply: Markdown, LaTeX, code fences and a full stop."""

import re

MAX_SENTENCE = 500
"""Characters. A longer one is left whole."""
_FENCE = re.compile(r"```(?:[\w+-]*+[ \t\r]*+\n)?(.*?)(?:```|\Z)", re.DOTALL)

_DRESSED = re.compile(r"[*`$\\_]|\{,\}")
_WRAPPED = re.compile(
    r"(\*{1,3}|__|`|\$\$?)((?:\\\$|(?!\1).)++)\1|\\[(\[]((?:(?!\\[)\]]).)++)\\[)\]]|\\boxed\{(.*)\}", re.DOTALL
)
_FRACTION = re.compile(r"(\d?)\\[dt]?frac\{([^{}]*+)\}\{([^{}]*+)\}")
_LATEX = re.compile(r"\\(?:text(?:bf|it|rm)?|math(?:rm|bf))\{([^{}]*+)\}|\\([$%&_ ])|\{(,)\}|\\[,;!]")
BOLD = re.compile(r"\*\*((?:[^*]|\*(?!\*))*?[^*:\s])\*\*(?!:)")

_ABBREVIATION = r"(?<!\.\w)(?<!\b(?:St|Mr|Ms|Dr|Jr|Sr|Mt|Co|vs))(?<!\b(?:Mrs|Inc|Ltd))"
_STOP = re.compile(rf"{_ABBREVIATION}(?<=[^.])\.\Z|(?<=[^\W\d]\.)\.\Z|(?<=\d)\.\Z|(?<=\w)!\Z|。\Z")


def unstopped(text: str) -> str:
    """Without the mark that ends its sentence. That of `Inc.` stays."""
    return _STOP.sub("", text) if text.endswith((".", "!", "。")) else text


def undressed(text: str) -> str:
    """Without the Markdown and LaTeX that dress a value."""
    if not _DRESSED.search(text) or len(text) > MAX_SENTENCE:
        return text
    for _ in range(3):
        if wrapped := _WRAPPED.fullmatch(text):
            text = (wrapped[2] or wrapped[3] or wrapped[4] or "").strip()
    text = _FRACTION.sub(
        lambda parts: f"{parts[1]} {parts[2]}/{parts[3]}" if parts[1] else f"{parts[2]}/{parts[3]}", text
    )
    # Styles may be two deep.
    for _ in range(2):
        text = _LATEX.sub(lambda markup: "".join(markup.groups("")), text)
    return text.replace("\\times", "×")


def unbolded(text: str) -> str:
    return BOLD.sub(r"\1", text)


def code_blocks(text: str) -> list[str]:
    return [block.strip() for block in _FENCE.findall(text) if block.strip()] if "```" in text else []


def unfenced(text: str) -> str:
    """The last code block, if there is one."""
    return [text, *code_blocks(text)][-1]
