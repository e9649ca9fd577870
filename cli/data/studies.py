"""teamdb studies"""

import teamdb
from teamdb.cli.terminal.options import Format, RowFormat
from teamdb.cli.terminal.output import print_frame


def studies(form: Format = RowFormat.TABLE) -> None:
    """List the loaded studies."""
    with teamdb.connect() as db:
        print_frame(teamdb.studies(db), form)
