"""Fills the rendered parts of the docs from the shared tables: `python -m toolchain.docs`."""

import re
from pathlib import Path

from roughcast_codegen.files import write_atomically
from roughcast_codegen.templating import render
from toolchain import ROOT
from toolchain.headers import all_tables

RENDERED = re.compile(r"^(<!-- rendered: (\S+) -->\n).*?^(<!-- end -->)$", re.DOTALL | re.MULTILINE)


def stale_pages() -> dict[Path, str]:
    """Each page that is out of date, with the text that it should have."""
    stale = {}
    for page in (*ROOT.glob("docs/**/*.md"), *ROOT.glob("hardware/*.md")):
        text = page.read_text(encoding="utf-8")
        fresh = RENDERED.sub(
            lambda part: part[1] + render(f"docs/{part[2]}.md.j2", **all_tables()) + part[3], text
        )
        if fresh != text:
            stale[page] = fresh
    return stale


if __name__ == "__main__":
    for stale_page, fresh_text in stale_pages().items():
        write_atomically(stale_page, fresh_text)
