"""The simulated machines by the name of their process."""

import re
from collections.abc import Iterable

from roughcast.processes.grinder import Grinder
from roughcast.processes.lathe import Lathe
from roughcast.processes.machine_tool import MachineTool
from roughcast.processes.mill import Mill
from roughcast_codegen.errors import InputError

MACHINES: dict[str, type[MachineTool]] = {machine.process: machine for machine in (Grinder, Lathe, Mill)}

# Words that only one process has in the names of its parameters. The first process that matches is taken.
TYPICAL_WORDS = {
    "grinding": {"wheel", "grit", "dressing", "infeed"},
    "turning": {"rev", "ipr", "nose", "insert"},
    "milling": {"tooth", "teeth", "flutes", "ipt", "stepover", "spindle"},
}


def machine_for(process: str) -> type[MachineTool]:
    """The machine for "grinding", "turning" or "milling"."""
    if process not in MACHINES:
        raise InputError(f"the process must be one of {', '.join(MACHINES)}, not {process!r}")
    return MACHINES[process]


def suggested_process(parameters: Iterable[str]) -> str | None:
    """The process that parameters with these names belong to, or None if they do not tell."""
    names = set(parameters)
    known = {process: len(names & {*machine.usual_levels}) for process, machine in MACHINES.items()}
    best = [process for process, count in known.items() if count == max(known.values())]
    if len(best) == 1:
        return best[0]
    words = set(re.findall("[a-z]+", " ".join(names).lower()))
    return next((process for process in best if words & TYPICAL_WORDS[process]), None)
