"""Access control and limits on request bodies."""

import asyncio
import hmac
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.settings import is_loopback

MAX_BODY_BYTES = 4 << 20
BODY_TIMEOUT = 10
BODY_METHODS = ("POST", "PATCH")
PUBLIC_PATHS = ("/", "/healthz", "/readyz")
"""These hold no post and no topic. The page asks for the token itself."""
SECURITY_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class AccessMiddleware:
    """Requires the token if there is one. Otherwise it refuses requests from other origins, and a
    loopback service also refuses other host names, which DNS rebinding would use."""

    def __init__(self, app: ASGIApp, token: str | None, allow_any_host: bool) -> None:
        self._app = app
        self._allow_any_host = allow_any_host
        self._token = token.encode(errors="surrogateescape") if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SECURITY_HEADERS)
            await send(message)

        app = self._app
        try:
            self._check_access(Headers(scope=scope), scope["path"])
            if scope["method"] in BODY_METHODS:
                receive = await _buffer_body(receive)
        except HTTPException as error:
            app = JSONResponse({"detail": error.detail}, error.status_code, error.headers)
        await app(scope, receive, send_with_headers)

    def _check_access(self, headers: Headers, path: str) -> None:
        if self._token:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            is_valid = hmac.compare_digest(token.encode("latin-1"), self._token)
            if path not in PUBLIC_PATHS and not (is_valid and scheme.lower() == "bearer"):
                detail = "give the token as Authorization: Bearer TOKEN"
                raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
            return
        host = headers.get("host", "")
        if not self._allow_any_host and not is_loopback(_parse_hostname(host)):
            raise HTTPException(403, "without --token, this service answers only to localhost")
        origin = headers.get("origin")
        if origin and origin.partition("://")[2] != host:
            raise HTTPException(403, "requests from other sites are refused")


def _parse_hostname(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None


async def _buffer_body(receive: Receive) -> Receive:
    """Read the whole body within the limits, and return a ``receive`` that replays it."""
    body = bytearray()
    has_more = True
    try:
        async with asyncio.timeout(BODY_TIMEOUT):
            while has_more:
                message = await receive()
                body += message.get("body", b"")
                has_more = message.get("more_body", False)
                if len(body) > MAX_BODY_BYTES:
                    raise HTTPException(413, f"the body is over {MAX_BODY_BYTES >> 20} MiB")
    except TimeoutError:
        raise HTTPException(408, f"the body took over {BODY_TIMEOUT} s") from None
    pending_messages: list[Message] = [{"type": "http.request", "body": bytes(body)}]

    async def replay_body() -> Message:
        return pending_messages.pop() if pending_messages else await receive()

    return replay_body
