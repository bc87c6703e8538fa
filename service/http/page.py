"""The page as the service delivers it: live, or written to a file as a report."""

import secrets

from nplsa.page import render
from nplsa.query.report import build_report
from nplsa.query.snapshot import Snapshot
from service.sinks.targets import open_replacement


def render_page() -> tuple[str, str]:
    """Return the live page and its Content Security Policy, with a new nonce."""
    nonce = secrets.token_hex(16)
    return render.render_page(nonce), render.build_security_policy(nonce)


def write_report(snapshot: Snapshot, path: str) -> None:
    with open_replacement(path) as file:
        file.write(render.render_report(build_report(snapshot)).encode())
