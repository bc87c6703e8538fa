"""Checkpoints in Redis.

A checkpoint is uploaded to a key of its own, and a small script then validates the lease and
renames that key. Scripts do not roll back, so each checks everything before it writes. All keys
share one hash tag, so they are in one slot of a Redis Cluster.
"""

import logging
import uuid
from contextlib import suppress
from typing import Any

import redis

from state.base import (
    CHECKSUM_SLICE,
    LEASE_SECONDS,
    QUARANTINE_SECONDS,
    FencingToken,
    LeaseLostError,
)
from state.redis_client import RedisAddress, RedisConnector

log = logging.getLogger(__name__)

UPLOAD_TTL_SECONDS = 120
PREAMBLE = """
local lease, fence, latest, previous, other = unpack(KEYS)
local owner, lease_ms = ARGV[1], ARGV[2]
"""
ACQUIRE = """
local holder = redis.call('GET', lease)
if holder and holder ~= owner and holder ~= ARGV[3] then return false end
redis.call('SET', lease, owner, 'PX', lease_ms)
redis.call('HSET', fence, 'owner', owner)
return redis.call('HINCRBY', fence, 'number', 1)
"""
# Returns the new owner if the lease was lost. PEXPIRE alone is allowed when Redis is full.
RENEW = """
local holder, last = redis.call('GET', lease), redis.call('HMGET', fence, 'owner', 'number')
if holder and holder ~= owner then return holder end
if not holder and last[1] ~= owner and tonumber(last[2] or 0) >= tonumber(ARGV[3]) then
    return last[1]
end
if holder then
    redis.call('PEXPIRE', lease, lease_ms)
else
    redis.call('SET', lease, owner, 'PX', lease_ms)
end
if last[1] ~= owner then redis.call('HSET', fence, 'owner', owner, 'number', ARGV[3]) end
"""
RELEASE = "redis.call('DEL', lease)"
SAVE = f"""
local checksum, length, overwrite_previous = ARGV[4], tonumber(ARGV[5]), ARGV[6] == '1'
local saved = redis.call('GETRANGE', latest, {CHECKSUM_SLICE.start}, {CHECKSUM_SLICE.stop - 1})
if saved == checksum then
    redis.call('DEL', other)
elseif redis.call('STRLEN', other) ~= length then
    return redis.error_reply('the upload was evicted')
else
    if redis.call('EXISTS', latest) == 1 then redis.call('RENAME', latest, previous) end
    redis.call('RENAME', other, latest)
    redis.call('PERSIST', latest)
end
if overwrite_previous then
    -- COPY needs Redis 6.2; an older server keeps no previous checkpoint until the next save.
    redis.call('DEL', previous)
    redis.pcall('COPY', latest, previous)
end
"""
QUARANTINE = f"""
if redis.call('EXISTS', other) == 1 or redis.call('EXISTS', latest, previous) < 2 then return end
redis.call('RENAME', latest, other)
redis.call('EXPIRE', other, {QUARANTINE_SECONDS})
redis.call('RENAME', previous, latest)
"""


class RedisStore:
    """``?name=`` in the URL keeps several models apart in one database."""

    def __init__(self, url: str) -> None:
        address = RedisAddress.parse(url)
        self.name = address.display_name
        self._connector = RedisConnector(address)
        self._prefix = f"nplsa:{{{address.model_name or 'default'}}}:"

    def load(self, older: bool = False) -> bytes | None:
        with self._connector.connect() as client:
            data: bytes | None = client.get(self._prefix + ("previous" if older else "latest"))
            return data

    def get_checksum(self) -> bytes:
        with self._connector.connect() as client:
            key = self._prefix + "latest"
            return bytes(client.getrange(key, CHECKSUM_SLICE.start, CHECKSUM_SLICE.stop - 1))

    def get_owner(self) -> str | None:
        self._connector.follow_primary()
        with self._connector.connect() as client:
            owner = client.get(self._prefix + "lease")
            return str(owner.decode()) if owner else None

    def acquire(self, owner: str, dead_owner: str | None = None) -> FencingToken | None:
        if not (fence := self._run_script(ACQUIRE, owner, [dead_owner or ""])):
            return None
        self._warn_if_not_durable()
        return FencingToken(owner, fence)

    def renew(self, token: FencingToken) -> None:
        self._connector.follow_primary()
        self._run_fenced(token, "")

    def release(self, token: FencingToken) -> None:
        self._run_fenced(token, RELEASE)

    def save(
        self, token: FencingToken, checkpoint: bytes, overwrite_previous: bool = False
    ) -> None:
        upload_key = f"{self._prefix}upload:{token.fence}"
        with self._connector.connect() as client:
            client.set(upload_key, memoryview(checkpoint), ex=UPLOAD_TTL_SECONDS)
        arguments = (checkpoint[CHECKSUM_SLICE], len(checkpoint), int(overwrite_previous))
        self._run_fenced(token, SAVE, *arguments, other_key=upload_key)

    def quarantine_latest(self, token: FencingToken) -> str:
        key = f"{self._prefix}damaged:{uuid.uuid4().hex[:8]}"
        self._run_fenced(token, QUARANTINE, other_key=key)
        return f"the key {key}"

    def close(self) -> None:
        self._connector.close()

    def _run_fenced(
        self, token: FencingToken, script: str, *arguments: object, other_key: str = ""
    ) -> None:
        """Run ``script`` after renewing the lease, or raise ``LeaseLostError``."""
        current_owner = self._run_script(
            RENEW + script, token.owner, [token.fence, *arguments], other_key
        )
        if current_owner:
            raise LeaseLostError(f"{self.name} was taken over by {current_owner.decode()}")

    def _run_script(
        self, script: str, owner: str, arguments: list[object], other_key: str = ""
    ) -> Any:
        keys = [self._prefix + name for name in ("lease", "fence", "latest", "previous")]
        keys += [other_key] if other_key else []
        lease_milliseconds = int(LEASE_SECONDS * 1000)
        with self._connector.connect() as client:
            return client.eval(
                PREAMBLE + script, len(keys), *keys, owner, lease_milliseconds, *arguments
            )

    def _warn_if_not_durable(self) -> None:
        # Hosted servers often forbid CONFIG.
        with self._connector.connect() as client, suppress(redis.RedisError, KeyError):
            config = client.config_get("appendonly") | client.config_get("maxmemory-policy")
            if config["appendonly"] != "yes" or config["maxmemory-policy"] != "noeviction":
                log.warning(
                    "%s may lose checkpoints: set appendonly yes and maxmemory-policy noeviction",
                    self.name,
                )
