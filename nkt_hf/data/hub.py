"""Upload a finished folder to the Hugging Face Hub."""

import shlex
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, get_token

from nkt_hf.errors import HubError


@dataclass(frozen=True)
class Destination:
    """A repository to push to. Without a `token`, that of `hf auth login` or `HF_TOKEN` is used."""

    repo_id: str
    repo_type: str = "model"
    private: bool | None = None
    token: str | None = field(default=None, repr=False)
    revision: str | None = None

    def create(self) -> "Destination":
        """Create the repository and the branch, so that a missing token or permission fails before any long work.

        The result has the repository's full id.
        """
        if not (self.token or get_token()):
            raise HubError(
                "Pushing needs a Hugging Face token with write access. Run `hf auth login`, or set HF_TOKEN."
            )
        api = HfApi(token=self.token)
        try:
            repo_id = api.create_repo(
                self.repo_id, repo_type=self.repo_type, private=self.private, exist_ok=True
            ).repo_id
            # The Hub applies `private` only to a new repository.
            if self.private and api.repo_info(repo_id, repo_type=self.repo_type).private is False:
                raise HubError(
                    f"{repo_id} exists and is public, so a private push is refused. Make it private in its settings, "
                    "or choose another name."
                )
            if self.revision and not api.revision_exists(repo_id, self.revision, repo_type=self.repo_type):
                api.create_branch(repo_id, branch=self.revision, repo_type=self.repo_type, exist_ok=True)
        except HubError:
            raise
        except Exception as error:  # The client's HTTP, validation and offline errors share no other base.
            raise HubError(f"Cannot create {self.repo_id} on the Hub: {_reason(error)}") from error
        return replace(self, repo_id=repo_id)

    def download(self, folder: Path, files: list[str]) -> None:
        """Download the files into the folder, and skip any that the repository lacks."""
        api = HfApi(token=self.token)
        place: dict[str, Any] = {"repo_type": self.repo_type, "revision": self.revision}
        try:
            for name in files:
                if api.file_exists(self.repo_id, name, **place):
                    shutil.copyfile(api.hf_hub_download(self.repo_id, name, **place), folder / name)
        except Exception as error:
            raise HubError(f"Cannot read {self.repo_id} on the Hub: {_reason(error)}") from error

    def push(self, folder: Path, message: str, files: list[str], replaces: list[str]) -> str:
        """Upload `files` in one commit, which also deletes the other remote files that match `replaces`."""
        try:
            commit = HfApi(token=self.token).upload_folder(
                repo_id=self.repo_id,
                repo_type=self.repo_type,
                revision=self.revision,
                folder_path=folder,
                commit_message=message,
                allow_patterns=files,
                delete_patterns=replaces,
            )
        except Exception as error:
            retry = ["hf", "upload", self.repo_id, str(folder), ".", "--repo-type", self.repo_type]
            retry += ["--revision", self.revision] if self.revision else []
            retry += [word for name in files for word in ("--include", name)]
            raise HubError(
                f"The push to {self.repo_id} failed: {_reason(error)}\n"
                f"Everything is saved in {folder}. To try again, run:\n  {shlex.join(retry)}"
            ) from error
        return commit.commit_url


def _reason(error: Exception) -> str:
    return " ".join(str(error).split()) or type(error).__name__
