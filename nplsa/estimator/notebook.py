"""The HTML report as an object that a notebook displays."""

import html
from dataclasses import dataclass, field
from os import PathLike

from nplsa.serialization.atomic_file import open_atomic


@dataclass(frozen=True)
class HtmlReport:
    html: str = field(repr=False)
    """A complete document that loads nothing from the network."""
    height: int = 720
    """In a notebook, in pixels."""

    def save(self, path: str | PathLike[str]) -> None:
        with open_atomic(path) as file:
            file.write(self.html.encode())

    def _repr_html_(self) -> str:
        """Return the report in a sandbox, from which its scripts cannot reach the notebook."""
        return (
            '<iframe title="Topics" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: {self.height:d}px; border: 0" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )
