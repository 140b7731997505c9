"""`roughcast analyze`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roughcast.cli import options, table_options
from roughcast.cli.output import note, print_json, print_table, say

if TYPE_CHECKING:
    from roughcast.learn.analysis import Effect


def _cells(name: str, effect: "Effect") -> list[object]:
    f, p = ("", "") if effect.p is None else (f"{effect.f:.2f}", f"{effect.p:.2g}")
    return [name, f"{100 * effect.share:.1f} %", effect.df, f, p]


def command(
    table: table_options.TableFile,
    target: table_options.Target = None,
    inputs: table_options.Inputs = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="PAGE", help="The page of plots. [default: NAME-analysis.html]"
        ),
    ] = None,
    without_outliers: Annotated[
        bool, typer.Option("--without-outliers", help="Leave out the passes that are named as outliers.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Show which inputs move Ra: main effects, interactions, ANOVA and a regression."""
    from roughcast.api.analyze import SIGNIFICANT, study_table
    from roughcast.learn.dataset.choices import Choices
    from roughcast.report.account import reading_of

    page = output or Path(f"{table.stem}-analysis.html")
    study = study_table(table, page, Choices(target, inputs), without_outliers)
    tell, analysis = note if json else say, study.analysis
    tell(table_options.headed(reading_of(study.dataset)))
    tell("\n".join(["", study.verdict(), *study.cautions(), *study.dataset.remarks, ""]))
    if json:
        print_json(study.summary())
    else:
        pairs = {" × ".join(pair): e for pair, e in analysis.interactions.items() if (e.p or 0) < SIGNIFICANT}
        effects = [*analysis.anova.items(), ("(unexplained)", analysis.residual)]
        print_table(["input", "share", "df", "F", "p"], (_cells(*effect) for effect in effects))
        if pairs:
            say("")
            print_table(["interaction", "share", "df", "F", "p"], (_cells(*pair) for pair in pairs.items()))
        say(f"\n{study.equation()}\nR² {analysis.linear.r2:.4f} on these rows\n")
    tell(f"Wrote the plots to {page}")
