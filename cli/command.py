"""How every command reads its options."""

from typing import Any

import typer
from typer.core import TyperCommand


class Command(TyperCommand):
    """Refuses an option of one value that is given twice, where Typer would keep the last in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given: list[Any] = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            if given.count(option) > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                raise typer.BadParameter("It is given twice, and takes one value. Keep one.", ctx, option)
        return super().parse_args(ctx, args)


def install(app: typer.Typer) -> None:
    """Make all of the app's commands, and those of its groups, read their options so."""
    for command in app.registered_commands:
        command.cls = Command
    for group in app.registered_groups:
        if group.typer_instance:
            install(group.typer_instance)
