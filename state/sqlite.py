"""Checkpoints in a SQLite file. Each call opens its own connection, so the store is thread-safe."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from nplsa.errors import NplsaError
from state.base import (
    CHECKSUM_SLICE,
    LEASE_SECONDS,
    QUARANTINE_SECONDS,
    SQLITE_SCHEME,
    FencingToken,
    LeaseLostError,
    StoreError,
)

SCHEMA = (
    "checkpoints (number INTEGER PRIMARY KEY, stamp BLOB NOT NULL, data BLOB NOT NULL)",
    "damaged (number INTEGER PRIMARY KEY, data BLOB NOT NULL)",
    "lease (one INTEGER PRIMARY KEY, owner TEXT, fence INTEGER, until REAL)",
)
FROM_LATEST = "FROM checkpoints ORDER BY number DESC LIMIT 1"
PERMANENT_ERROR_CODES = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_CANTOPEN)
LOCK_TIMEOUT = 5


class SqliteStore:
    def __init__(self, path: Path, clock: Callable[[], float] = time.time) -> None:
        self.name = f"{SQLITE_SCHEME}{path}"
        self._path = path
        self._clock = clock

    def load(self, older: bool = False) -> bytes | None:
        data: bytes | None = self._read_value(f"SELECT data {FROM_LATEST} OFFSET ?", int(older))
        return data

    def get_checksum(self) -> bytes:
        return self._read_value(f"SELECT stamp {FROM_LATEST}") or b""

    def get_owner(self) -> str | None:
        query = "SELECT owner FROM lease WHERE until > ?"
        owner: str | None = self._read_value(query, self._clock())
        return owner

    def acquire(self, owner: str, dead_owner: str | None = None) -> FencingToken | None:
        with self._begin_transaction() as database:
            current_owner, fence, expires_at = _read_lease(database)
            if expires_at > self._clock() and current_owner not in (owner, dead_owner):
                return None
            token = FencingToken(owner, fence + 1)
            self._write_lease(database, token)
            return token

    def renew(self, token: FencingToken) -> None:
        with self._begin_transaction(token) as database:
            expired_before = self._clock() - QUARANTINE_SECONDS
            database.execute("DELETE FROM damaged WHERE number < ?", (expired_before,))

    def release(self, token: FencingToken) -> None:
        with self._begin_transaction(token) as database:
            database.execute("UPDATE lease SET until = 0")

    def save(
        self, token: FencingToken, checkpoint: bytes, overwrite_previous: bool = False
    ) -> None:
        with self._begin_transaction(token) as database:
            latest = database.execute(f"SELECT stamp {FROM_LATEST}").fetchone()
            if latest != (checkpoint[CHECKSUM_SLICE],):
                _append_checkpoint(database, checkpoint)
            if overwrite_previous:
                _append_checkpoint(database, checkpoint)
            self._write_lease(database, token)  # again, since a large write takes time

    def quarantine_latest(self, token: FencingToken) -> str:
        with self._begin_transaction(token) as database:
            # The row number is also the time from which the row expires.
            (last_row,) = database.execute("SELECT MAX(number) FROM damaged").fetchone()
            row = max(int(self._clock()), (last_row or 0) + 1)
            database.execute(f"INSERT INTO damaged SELECT ?, data {FROM_LATEST}", (row,))
            database.execute(
                f"DELETE FROM checkpoints WHERE number = (SELECT number {FROM_LATEST})"
            )
        return f"row {row} of the table damaged"

    def close(self) -> None:
        pass

    def _read_value(self, query: str, *parameters: object) -> Any:
        """Return the first column of the first row; None if there is no row or no database."""
        if not self._path.exists():
            return None
        with self._connect() as database:
            if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'lease'").fetchone():
                return None
            row = database.execute(query, parameters).fetchone()
        return row and row[0]

    def _write_lease(self, database: sqlite3.Connection, token: FencingToken) -> None:
        expires_at = self._clock() + LEASE_SECONDS
        database.execute("REPLACE INTO lease VALUES (1, ?, ?, ?)", (*token, expires_at))

    @contextmanager
    def _begin_transaction(self, token: FencingToken | None = None) -> Iterator[sqlite3.Connection]:
        """Open a write transaction that first validates and renews the lease of ``token``."""
        with self._connect() as database, database:
            database.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
            database.execute("BEGIN IMMEDIATE")
            for table in SCHEMA:
                database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            if token:
                owner, fence, expires_at = _read_lease(database)
                if owner != token.owner and (fence >= token.fence or expires_at > self._clock()):
                    raise LeaseLostError(f"{self.name} was taken over by {owner}")
                self._write_lease(database, token)
            yield database

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            database = sqlite3.connect(self._path, timeout=LOCK_TIMEOUT, isolation_level=None)
            with closing(database):
                yield database
        except sqlite3.Error as error:
            is_permanent = getattr(error, "sqlite_errorcode", 0) in PERMANENT_ERROR_CODES
            raise (NplsaError if is_permanent else StoreError)(f"{self.name}: {error}") from error


def _read_lease(database: sqlite3.Connection) -> tuple[str, int, float]:
    return database.execute("SELECT owner, fence, until FROM lease").fetchone() or ("", 0, 0.0)


def _append_checkpoint(database: sqlite3.Connection, checkpoint: bytes) -> None:
    """Insert ``checkpoint`` as the latest, and delete all others but the one before it."""
    database.execute(f"DELETE FROM checkpoints WHERE number < (SELECT number {FROM_LATEST})")
    # A bound parameter is copied while the GIL is held; blob I/O releases it.
    cursor = database.execute(
        "INSERT INTO checkpoints VALUES (NULL, ?, zeroblob(?))",
        (checkpoint[CHECKSUM_SLICE], len(checkpoint)),
    )
    with database.blobopen("checkpoints", "data", cursor.lastrowid or 0) as blob:
        blob.write(checkpoint)
