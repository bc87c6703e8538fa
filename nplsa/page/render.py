"""Render the page's assets into one HTML document: live, or as a report with its data embedded."""

import hashlib
import re
from base64 import b64encode
from functools import cache
from importlib.resources import files

import msgspec

MODULE_PREFIX = "nplsa/"


def render_report(report: object) -> str:
    """Return a self-contained page that shows ``report``, the result of ``build_report``."""
    # Escaping "<" prevents a post from closing the script element that holds the JSON.
    data = msgspec.json.encode(report).replace(b"<", b"\\u003c")
    # The data cannot contain its own digest, and equal reports render to equal files.
    return render_page(nonce=hashlib.sha256(data).hexdigest(), data=data.decode())


def render_page(nonce: str, data: str = "") -> str:
    """Return the page, whose scripts carry ``nonce``. Without ``data`` it queries the service."""
    values = {
        "policy": build_security_policy(nonce),
        "nonce": nonce,
        "style": _read_asset("style.css"),
        "import_map": _build_import_map(),
        "data": data,
    }
    return re.sub(r"{{(\w+)}}", lambda match: values[match[1]], _read_asset("index.html"))


def build_security_policy(nonce: str) -> str:
    """Return a Content Security Policy that runs only scripts with ``nonce`` and their imports."""
    return (
        f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
    )


@cache
def _read_asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text("utf-8")


@cache
def _build_import_map() -> str:
    """Map each module to a ``data:`` URL.

    A ``data:`` URL is no base for a relative import, so relative specifiers become bare ones.
    """
    imports = {}
    for name in sorted(path.name for path in files(__package__).joinpath("assets").iterdir()):
        if name.endswith(".js"):
            source = _read_asset(name).replace(' from "./', f' from "{MODULE_PREFIX}')
            encoded = b64encode(source.encode()).decode()
            imports[MODULE_PREFIX + name] = f"data:text/javascript;base64,{encoded}"
    return msgspec.json.encode({"imports": imports}).decode()
