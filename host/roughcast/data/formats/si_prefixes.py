"""Numbers in LabVIEW's SI notation, where -64.3985m is -0.0643985."""

import re

_EXPONENTS = {"f": -15, "p": -12, "n": -9, "u": -6, "µ": -6, "μ": -6, "m": -3, "k": 3, "M": 6, "G": 9}
_PREFIXED = re.compile(rf"[+-]?\d+(?:[.,]\d*)?[{''.join(_EXPONENTS)}]")
_AT_CELL_END = {prefix: re.compile(rf'{prefix}(?<=\d{prefix})(?![^\s,;|"])') for prefix in _EXPONENTS}


def with_exponent(cell: str) -> str:
    """Any other cell stays as it is."""
    return f"{cell[:-1]}e{_EXPONENTS[cell[-1]]}" if _PREFIXED.fullmatch(cell) else cell


def with_exponents(text: str) -> str:
    """The same for whole lines, quickly. It may also change a word, so use only the numbers."""
    for prefix, exponent in _EXPONENTS.items():
        if prefix in text:
            text = _AT_CELL_END[prefix].sub(f"e{exponent}", text)
    return text
