"""The look that all commands share."""

import typer


def command_group(description: str) -> typer.Typer:
    """Plain help, which starts quicker than rich's, and no tracebacks of typer's own."""
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
