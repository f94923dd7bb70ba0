"""`--help` shows the options that most people need, and `--help-all` shows every one."""

from typing import Any

HELP_ALL = "--help-all"
SEE_THE_REST = f"{HELP_ALL} after a command shows all of its options."
COMMON = {
    *("--target", "--labels", "-k", "--out", "--force", "--exclude", "--groups", "--covariates"),
    *("--cohort", "--task", "--positive", "--kind", "--model", "--at-time", "--recentre"),
}
NAME_WIDTH = 15


def short_help(console: Any, options: Any, panel: Any) -> None:
    """The first sentence on each common option, on the files, and on each command."""
    from rich.table import Table  # only help needs it

    grid = Table.grid(padding=(0, 2))
    grid.add_column(min_width=NAME_WIDTH, style="cyan")
    for entry in panel.entries:
        flags = [name for name in (*entry.shorts, *entry.names[:1]) if name.startswith("-")]
        if not flags or COMMON.intersection(flags):
            lines = console.render_lines(entry.description, options.update(width=1000), pad=False)
            text = " ".join("".join(part.text for part in line).strip() for line in lines)
            name = " ".join(flags) or entry.positional_label or entry.names[0]
            grid.add_row(name, text.partition(". ")[0].rstrip(".") + ".")
    if grid.row_count:
        console.print(grid, markup=False)
