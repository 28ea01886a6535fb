"""Finding the lines that state an error, in a tool's output or in a pasted trace."""

import re

_LONGEST_LINE = 300
_MOST_LINES = 40
_ENDS = 600
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")

_MESSAGE = re.compile(
    r"""
    \b(?: [\w.]{0,80} (?:Error|Exception) (?:\ \[\w+\])? :(?!:)\ +\S   # Python, JavaScript, Java
        | (?i: error | fatal | panic ) (?: \[\w+\] | \ [A-Z]+\d+ )? :\ +\S  # compilers, git, Go
        | panicked\ at\b | npm\ (?:ERR!|error)\ | Exception\ in\ thread\b
        | go:\d+:\d+:\ \S )
    """,
    re.VERBOSE,
)
_OTHER_SIGNS = re.compile(
    r"""
    ^\W{0,12} (?: FAIL(?:ED|URE)?\b | ERROR\b | ERR_\w | [Ee]rror\ [A-Za-z] | Failed\ to\b
                | [\w.]+ (?:Error|Exception) \s*$ )
    | \[(?:ERROR|FATAL|error)\] | \ (?:ERROR|FATAL)\ +[\[A-Za-z] | \bBUILD\ FAILED | \bbuild\ failed
    | ^\s*\d+:\d+\ +error\ | \ error\ -\ | \ \([\w:]+ (?:Error|Exception) \)\s*$  # ESLint, Ruby
    | (?: command|Module|module )\ not\ found | No\ such\ file\ or | [Pp]ermission\ denied
    | Segmentation\ fault | is\ not\ recognized\ as | undefined\ reference\ to
    | ^E\ {3}\S | ^\s*[●✕×✗]\   # pytest, Jest and Vitest
    """,
    re.VERBOSE,
)
# Only a line with one of these clues is matched in full. Each begins with plain letters, for which
# a search is many times quicker than for alternatives.
_CLUES = [
    re.compile(clue, re.MULTILINE)
    for clue in (r"rror(?:[:\[\]\x1b]| [-\w\[ ]|\)?\r?$)", r"xception(?:[: ]|\r?$)", "ERR", "FAIL")
]
_RARE_CLUES = (
    *("ailed", "atal:", "FATAL", "panic", "not found", "No such", "denied", "n fault", ".go:"),
    *("not recognized", "undefined ref", "E   ", "●", "✕", "×", "✗"),
)
"""These count only if the start or the end of the output has them, as it does after a failure."""
_SOURCE_CODE = re.compile(r"[\s+-]*(?:except|raise|throw|catch|class|if|elif|return|#|//)\s")

_FRAME = re.compile(r' at (?:\S+ ){0,3}\(?\S+:\d+| File "| Traceback \(| --> | goroutine \d')
_PLACE_OR_NUMBER = re.compile(
    r"[/\\]|[a-z][:(]\d+[:,)]|\.\w{1,4}:\d|^\W*(?:0x[\da-f]+|[\d.:,-]+\w{0,2})\W*$"
)


def error_lines(output: str) -> list[str]:
    """Return the distinct error lines of a tool's output, the first and last of very many."""
    places = [found.start() for clue in _CLUES for found in clue.finditer(output)]
    ends = output[:_ENDS] + output[_ENDS:][-_ENDS:]
    for clue in filter(ends.__contains__, _RARE_CLUES):
        places += (found.start() for found in re.finditer(re.escape(clue), output))
    lines: dict[str, None] = {}
    end = -1
    for at in sorted(places):
        if at > end:
            start, end = output.rfind("\n", 0, at) + 1, output.find("\n", at) % (len(output) + 1)
            lines[output[start : min(end, start + 2 * _LONGEST_LINE)]] = None
    errors = [line.strip()[:_LONGEST_LINE] for line in map(uncoloured, lines) if _is_error(line)]
    del errors[_MOST_LINES // 2 : -_MOST_LINES // 2]
    return errors


def pasted_messages(text: str) -> list[str]:
    """Return the error messages in a trace, without its frames, paths and numbers.

    A search box turns line breaks into spaces, so a trace on one line counts too.
    """
    text = uncoloured(text)
    if "\n" in text.strip():
        lines = error_lines(text)
    else:
        lines = [text[found.start() :][:_LONGEST_LINE]] if (found := _MESSAGE.search(text)) else []
    messages = (without_places(_FRAME.split(line, maxsplit=1)[0]) for line in lines)
    return list(dict.fromkeys(filter(None, messages)))


def without_places(message: str) -> str:
    """Return an error message without the paths and numbers that differ from run to run."""
    return " ".join(word for word in message.split() if not _PLACE_OR_NUMBER.search(word))


def uncoloured(output: str) -> str:
    return _COLOUR.sub("", output)


def _is_error(line: str) -> bool:
    return not _SOURCE_CODE.match(line) and bool(_OTHER_SIGNS.search(line) or _MESSAGE.search(line))
