"""Finding a column by its name as a user would type it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence

from roughcast.data.units import split_unit, standard_unit, unit_key
from roughcast_codegen.errors import InputError

_MAX_LISTED = 30


def fold(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    plain = unicodedata.normalize("NFKC", name).casefold().replace("μ", "u")
    return re.sub(r"[\W_]", "", plain) or plain


def stem(name: str) -> str:
    """A name folded, and without its unit."""
    return fold(split_unit(name)[0])


def listing(names: Iterable[str]) -> str:
    quoted = [repr(name) for name in names]
    more = len(quoted) - _MAX_LISTED
    return ", ".join(quoted[:_MAX_LISTED]) + (f" and {more} more" if more > 0 else "")


def _same_quantity(spelling: str, word: str, name: str) -> bool:
    """Whether `spelling` is `word`, a word for the column `name`, and no unit tells them apart."""
    units = {unit_key(standard_unit(*split_unit(text))[0]) for text in (spelling, word, name)}
    return stem(spelling) == stem(word) and len(units - {""}) <= 1


def matches(spelling: str, names: Sequence[str], aliases: Mapping[str, Sequence[str]]) -> list[str]:
    """The names that fit `spelling` best. Letter case counts only where it must: f is not F."""
    spelling = spelling.strip()
    tests: tuple[Callable[[str], bool], ...] = (
        lambda name: name == spelling,
        lambda name: split_unit(name)[0] == spelling,
        lambda name: fold(name) == fold(spelling),
        lambda name: _same_quantity(spelling, name, name),
        lambda name: any(_same_quantity(spelling, alias, name) for alias in aliases.get(name, ())),
    )
    return next(filter(None, ([name for name in names if test(name)] for test in tests)), [])


def find_name(spelling: str, names: Sequence[str], aliases: Mapping[str, Sequence[str]], file: object) -> str:
    found = matches(spelling, names, aliases)
    if not found:
        raise InputError(f"{file} has no column {spelling!r}; its columns are {listing(names)}")
    if len(found) > 1:
        raise InputError(f"{file}: {spelling!r} could be any of {listing(found)}; give the name in full")
    return found[0]
