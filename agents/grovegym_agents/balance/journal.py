"""Finished tasks on disk, so that a run which was killed goes on where it stopped."""

import hashlib
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import grovegym
import grovegym_agents
from grovegym.errors import InputError

APPLICATION = 0x67726F76  # marks the file as ours
FORMAT = 1
KEPT_SECONDS = 30 * 86400  # for the runs that nobody resumed


class Journal:
    """Results are found by what was computed, so several runs may share a file, or a result."""

    def __init__(self, path: Path) -> None:
        self._path, self._run = path, secrets.token_hex(8)
        self.resumed = 0  # results that an earlier run had saved
        with self._explaining():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(path, timeout=60, isolation_level=None)
        try:
            self._prepare()
        except InputError:
            self.close()
            raise

    def get(self, task: str) -> str | None:
        key = _key(task)
        found = self._execute("SELECT result, run FROM results WHERE key = ?", key)
        if not found:
            return None
        if found[0][1] != self._run:
            self._execute("UPDATE results SET run = ? WHERE key = ?", self._run, key)
            self.resumed += 1
        return str(found[0][0])

    def put(self, task: str, result: str) -> None:
        row = _key(task), result, self._run, time.time()
        self._execute("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?)", *row)

    def forget_this_run(self) -> None:
        oldest = time.time() - KEPT_SECONDS
        self._execute("DELETE FROM results WHERE run = ? OR saved < ?", self._run, oldest)

    def close(self) -> None:
        self._database.close()

    def _prepare(self) -> None:
        self._execute("BEGIN IMMEDIATE")
        if not self._execute("SELECT name FROM sqlite_master"):
            self._execute(f"PRAGMA application_id = {APPLICATION}")
            self._execute(f"PRAGMA user_version = {FORMAT}")
            self._execute("CREATE TABLE results (key TEXT PRIMARY KEY, result, run, saved)")
        marks = self._execute("PRAGMA application_id") + self._execute("PRAGMA user_version")
        self._execute("COMMIT")
        if marks != [(APPLICATION,), (FORMAT,)]:
            raise InputError(f"{self._path}: not a balance journal of format {FORMAT}")

    def _execute(self, statement: str, *values: object) -> list[tuple[object, ...]]:
        with self._explaining():
            return self._database.execute(statement, values).fetchall()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise InputError(f"{self._path}: cannot keep a journal there: {error}") from None


def _key(task: str) -> str:
    return hashlib.sha256(f"{code_version()}{task}".encode()).hexdigest()


@cache
def code_version() -> str:
    """Results of other code are never reused."""
    digest = hashlib.sha256()
    for package in (grovegym, grovegym_agents):
        for file in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()
