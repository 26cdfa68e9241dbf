"""Where version 1 of the checks differs. A series that began with it is marked by it to the end."""

from decimal import Decimal

import regex

# Such as -1,234.5, .5 or 4.2e1, but not the 42 of v42.
NUMBER = regex.compile(
    r"""
    (?<![0-9A-Za-z_.])
    [-−]?
    (?:
        (?: \d{1,3} (?:,\d{3})+ (?!\d) | \d+ )  # The whole part, with or without commas.
        (?: \.\d+ )?
      | \.\d+
    )
    (?: [eE] [-+]? \d{1,3} )?
    """,
    regex.VERBOSE,
)


def last_number(text: str) -> Decimal | None:
    numbers = NUMBER.findall(text)
    if not numbers:
        return None
    return Decimal(numbers[-1].replace(",", "").replace("−", "-"))


def is_fenced(text: str) -> bool:
    """Each fence has a line of its own, and any language is `json`."""
    opening, _, rest = text.strip().partition("\n")
    return opening.rstrip() in ("```", "```json") and rest.rpartition("\n")[2].strip() == "```"
