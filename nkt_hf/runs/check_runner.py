"""The runner of `nkt check`, which has two outputs of its own."""

from pathlib import Path

from nkt_hf.disk import real_path, remove_scratch_files, replacing
from nkt_hf.reports.junit import junit_report
from nkt_hf.runs.runner import Runner
from nkt_hf.runs.tasks import Answered, Models

WORD, JUNIT = ".docx", ".xml"


class CheckRunner(Runner):
    """Also writes a JUnit report, or the draft with comments. The draft is the one item, and its place is its path."""

    def _write(self, out: Path, answered: Answered, models: Models, doubtful_first: bool) -> None:
        if out.suffix.lower() == WORD:
            from nkt_hf.reports.word import commented  # It needs the extra "documents".

            [(row, result)] = answered
            content = commented(Path(row.place), result)
        elif out.suffix.lower() == JUNIT:
            content = junit_report(answered)
        else:
            return super()._write(out, answered, models, doubtful_first)
        remove_scratch_files(real_path(out))
        with replacing(out) as scratch:
            scratch.write_bytes(content)
