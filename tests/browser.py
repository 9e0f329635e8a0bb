"""What headless Chromium makes of a page."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

_MEASURE = """<script>
document.querySelectorAll("details").forEach(details => details.open = true);
const overlaps = [], outside = [];
for (const svg of document.querySelectorAll("svg")) {
  const frame = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll("text")];
  const boxes = texts.map(t => [t.textContent, t.getBoundingClientRect()]);
  boxes.forEach(([name, a], i) => {
    if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.bottom > frame.bottom + 1)
      outside.push(name);
    for (const [other, b] of boxes.slice(i + 1))
      if (Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
          Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3) overlaps.push([name, other]);
  });
}
addEventListener("load", () => {
  const own = document.scripts[document.scripts.length - 1];
  own.remove();
  document.body.textContent = JSON.stringify({
    overlaps, outside, title: document.title, text: document.body.textContent,
    tags: [...new Set([...document.querySelectorAll("*")].map(element => element.localName))],
    links: [...document.querySelectorAll("[src], [href]")]
      .map(element => element.getAttribute("src") ?? element.getAttribute("href")),
    lefts: Object.fromEntries([...document.querySelectorAll("text")]
      .map(t => [t.textContent, t.getBoundingClientRect().left])),
  });
});
</script>"""


def dom(page, folder):
    """The page as markup, once its scripts have run."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("needs Chromium")
    file = folder / "inspected.html"
    file.write_text(f'<meta charset="utf-8">{page}', encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--window-size=1200,900", "--dump-dom"]
    flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [f"--user-data-dir={folder / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    shown = subprocess.run(
        [program, *flags, file.as_uri()], capture_output=True, encoding="utf-8", timeout=120
    )
    assert shown.stdout, shown.stderr
    return shown.stdout


def inspect(page, folder, script=_MEASURE):
    """The page's text and elements, and the labels of its pictures that overlap or stick out."""
    # Without its content policy the page has only its escaping to rely on, and runs our script.
    unguarded = re.sub(r'<meta http-equiv="Content-Security-Policy".*?>', "", page)
    body = re.search(r"<body>(\{.*\})</body>", dom(unguarded + script, folder), re.DOTALL)
    return json.loads(html.unescape(body[1]))


def used(page, steps, folder):
    """What the JavaScript ``steps`` return on the loaded page."""
    result = f"document.body.textContent = JSON.stringify((() => {{{steps}}})())"
    return inspect(page, folder, f'<script>addEventListener("load", () => {{{result}}})</script>')
