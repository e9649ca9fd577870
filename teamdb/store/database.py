"""Running statements on Neo4j, and explaining its failures. `teamdb.store.connection` opens a connection."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self, TypeVar

import neo4j
from neo4j import exceptions

from teamdb import cypher
from teamdb.errors import DatabaseError, TeamdbError
from teamdb.store.server.process import USERNAME, LocalServer
from teamdb.store.values import plain

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
Table = tuple[list[str], list[list[Any]]]
Result = TypeVar("Result")

QUERY_TIMEOUT_S = 300
_CANNOT_WRITE = re.compile(
    r"Neo\.DatabaseError\.\S+ (Could not append transaction|The database has encountered a critical)"
)


class Transaction:
    """Runs teamdb's own statements, by name, inside one transaction."""

    def __init__(self, transaction: neo4j.ManagedTransaction) -> None:
        self._transaction = transaction

    def run(self, statement: str, /, **parameters: Any) -> list[Row]:
        result = self._transaction.run(cypher.statement(statement), parameters)
        keys = result.keys()
        return [dict(zip(keys, record, strict=True)) for record in result]


class Database:
    """A connection to one Neo4j database. Get one from `connect`, and close it or use it in a `with` block."""

    def __init__(
        self,
        uri: str,
        username: str,
        password: str | None,
        database: str | None = None,
        server: LocalServer | None = None,
    ) -> None:
        if "@" in uri:
            raise TeamdbError("NEO4J_URI cannot hold a user or password. Use NEO4J_USERNAME and NEO4J_PASSWORD.")
        self.uri = uri
        self.name = database
        # This is None for a server that teamdb does not run itself.
        self.server = server
        self.before_first_write: Callable[[Database], None] | None = None
        self.auth = (username, password) if password else None
        try:
            self.driver = neo4j.GraphDatabase.driver(
                uri,
                auth=self.auth,
                telemetry_disabled=True,
                notifications_min_severity="OFF",
                connection_timeout=10,
                # A pooled connection may date from before a restart.
                liveness_check_timeout=0,
                max_transaction_retry_time=10,
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise TeamdbError(f"{uri} is not a Neo4j address such as bolt://localhost:7687: {error}") from None

    @classmethod
    def of(cls, server: LocalServer) -> Self:
        """A bare connection to a server of teamdb's own, which is started if need be.

        Args:
            server: The server.
        Returns:
            A connection whose database has not been checked, as one from `connect` has.
        """
        return cls(server.start().uri, USERNAME, server.password, "neo4j", server)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection. The server keeps running."""
        self.driver.close()

    def query(
        self,
        text: str,
        parameters: Mapping[str, Any] | None = None,
        /,
        *,
        write: bool = False,
        timeout_s: float = QUERY_TIMEOUT_S,
        **more: Any,
    ) -> pd.DataFrame:
        """Run Cypher and return its rows.

        Args:
            text: The Cypher.
            parameters: The values of its `$parameters`, by name.
            write: Let the query change the database.
            timeout_s: Seconds after which the query is stopped.
            more: Further values of `$parameters`, as keywords.
        Returns:
            The query's rows. Nodes and relationships come back as dictionaries of their properties.
        """
        import pandas as pd

        columns, rows = self.rows(text, {**(parameters or {}), **more}, write=write, timeout_s=timeout_s)
        return pd.DataFrame(rows, columns=columns)

    def rows(
        self, text: str, parameters: Mapping[str, Any], *, write: bool = False, timeout_s: float = QUERY_TIMEOUT_S
    ) -> Table:
        """Run Cypher as `query` does, without pandas.

        Args:
            text: The Cypher.
            parameters: The values of its `$parameters`, by name.
            write: Let the query change the database.
            timeout_s: Seconds after which the query is stopped.
        Returns:
            The column names, and the rows as plain lists.
        """
        if not write:
            return self.each(text, [parameters], timeout_s)[0]
        with self._session(write=True) as session:
            # Only an auto-commit transaction can run CALL { } IN TRANSACTIONS.
            return _table(session.run(neo4j.Query(text, timeout=timeout_s), dict(parameters)))

    def each(self, text: str, cases: Iterable[Mapping[str, Any]], timeout_s: float = QUERY_TIMEOUT_S) -> list[Table]:
        """Run one reading query many times, in one transaction that is never committed.

        Args:
            text: The Cypher.
            cases: For each run, the values of its `$parameters`.
            timeout_s: Seconds for all the runs together.
        Returns:
            For each run, what `rows` gives.
        """
        with self._session(write=False) as session, session.begin_transaction(timeout=timeout_s) as transaction:
            tables = [_table(transaction.run(text, dict(parameters))) for parameters in cases]
            transaction.rollback()
            return tables

    def read(self, statement: str, /, **parameters: Any) -> list[Row]:
        """Run one of teamdb's own reading statements.

        Args:
            statement: Its path under cypher/, without the suffix, such as "graph/studies".
            parameters: The values of its `$parameters`.
        Returns:
            A dictionary for each row.
        """
        with self._session(write=False) as session:
            return session.execute_read(lambda transaction: Transaction(transaction).run(statement, **parameters))

    def write(self, work: Callable[[Transaction], Result]) -> Result:
        """As `transact`, after setting the database up for teamdb if this is the first write to it.

        Args:
            work: Runs teamdb's own statements on the transaction that it is given.
        Returns:
            What `work` returns.
        """
        set_up = self.before_first_write
        if set_up:
            set_up(self)
            self.before_first_write = None
        return self.transact(work)

    def transact(self, work: Callable[[Transaction], Result]) -> Result:
        """Do `work` wholly or not at all.

        Args:
            work: Runs teamdb's own statements. It is run again after a passing fault such as a deadlock.
        Returns:
            What `work` returns.
        """
        with self._session(write=True) as session:
            return session.execute_write(lambda transaction: work(Transaction(transaction)))

    @contextmanager
    def _session(self, *, write: bool) -> Iterator[neo4j.Session]:
        mode = neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS
        if self.server:
            self.server.wait_while_purged()
        try:
            # In a cluster, only shared bookmarks make a later session see what an earlier one wrote.
            # teamdb's own server needs none, and after a restore they would wait for writes that it no longer has.
            bookmarks = None if self.server else self.driver.execute_query_bookmark_manager
            with self.driver.session(
                database=self.name, default_access_mode=mode, fetch_size=-1, bookmark_manager=bookmarks
            ) as session:
                yield session
        except exceptions.AuthError:
            raise DatabaseError(f"{self.uri} refused the login. Check NEO4J_USERNAME and NEO4J_PASSWORD.") from None
        except (exceptions.ServiceUnavailable, exceptions.SessionExpired, exceptions.ConnectionPoolError) as error:
            raise DatabaseError(
                f"Neo4j does not answer at {self.uri}. Check that it runs (teamdb db status) and try again."
            ) from error
        except exceptions.Neo4jError as error:
            raise DatabaseError(self._local_failure(error) or _explained(error)) from error

    def _local_failure(self, error: exceptions.Neo4jError) -> str | None:
        """Deal with a failure of teamdb's own server as a whole, if this is one, and say what to do."""
        if self.server and _CANNOT_WRITE.match(f"{error.code} {error.message}"):
            self.server.kill()
            return (
                "Neo4j could not write, and was stopped. What it had finished before is safe.\n"
                f"Check that the disk of {self.server.folder} is not full, and run the command again."
            )
        if self.server and "DatabaseUnavailable" in (error.code or ""):
            return (
                f"The database did not open. The reason is in {self.server.folder / 'logs' / 'debug.log'}.\n"
                "After a full disk or a power cut, run: teamdb db start --repair"
            )
        return None


def _table(result: neo4j.Result) -> Table:
    return list(result.keys()), [[plain(value) for value in record] for record in result]


def _explained(error: exceptions.Neo4jError) -> str:
    code = error.code or ""
    message = error.message or str(error)
    if code.endswith("AccessMode") or "read access mode" in message or "can only be executed in an implicit" in message:
        return "This query would change the database. To allow that, add --write (in Python, write=True)."
    if "TransactionTimedOut" in code:
        return "The query ran past its time limit. Narrow it, or raise --timeout (in Python, timeout_s)."
    if "OutOfMemory" in code:
        return "Neo4j ran out of memory for this transaction. For the local server, raise TEAMDB_HEAP and restart it."
    if ".DatabaseError." in code or "DatabaseUnavailable" in code:
        return (
            f"Neo4j could not finish: {message}\nWhat it had finished before is safe. Check that its disk is not full, "
            "restart it, and run the command again."
        )
    return f"Neo4j: {message}"
