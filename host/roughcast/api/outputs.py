"""A command never writes over what it reads."""

from pathlib import Path

from roughcast.data.tables import Table
from roughcast.learn.dataset.recorded import recording_paths
from roughcast_codegen.errors import InputError
from roughcast_codegen.files import refuse_if_read


def refuse_to_overwrite(table: Table, output: Path) -> None:
    if output.is_dir():
        raise InputError(f"{output} is a folder; give the output the name of a file")
    refuse_if_read(output, [table.path, *recording_paths(table).values()])
