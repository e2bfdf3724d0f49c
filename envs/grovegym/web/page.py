"""One HTML file that holds its scripts, styles and games, and can reach nothing outside."""

import base64
import hashlib
import html
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from grovegym.web.bundle import Bundle

_HERE = Path(__file__).parent
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./([\w-]+\.js)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async function|function\*?|class|const) (\w+))", re.MULTILINE)
_DOC_COMMENT = re.compile(r"^ */\*\*(?:(?!\*/).)*\*/\n", re.MULTILINE | re.DOTALL)


def page(
    title: str,
    body: str,
    scripts: Sequence[str] = (),
    styles: Sequence[str] = (),
    bundle: Bundle | None = None,
    data: Any = None,
    head: str = "",
) -> str:
    """A whole document. `body` and `head` are HTML. `scripts` and `styles` name files here.

    The scripts get the games and `data`, which is any JSON, from `openBundle()`.
    """
    policy = "default-src 'none'; img-src data: blob:; style-src 'unsafe-inline'"
    policy += "; base-uri 'none'; form-action 'none'"
    if scripts:
        script = _as_one_module(scripts)
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        policy += f"; script-src 'sha256-{digest}' 'wasm-unsafe-eval'"
        head += (
            f'<script type="text/plain" id="bundle">{(bundle or Bundle()).packed(data)}</script>\n'
            f'<script type="module">{script}</script>\n'
        )
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{html.escape(title)}</title>
<style>{"".join(map(_source, styles))}</style>
{head}</head>
<body>
{body}
</body>
</html>
"""


def _as_one_module(names: Sequence[str]) -> str:
    """A page has no files to import. So each module becomes a function, after those it needs."""
    parts: dict[str, str] = {}

    def add(name: str) -> None:
        source = _DOC_COMMENT.sub("", _source(name))
        for _, needed in _IMPORT.findall(source):
            if needed not in parts:
                add(needed)
        exported = ", ".join(_EXPORT.findall(source))
        code = _IMPORT.sub(r'const \1 = modules["\2"];', _EXPORT.sub("", source))
        parts[name] = (
            f'modules["{name}"] = await (async () => {{\n{code}return {{ {exported} }};\n}})();\n'
        )

    for name in names:
        add(name)
    return "const modules = {};\n" + "".join(parts.values())


def _source(name: str) -> str:
    return (_HERE / name).read_text("utf-8")
