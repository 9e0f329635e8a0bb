import base64
import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import ClassVar

COMMIT = "a" * 40
SCRIPT = """
import pytest, syntaxre
from tests.support import corpus, task, trainer

model = task()
trainer(max_epochs=1).fit(model, syntaxre.RelationDataModule(corpus(20)))
assert model.push_to_hub("ode/firms").endswith("/ode/firms")
for name in ("ode/firms", "ode/firms@main"):
    assert syntaxre.load(name).predict(corpus(3)) == model.eval().predict(corpus(3))
with pytest.raises(syntaxre.InputError, match="ode/none: is not a folder, and .* from the Hub"):
    syntaxre.load("ode/none")
with pytest.raises(syntaxre.InputError, match="upload to the Hub failed"):
    model.push_to_hub("other/firms")
with pytest.raises(syntaxre.InputError, match="is public, so nothing was uploaded"):
    model.push_to_hub("ode/public")
"""


class Hub(BaseHTTPRequestHandler):
    """The little of the Hub's API that ode/firms needs, and ode/public, which must get nothing."""

    files: ClassVar = {}
    created: ClassVar = []

    def reply(self, body, status=200):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("ETag", hashlib.sha1(data).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        url = f"http://{self.headers['Host']}/ode/firms"
        if self.path == "/api/repos/create":
            self.created.append(json.loads(body))
            url = url.replace("firms", self.created[-1]["name"])
            return self.reply({"url": url}, 200 if b'"ode"' in body else 400)
        if "ode/public" in self.path:
            return self.reply({"error": "an upload"}, 400)
        if "/preupload/" in self.path:
            mode = {"uploadMode": "regular", "shouldIgnore": False}
            return self.reply({"files": [file | mode for file in json.loads(body)["files"]]})
        if "/commit/" in self.path:
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    self.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
        return self.reply({"commitUrl": f"{url}/commit/{COMMIT}", "commitOid": COMMIT})

    def do_GET(self):
        if "ode/public" in self.path:
            return self.reply({"id": "ode/public", "private": False})
        if "ode/firms" not in self.path:
            return self.reply({"error": "Repository not found"}, 404)
        if "/resolve/" in self.path:
            return self.reply(self.files[self.path.rpartition("/")[2]])
        if "/tree/" in self.path:
            return self.reply(
                [
                    {
                        "type": "file",
                        "path": name,
                        "size": len(data),
                        "oid": hashlib.sha1(data).hexdigest(),
                    }
                    for name, data in self.files.items()
                ]
            )
        siblings = [{"rfilename": name} for name in self.files]
        return self.reply({"id": "ode/firms", "private": True, "sha": COMMIT, "siblings": siblings})

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def test_a_pushed_model_loads_by_its_name(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_TOKEN": "stand-in",
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, "-c", SCRIPT]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
        server.shutdown()
    assert done.returncode == 0, done.stderr
    assert Hub.created[0].get("private") or Hub.created[0]["visibility"] == "private"
    assert Hub.files.keys() == {"syntaxre.json", "model.safetensors", "tokenizer.json", "README.md"}
    assert b"Score, val" in Hub.files["README.md"]
