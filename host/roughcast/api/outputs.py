"""A command never writes over what it reads."""

from pathlib import Path

from roughcast.data.tables import Table
from roughcast.learn.dataset.recorded import recording_paths
from roughcast_codegen.errors import InputError


def refuse_to_overwrite(table: Table, output: Path) -> None:
    sources = [source for source in (table.path, *recording_paths(table).values()) if source.exists()]
    if output.is_dir():
        raise InputError(f"{output} is a folder; give the output the name of a file")
    if output.exists() and any(map(output.samefile, sources)):
        raise InputError(f"{output} is one of the files being read; give the output another name")
