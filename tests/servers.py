"""Servers that tests start and stop many times."""

# These halve the processor time of a start: such a server ends before optimized code would pay for itself, and the
# classes that Java would verify come from jars whose sums teamdb has checked.
QUICK_JAVA = "-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"


def environment(home):
    """The variables that give teamdb this home, and a server that starts quickly."""
    return {"TEAMDB_HOME": str(home), "JAVA_TOOL_OPTIONS": QUICK_JAVA}


def move_to(home, monkeypatch):
    for name, value in environment(home).items():
        monkeypatch.setenv(name, value)


def empty(db):
    db.query("MATCH (n) WHERE NOT n:TeamdbStore DETACH DELETE n", write=True)
