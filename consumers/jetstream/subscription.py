"""A Jetstream URL: its protocol version, its filters, and the request for a cursor."""

import hashlib
from urllib.parse import parse_qsl, urlencode, urlsplit

POST_COLLECTION = "app.bsky.feed.post"
V1_PATH = "/subscribe"
FILTER_NAMES = {
    "wantedCollections": "collections",
    "wantedDids": "dids",
    "collections": "collections",
    "dids": "dids",
    "kinds": "kinds",
}
IGNORED_PARAMETERS = ("cursor", "compress", "zstdDictionary", "requireHello")
"""The source sets the cursor. The others would compress the events, or withhold them."""
MAX_FILTER_LENGTH = 100


class Subscription:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self._parts = parts._replace(path=parts.path.rstrip("/") or V1_PATH, fragment="")
        self.host = parts.hostname
        query = parse_qsl(parts.query)
        cursor = dict(query).get("cursor", "")
        self.initial_cursor = int(cursor) if cursor.isdecimal() else None
        self._query = [(key, value) for key, value in query if key not in IGNORED_PARAMETERS]
        has_collections = any(FILTER_NAMES.get(key) == "collections" for key, _ in query)
        kinds = [value for key, value in query if key == "kinds"]
        if not has_collections and (not kinds or "commit" in kinds):
            key = "wantedCollections" if self._parts.path.endswith(V1_PATH) else "collections"
            self._query.append((key, POST_COLLECTION))

    @property
    def name(self) -> str:
        """The same for every URL that selects the same events, on any host or version."""
        filters = {(FILTER_NAMES[key], value) for key, value in self._query if key in FILTER_NAMES}
        text = urlencode(sorted(filters - {("collections", POST_COLLECTION)}), safe=":*")
        if text and ("collections", POST_COLLECTION) in filters and "collections=" in text:
            text += f"&collections={POST_COLLECTION}"
        if len(text) > MAX_FILTER_LENGTH:
            digest = hashlib.sha256(text.encode()).hexdigest()[:16]
            text = f"{text[:MAX_FILTER_LENGTH]}...{digest}"
        return f"jetstream?{text}" if text else "jetstream"

    def limit_message_size(self, max_bytes: int) -> None:
        """Have the server skip larger events."""
        self._query = [pair for pair in self._query if pair[0] != "maxMessageSizeBytes"]
        self._query.append(("maxMessageSizeBytes", str(max_bytes)))

    def build_url(self, cursor: int | None) -> str:
        query = self._query if cursor is None else [*self._query, ("cursor", str(cursor))]
        return self._parts._replace(query=urlencode(query)).geturl()
