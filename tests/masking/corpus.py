"""Forms in which secrets appear in chats, and harmless text that looks like them.

The forms are model-written, one a line, after the kinds that gitleaks and detect-secrets cover.
`⟦…⟧` marks a secret, and `⏎` a line break. `‹a32›` stands for 32 random characters of an alphabet,
so that this folder holds nothing that a scanner would take for a leak.
"""

import random
import re
import string
from pathlib import Path

_ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "d": string.digits,
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "u": string.ascii_uppercase + string.digits,
}


def forms(name):
    """Return the lines of one of this folder's lists, without its headings."""
    lines = Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("## ")]


def expand(form):
    """Return a form's text, and the secrets in it."""
    choose = random.Random(form).choices
    text = re.sub(r"‹(\w)(\d+)›", lambda m: "".join(choose(_ALPHABETS[m[1]], k=int(m[2]))), form)
    text = text.replace("⏎", "\n")
    return re.sub("[⟦⟧]", "", text), re.findall("⟦(.*?)⟧", text, re.DOTALL)


def leaks(form, redact):
    """Whether any four characters in a row of a secret are left, beyond those around it."""
    text, secrets = expand(form)
    masked, around = redact(text)[0], text
    for secret in secrets:
        around = around.replace(secret, "\0")
    pieces = {secret[at : at + 4] for secret in secrets for at in range(max(len(secret) - 3, 1))}
    return any(masked.count(piece) > around.count(piece) for piece in pieces)
