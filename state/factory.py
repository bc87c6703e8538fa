"""Opening the store for a URL."""

from pathlib import Path

from state.base import SQLITE_SCHEME, Store


def open_store(url: str) -> Store:
    if url.startswith(SQLITE_SCHEME):
        from state.sqlite import SqliteStore

        return SqliteStore(Path(url.removeprefix(SQLITE_SCHEME)).expanduser())
    from state.redis import RedisStore

    return RedisStore(url)
