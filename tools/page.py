"""Render the published index.html: asset URLs, prerendered parts and Content Security Policy."""

import hashlib
import json
import re
import sys
from base64 import b64encode
from pathlib import Path

from tools import ROOT
from tools.cache import build_cached
from tools.commands import BuildError, run_command
from tools.sources import list_source_files

# Workers and the editor load from blob: URLs. The editor and the panels use inline styles.
CSP_DIRECTIVES = (
    "default-src 'none'",
    "script-src 'self' blob: 'wasm-unsafe-eval' 'sha256-{script_hash}'",
    "connect-src 'self' blob:",
    "worker-src 'self' blob:",
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data: blob:",
    "base-uri 'none'",
    "form-action 'none'",
)
# The sources that define scenes and figures. Editing any other does not render thumbnails again.
THUMBNAIL_INPUTS = (
    *("knn/*.py", "knn/datasets/*", "knn/images/*", "knn/plot/*"),
    *("explorer/state/*", "explorer/features/lessons/*"),
)


def render_index_html(urls: dict[str, str], manifest_json: str, watchdog_script: str) -> str:
    script_hash = b64encode(hashlib.sha256(watchdog_script.encode()).digest()).decode()
    policy = "; ".join(CSP_DIRECTIVES).format(script_hash=script_hash)
    replacements = {
        r'<p id="unbuilt".*?</p>': "",
        r"<title>": f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n<title>',
        r'href="web/style\.css"': f'href="{urls["style.css"]}"',
        r'<script type="module" src="web/main\.js">': (
            f'<script type="application/json" id="assets">{manifest_json}</script>\n'
            f"<script>{watchdog_script}</script>\n"
            f'<script type="module" src="{urls["main.js"]}">'
        ),
    }
    html = (ROOT / "index.html").read_text(encoding="utf-8")
    for pattern, replacement in replacements.items():
        html = html.replace(require_match(pattern, html), replacement)
    for element_id, content in render_placeholder().items():
        if content:
            tag = require_match(f' id="{element_id}"[^>]*></', html)
            html = html.replace(tag, f"{tag.removesuffix('></')} inert>{content}</")
    return html


def require_match(pattern: str, html: str) -> str:
    match = re.search(pattern, html, re.DOTALL)
    if match is None:
        raise BuildError(f"index.html has no element that matches the pattern {pattern}")
    return match[0]


def render_placeholder() -> dict[str, str]:
    """Return the HTML that is shown while Python loads, by element id."""
    return run_renderer("placeholder", [*list_source_files(), *sorted(ROOT.glob("tools/*.py"))])


def render_thumbnails() -> dict[str, str]:
    """Return the style sheets with the menus' thumbnails, by color scheme."""
    paths = [path for path in list_source_files() if any(map(path.match, THUMBNAIL_INPUTS))]
    return run_renderer("thumbnails", [*paths, ROOT / "tools" / "thumbnails.py"])


def run_renderer(name: str, input_paths: list[Path]) -> dict[str, str]:
    """Return the JSON object that the module `tools.<name>` prints, or {} if that fails."""

    def write_output(directory: Path) -> None:
        # In a subprocess, because a running server would keep stale modules after an edit.
        output = run_command(sys.executable, "-m", f"tools.{name}")
        (directory / "output.json").write_bytes(output)

    try:
        directory = build_cached(name, input_paths, write_output)
    except BuildError as error:  # Usually an error in an edited source, which the page reports.
        print(f"Building without the {name}. {error}", file=sys.stderr)
        return {}
    return dict(json.loads((directory / "output.json").read_bytes()))
