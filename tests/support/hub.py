"""Enough of the Hugging Face Hub to carry real pushes and loads."""

import base64
import hashlib
import json
import re
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

TOKEN = "hf_loopbackonly"


def _json(value, status=200):
    return status, {"Content-Type": "application/json"}, json.dumps(value).encode()


def _missing(code):
    return 404, {"X-Error-Code": code}, b"{}"


class Hub:
    """`repos` holds each repository's files by `models/owner/name` or `datasets/owner/name`."""

    def __init__(self, home):
        self.home, self.url = home, None
        self.repos, self.commits, self.requests = {}, [], []
        self.refuse_commits = self.is_down = False
        self.failing_files, self.private, self.branches = set(), set(), set()

    def add(self, name, folder):
        self.repos[f"models/{name}"] = {path.name: path.read_bytes() for path in Path(folder).iterdir()}

    @property
    def env(self):
        """The environment of a process that talks to this Hub."""
        switches = {"HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_XET": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
        quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1", "NO_PROXY": "127.0.0.1"}
        return {"HF_ENDPOINT": self.url, "HF_TOKEN": TOKEN, "HF_HOME": str(self.home), **switches, **quiet}

    def answer(self, method, target, headers, body):
        self.requests.append(unquote(target))
        if self.is_down:
            return 503, {}, b""
        path = unquote(urlsplit(target).path)
        writes = path == "/api/repos/create" or "/commit/" in path
        if writes and headers.get("Authorization") != f"Bearer {TOKEN}":
            return _json({"error": "no token"}, 401)
        if path == "/api/validate-yaml":
            return _json({})
        if path == "/api/repos/create":
            asked = json.loads(body)
            kind, name = f"{asked.get('type') or 'model'}s", f"{asked.get('organization') or 'someone'}/{asked['name']}"
            if f"{kind}/{name}" not in self.repos and (asked.get("private") or asked.get("visibility") == "private"):
                self.private.add(f"{kind}/{name}")
            self.repos.setdefault(f"{kind}/{name}", {})
            return _json({"url": f"{self.url}/{'' if kind == 'models' else 'datasets/'}{name}"})
        if match := re.fullmatch(r"/(datasets/)?([^/]+/[^/]+)/resolve/[^/]+/(.+)", path):
            return self._file(f"{match[1] or 'models/'}{match[2]}", match[3], headers)
        match = re.fullmatch(r"/api/(\w+/[^/]+/[^/]+)(?:/([\w-]+)(?:/([^/]+)/?(.*))?)?", path)
        if not match or match[1] not in self.repos:
            return _missing("RepoNotFound")
        repo, action, revision, folder = match.groups()
        files = self.repos[repo]
        if action == "branch":
            self.branches.add(revision)
            return _json({})
        if revision not in (None, "main", *self.branches) and not re.fullmatch("[0-9a-f]{40}", revision):
            return _missing("RevisionNotFound")
        if action == "preupload":
            return _json(
                {"files": [{**f, "uploadMode": "regular", "shouldIgnore": False} for f in json.loads(body)["files"]]}
            )
        if action == "commit":
            return self._commit(repo, body)
        if action == "tree":
            deep = parse_qs(urlsplit(target).query).get("recursive", [""])[0].lower() == "true"
            prefix = f"{folder}/" if folder else ""
            entries = [
                e
                for e in self._entries(repo)
                if e["path"].startswith(prefix) and (deep or "/" not in e["path"][len(prefix) :])
            ]
            return _json(entries) if entries or not folder else _missing("EntryNotFound")
        if action == "paths-info":
            return _json([entry for entry in self._entries(repo) if entry["path"] in parse_qs(body.decode())["paths"]])
        return _json(
            {
                "id": repo.partition("/")[2],
                "sha": self.sha(repo),
                "private": repo in self.private,
                "siblings": [{"rfilename": name} for name in files],
            }
        )

    def sha(self, repo):
        return hashlib.sha1(repr(self.repos[repo]).encode()).hexdigest()

    def _entries(self, repo):
        files = self.repos[repo]
        folders = [
            {"type": "directory", "path": name, "oid": "0"} for name in {f.rpartition("/")[0] for f in files} - {""}
        ]
        return folders + [
            {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
            for name, data in files.items()
        ]

    def _file(self, repo, name, headers):
        if repo not in self.repos:
            return _missing("RepoNotFound")
        if name in self.failing_files:
            return 501, {}, b""  # The client does not wait to try this status again.
        if (data := self.repos[repo].get(name)) is None:
            return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": self.sha(repo)}, b"{}"
        found = {"ETag": f'"{hashlib.sha1(data).hexdigest()}"', "X-Repo-Commit": self.sha(repo)}
        if span := re.fullmatch(r"bytes=(\d+)-(\d*)", headers.get("Range", "")):
            return 206, found, data[int(span[1]) : int(span[2] or len(data)) + 1]
        return 200, found, data

    def _commit(self, repo, body):
        if self.refuse_commits:
            return _json({"error": "the storage is full"}, 403)
        for line in map(json.loads, body.splitlines()):
            if line["key"] == "file":
                self.repos[repo][line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del self.repos[repo][line["value"]["path"]]
        self.commits.append(repo)
        sha = self.sha(repo)
        return _json({"commitUrl": f"{self.url}/{repo.removeprefix('models/')}/commit/{sha}", "commitOid": sha})
