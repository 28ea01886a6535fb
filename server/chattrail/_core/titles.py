"""Finding the words that say what a chat is about."""

import re

_COMMAND = re.compile(r"[/$][A-Za-z][\w:.-]*(?:\s+|$)")
_PLACEHOLDER = re.compile(r"\[(?:Image|Pasted text|Request interrupted)\b[^\]\n]*\]")
_WORD = re.compile(r"\w+(?:'\w+)?")
_LONGEST_EMPTY_PROMPT = 200
_SESSION_COMMAND = re.compile(
    r"/(?:clear|compact|config|context|cost|effort|exit|fast|help|login|logout|mcp|model|new"
    r"|permissions|plugins?|quit|resume|status|theme|usage)(?:\s|$)"
)
_FILLER = """
    a again ahead all also and apply approve approved are both can carry continue cool correct
    could do does doing done fine finish first fix for from go going good got great hello hey hi
    i implement is it it's its just keep left let's lets lgtm like looks me next nice no nope not
    now of off ok okay on one option perfect plan please pls proceed rest resume retry right
    second so sounds still stop sure thank thanks that that's the them then there these this
    those thx to too try u up wait we where with work working works would yeah yep yes you yup
    continua continuar continúa continuer danke gracias ja merci nein non oui si sí sim vas weiter
    да давай дальше нет продолжай продолжить спасибо
    好 好的 是 是的 继续 繼續 请继续 谢谢 はい 続けて 続けてください 계속 네
"""
_FILLER_WORDS = frozenset(_FILLER.split())


def is_meaningful(prompt: str) -> bool:
    """Whether a prompt says anything by itself. "continue", "yes, do it" and "/clear" do not."""
    text = prompt.strip()
    if _SESSION_COMMAND.match(text):
        return False
    if len(text) > _LONGEST_EMPTY_PROMPT:
        return True
    if command := _COMMAND.match(text):
        text = text[command.end() :]
    words = _WORD.findall(_PLACEHOLDER.sub("", text).lower().replace("’", "'"))
    return any(len(word) > 1 and not word.isdigit() and word not in _FILLER_WORDS for word in words)
