"""Builds edge/ into roughcast_codegen/built. `python -m toolchain [STEP]...` runs it by hand."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EDGE = ROOT / "edge"
BUILT = ROOT / "codegen" / "roughcast_codegen" / "built"

# The package is not installed yet while it is being built.
sys.path.insert(0, str(ROOT / "codegen"))
