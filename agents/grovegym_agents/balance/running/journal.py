"""Finished tasks on disk, so that a run which was killed goes on where it stopped."""

import hashlib
import logging
import secrets
import sqlite3
import time
from pathlib import Path

from grovegym.errors import InputError

APPLICATION = 0x67726F76  # marks the file as ours
FORMAT = 1
KEPT_SECONDS = 30 * 86400  # for the runs that nobody resumed
LOCK_SECONDS = 30  # how long it waits for another run to finish writing

# SQLite's errors that come from what is in the file. The others come from a lock, a full or failing
# disk, or permissions. An error that Python or we raise has no code, and counts as SQLITE_ERROR.
_DAMAGE = {
    sqlite3.SQLITE_CONSTRAINT,
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_ERROR,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_TOOBIG,
}
_FAILURES = (sqlite3.Error, OSError, UnicodeError)

_log = logging.getLogger("grovegym")


class Journal:
    """Results are found by what was computed, so several runs may share a file, or a result.

    A journal that `is_cache` starts afresh if it is damaged, and is passed over while it is locked
    or its disk is full. Trouble with any other is an error, and the file is left as it is.
    """

    def __init__(self, path: Path, is_cache: bool = False) -> None:
        self._path, self._is_cache, self._run = path, is_cache, secrets.token_hex(8)
        self._database = sqlite3.connect(":memory:")
        self.resumed = 0  # results that an earlier run had saved
        self._has_warned = False
        try:
            self._open(path)
        except _FAILURES as error:
            if not self._recover(error):
                self._open(None)

    def get(self, task: str) -> str | None:
        key = _hash(task)
        found = self._execute("SELECT result, run FROM results WHERE key = ?", key)
        checksum, _, result = str(found[0][0] if found else "").partition(" ")
        if checksum != _hash(key + result):  # SQLite does not notice damage inside a value
            return None
        if found[0][1] != self._run:
            self._execute("UPDATE results SET run = ? WHERE key = ?", self._run, key)
            self.resumed += 1
        return result

    def put(self, task: str, result: str) -> None:
        key = _hash(task)
        row = key, f"{_hash(key + result)} {result}", self._run, time.time()
        self._execute("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?)", *row)

    def forget_this_run(self) -> None:
        oldest = time.time() - KEPT_SECONDS
        self._execute("DELETE FROM results WHERE run = ? OR saved < ?", self._run, oldest)

    def close(self) -> None:
        self._database.close()

    def _open(self, path: Path | None) -> None:
        self.close()
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(
            path or ":memory:", timeout=LOCK_SECONDS, isolation_level=None
        )
        execute = self._database.execute
        execute("BEGIN IMMEDIATE")
        if not execute("SELECT name FROM sqlite_master").fetchall():
            execute(f"PRAGMA application_id = {APPLICATION}")
            execute(f"PRAGMA user_version = {FORMAT}")
            execute("CREATE TABLE results (key TEXT PRIMARY KEY, result, run, saved)")
        pragmas = "application_id", "user_version", "quick_check"
        *marks, health = (execute(f"PRAGMA {name}").fetchone()[0] for name in pragmas)
        execute("COMMIT")
        if marks != [APPLICATION, FORMAT]:
            raise sqlite3.DatabaseError(f"it is not a balance journal of format {FORMAT}")
        if health != "ok":
            raise sqlite3.DatabaseError("it is damaged")

    def _execute(self, statement: str, *values: object) -> list[tuple[object, ...]]:
        try:
            return self._database.execute(statement, values).fetchall()
        except _FAILURES as error:
            if not self._recover(error):
                self._database.execute("PRAGMA busy_timeout = 0")  # one wait was enough
            return []

    def _recover(self, error: Exception) -> bool:
        """Replaces a damaged cache. False if the file is not damaged, and was left alone."""
        if not self._is_cache:
            self.close()
            raise InputError(
                f"{self._path}: cannot keep a journal there: {error}; name another file"
            ) from None
        if not _is_damage(error):
            self._warn(error)
            return False
        self.close()
        try:
            self._path.unlink(missing_ok=True)
            self._open(self._path)
        except _FAILURES as second:
            self._warn(second)
            self._open(None)
        return True

    def _warn(self, error: Exception) -> None:
        if not self._has_warned:
            self._has_warned = True
            note = "%s cannot be written (%s), so a stopped run may start over; see --journal."
            _log.warning(note, self._path, error)


def _is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)
    return not isinstance(error, OSError) and code & 0xFF in _DAMAGE  # the low byte is its kind


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
