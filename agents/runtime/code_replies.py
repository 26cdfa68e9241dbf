"""Read what a target returned into a Call."""

import re
from typing import Any

from harness.llm.calls import CRASH, Call
from harness.llm.gateway import MOST_TOKENS
from harness.secrets import scrub, scrub_error
from harness.text import as_text, map_text, trim

KNOWN_KEYS = {"reply", "steps", "tokens", "cost", "revision", "provider_error"}
TOKEN_KEYS = (("input", "output"), ("input_tokens", "output_tokens"), ("prompt_tokens", "completion_tokens"))
MOST_STEPS = 500
MOST_DOLLARS = 1e9
# A shorter piece of a prompt may turn up in a step by chance.
SHORTEST_PIECE = 16
# Where the user's code may put something of its own: {{passages}}, {passages}, or between two lines.
GAP = re.compile(r"\{\{?[\w .-]{1,80}\}\}?|\n")


def read(call: Call, value: Any, pieces: list[tuple[str, str]]) -> None:
    """What cannot be read is a crash. `pieces` come from `prompt_pieces`."""
    if isinstance(value, str):
        value = {"reply": value}
    if not isinstance(value, dict) or not ("reply" in value or value.get("provider_error")):
        shown = trim(scrub_error(as_text(value) or "None"), 300)
        note_crash(call, f"It must return text, or a dict with `reply`. It returned: {shown}")
        return
    steps = value.get("steps") or []
    if not isinstance(steps, list) or len(steps) > MOST_STEPS:
        note_crash(call, f"The `steps` that it returns must be a list of at most {MOST_STEPS}.")
        return
    steps = [step if isinstance(step, dict) else {"result": step} for step in steps]
    call.steps = map_text(steps, lambda text: _without_prompts(text, pieces))
    call.reply = scrub(as_text(value.get("reply")))
    call.finish_reason = "stop"
    unused = sorted(value.keys() - KNOWN_KEYS) + _take_usage(call, value)
    if unused:
        call.printed += f"Ratchet did not use these parts of what was returned: {', '.join(unused)}.\n"


def note_crash(call: Call, crash: str) -> None:
    """The error's first line says it in short."""
    summary = f"The target crashed: {trim(crash.splitlines()[-1], 300)}"
    call.finish_reason = CRASH
    call.error = summary if summary.endswith(crash) else f"{summary}\n\n{crash}"


def prompt_pieces(filled: dict[str, str], written: dict[str, str]) -> list[tuple[str, str]]:
    """The texts by which each prompt is known in a step, with its name, longest first."""
    pieces = {text: name for name, text in filled.items()}
    for name, text in written.items():
        pieces |= {piece.strip(): name for piece in GAP.split(text)}
    long_enough = [(piece, name) for piece, name in pieces.items() if len(piece) >= SHORTEST_PIECE]
    return sorted(long_enough, key=lambda pair: -len(pair[0]))


def _without_prompts(text: str, pieces: list[tuple[str, str]]) -> str:
    """The judge reads steps, and must never see a prompt."""
    if len(text) >= SHORTEST_PIECE:
        for piece, name in pieces:
            text = text.replace(piece, f"[the {name} prompt]")
    return text


def _take_usage(call: Call, value: dict[str, Any]) -> list[str]:
    """Return the names of the figures that cannot be right, which stay unknown."""
    unusable = []
    if _is_amount(value.get("cost"), MOST_DOLLARS):
        call.cost = float(value["cost"])
    elif value.get("cost") is not None:
        unusable.append("cost")
    counts = _token_counts(value.get("tokens") or 0)
    if all(_is_amount(count, MOST_TOKENS) for count in counts):
        call.input_tokens, call.output_tokens = map(round, counts)
    else:
        unusable.append("tokens")
    return unusable


def _is_amount(value: Any, most: float) -> bool:
    return type(value) in (int, float) and 0 <= value <= most


def _token_counts(tokens: Any) -> tuple[Any, Any]:
    """One number, or the two under the names that common clients use."""
    if not isinstance(tokens, dict):
        return 0, tokens
    for sent, received in TOKEN_KEYS:
        if sent in tokens and received in tokens:
            return tokens[sent], tokens[received]
    return None, None
