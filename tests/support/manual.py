"""The pages of the manual, and their examples."""

import re

from support import ROOT

GUIDES = ROOT / "docs" / "guide"
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/**/*.md")),
    *ROOT.glob("hardware/*.md"),
]


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
