"""teamdb predict"""

import teamdb
from teamdb.cli.terminal.options import Format, Model, Recording, RowFormat, Study, Target
from teamdb.cli.terminal.output import print_frame


def predict(
    recording: Recording,
    target: Target = None,
    model: Model = None,
    study: Study = None,
    form: Format = RowFormat.TABLE,
) -> None:
    """Score each segment of a recording, and the whole, with models that never saw its team.

    Example: teamdb predict simulated-03 --target communication
    """
    from teamdb.learn import predict

    with teamdb.connect() as db:
        print_frame(predict(db, recording, target, model=model, study=study), form)
