"""Twitter v1.1, its archives, and X v2."""

from typing import Any

import msgspec
from msgspec import Struct

from consumers.decoding.post import Post, SkippedRecord, to_identifier

CONTROL_KEYS = {"limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"}
FLATTENED_KEYS = {"referenced_tweets", "referenced_posts", "note_tweet", "note_post", "__twarc"}
RESPONSE_KEYS = {"includes", "matching_rules", "__twarc"}
X_POST_KEYS = FLATTENED_KEYS | {"edit_history_tweet_ids", "edit_history_post_ids", "author_id"}
BASIC_POST_KEYS = {"id", "text", "created_at", "lang"}
POST_REMOVAL_EVENTS = {"delete", "drop", "withheld"}
USER_REMOVAL_EVENTS = {"user_delete", "user_protect", "user_suspend", "user_withheld"}
OTHER_COMPLIANCE_EVENTS = {
    *("undrop", "tweet_edit", "scrub_geo", "user_profile_modification"),
    *("user_undelete", "user_unprotect", "user_unsuspend"),
}


class User(Struct, gc=False):
    screen_name: str | None = None
    username: str | None = None
    id: str | int | None = None

    @property
    def handle(self) -> str | int | None:
        return self.screen_name or self.username or self.id


class ExtendedText(Struct, gc=False):
    full_text: str | None = None
    text: str | None = None


class TweetText(ExtendedText, kw_only=True, gc=False):
    id_str: str | None = None
    extended_tweet: ExtendedText | None = None

    @property
    def complete_text(self) -> str | None:
        extended_text = self.extended_tweet and self.extended_tweet.full_text
        return extended_text or self.full_text or self.text


class Tweet(TweetText, kw_only=True, gc=False):
    """Twitter v1.1, and the entries of an archive."""

    id_str: str
    created_at: str
    timestamp_ms: str | int | None = None
    user: User | None = None
    lang: str | None = None
    retweeted_status: TweetText | None = None

    def extract_posts(self) -> Post:
        original = self.retweeted_status
        text = (original and original.complete_text) or self.complete_text
        if text is None:
            raise ValueError("the tweet has neither 'text' nor 'full_text'")
        return Post(
            text=text,
            id=self.id_str,
            time=self.timestamp_ms or self.created_at,
            author=self.user and self.user.handle,
            lang=self.lang,
            original_id=original and original.id_str,
        )


class ArchivedTweet(Struct, forbid_unknown_fields=True):
    tweet: Tweet

    def extract_posts(self) -> Post:
        return self.tweet.extract_posts()


class XText(Struct, kw_only=True, gc=False):
    id: str
    text: str | None = None
    type: str | None = None
    note_tweet: ExtendedText | None = None
    note_post: ExtendedText | None = None

    @property
    def complete_text(self) -> str | None:
        note = self.note_tweet or self.note_post
        return (note and note.text) or self.text


class XPost(XText, kw_only=True, gc=False):
    """One post of X v2. In twarc2's flattened form, the objects it refers to are merged in."""

    text: str
    created_at: str | None = None
    author_id: str | None = None
    author: User | None = None
    lang: str | None = None
    referenced_tweets: list[XText] = []
    referenced_posts: list[XText] = []

    def to_post(self, included_posts: dict[str, XText], handles: dict[Any, Any]) -> Post:
        text = self.complete_text or ""
        original_id = None
        for reference in self.referenced_tweets or self.referenced_posts:
            if reference.type in ("retweeted", "reposted"):
                text = included_posts.get(reference.id, reference).complete_text or text
                original_id = reference.id
        author = self.author.handle if self.author else handles.get(self.author_id, self.author_id)
        return Post(
            text=text,
            id=self.id,
            time=self.created_at,
            author=author,
            lang=self.lang,
            original_id=original_id,
        )

    def extract_posts(self) -> Post:
        return self.to_post({}, {})


class Includes(Struct):
    tweets: list[XText] = []
    posts: list[XText] = []
    users: list[User] = []


class XResponse(Struct):
    """X v2: a page of posts, or one post of a stream."""

    data: XPost | list[XPost]
    includes: Includes = msgspec.field(default_factory=Includes)

    def extract_posts(self) -> list[Post] | SkippedRecord:
        included_posts = {post.id: post for post in self.includes.tweets + self.includes.posts}
        handles = {user.id: user.handle for user in self.includes.users}
        posts = self.data if isinstance(self.data, list) else [self.data]
        return [post.to_post(included_posts, handles) for post in posts] or SkippedRecord()


def is_x_response(record: dict[str, Any]) -> bool:
    """Tell X's responses from those of other APIs that also put their posts under ``data``."""
    data = record.get("data")
    if data == []:
        return True
    post = data[0] if isinstance(data, list) else data
    if not isinstance(post, dict) or not isinstance(post.get("id"), str) or "text" not in post:
        return False
    keys = post.keys()
    return bool(record.keys() & RESPONSE_KEYS or keys & X_POST_KEYS or keys <= BASIC_POST_KEYS)


def parse_control_message(record: dict[str, Any]) -> SkippedRecord | None:
    """Return the meaning of a delete notice, a compliance event or an empty page."""
    keys = record.keys()
    if isinstance(record.get("delete"), dict):
        status = record["delete"].get("status")
        post_id = status.get("id_str", status.get("id")) if isinstance(status, dict) else None
        return SkippedRecord(deleted_id=to_identifier(post_id))
    if record.get("action") == "delete" and "id" in keys:
        return SkippedRecord(deleted_id=to_identifier(record["id"]))
    if isinstance(data := record.get("data"), dict) and len(data) == 1:
        return _parse_compliance_event(*next(iter(data.items())))
    is_control = len(keys) == 1 and keys <= CONTROL_KEYS
    is_empty_page = keys & {"errors", "meta"} and keys <= {"errors", "meta", "includes", "__twarc"}
    return SkippedRecord() if is_control or is_empty_page else None


def _parse_compliance_event(kind: str, event: Any) -> SkippedRecord | None:
    if not isinstance(event, dict):
        return None
    if kind in POST_REMOVAL_EVENTS:
        post = event.get("tweet") or event.get("post") or event
        return SkippedRecord(deleted_id=to_identifier(post))
    if kind in USER_REMOVAL_EVENTS:
        return SkippedRecord(deleted_author=to_identifier(event.get("user")))
    return SkippedRecord() if kind in OTHER_COMPLIANCE_EVENTS else None
