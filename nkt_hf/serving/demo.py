"""The demo's page, on Gradio."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from nkt_hf.checking.texts import TextChecker
from nkt_hf.data.files.reviewed import CONFIRMED
from nkt_hf.documents.texts import read_text
from nkt_hf.errors import NktError
from nkt_hf.labels import LABELS
from nkt_hf.reports.texts import WORDS
from nkt_hf.serving import demo_work
from nkt_hf.serving.demo_work import Review, alert

# What `launch` takes besides the address. No list of past runs is kept, since it would hold visitors' texts.
LAUNCH_OPTIONS: dict[str, Any] = {
    "share": False,
    "max_file_size": "20mb",
    "enable_monitoring": False,
    "run_history": False,
    "ssr_mode": False,
    "footer_links": [],
}
# How often uploads and downloads are deleted, and from what age.
_KEPT_SECONDS = 3600
_PRIVATE: dict[str, Any] = {"api_visibility": "private"}
_CORRECTIONS = [("The verdict is right", CONFIRMED), *((WORDS[label], label) for label in LABELS)]
# Model-written, about a firm that does not exist.
_EXAMPLE_TEXT = (
    "Norvik Marine builds electric ferries in Bergen. It employs 340 people. "
    "The board approved a merger with Haldor. The company was fined $4 billion in 2022."
)
_EXAMPLE_SOURCE = (
    "Norvik Marine is a shipyard in Bergen that builds electric ferries. It was founded in 1962, and has 340 "
    "employees.\n\nIn 2023 the yard delivered four ferries to Denmark. "
    "The board rejected a merger with its rival Haldor."
)


def build_demo(checker: TextChecker, model_name: str, has_documents: bool = False) -> gr.Blocks:
    """Return the app. With `has_documents`, a visitor who gives no sources searches the checker's documents."""
    with gr.Blocks(title="nkt_hf", analytics_enabled=False, delete_cache=(_KEPT_SECONDS, _KEPT_SECONDS)) as demo:
        gr.Markdown("# Does the text say what its sources say?")
        with gr.Tab("Check a text"):
            _checking_tab(checker, model_name, has_documents)
        with gr.Tab("Audit a spreadsheet"):
            _audit_tab()
    return demo.queue(max_size=64)


def _checking_tab(checker: TextChecker, model_name: str, has_documents: bool) -> None:
    review = gr.State(None)
    with gr.Row():
        with gr.Column():
            text = gr.Textbox(_EXAMPLE_TEXT, label="Text to check", lines=6)
            question = gr.Textbox(label="The question that it answers, if any")
            text_file = gr.UploadButton("Upload the text instead", size="sm")
        with gr.Column():
            hint = "Marks such as [2] count the sources in order: this box, and then the files."
            hint += " With no sources, this server's documents are searched." if has_documents else ""
            pasted = gr.Textbox(_EXAMPLE_SOURCE, label="Sources", lines=6, info=hint)
            files = gr.File(label="Source files", file_count="multiple", height=150)
    start = gr.Button("Check", variant="primary")
    page = gr.HTML(elem_id="verdicts", min_height=80)
    with gr.Column(visible=False) as reviewing:
        gr.Markdown("## Correct a verdict\nThe sheet of your corrections can train the next model: `nkt train FILE`.")
        sentence = gr.Dropdown(label="Sentence", info="The most doubtful come first.", filterable=False)
        correction = gr.Radio(_CORRECTIONS, value=CONFIRMED, label="Your verdict")
        evidence = gr.Textbox(label="Evidence", lines=3, info="What the model read. Replace it if it missed the point.")
        with gr.Row():
            save = gr.Button("Save this review")
            download = gr.DownloadButton("Download the sheet")
        saved = gr.Markdown()

    def sheet_of(own: Review) -> str:
        with TemporaryDirectory() as folder:
            own.write(path := Path(folder, "reviewed.xlsx"))
            return str(download.move_resource_to_block_cache(path))

    def load_text(path: str) -> tuple[Any, Any]:
        try:
            return read_text(Path(path)), ""
        except NktError as error:
            return gr.skip(), alert(error, [Path(path)])

    def run_check(
        written: str,
        asked: str,
        source: str,
        names: list[str] | None,
        progress: gr.Progress = gr.Progress(),  # noqa: B008
    ) -> dict[Any, Any]:
        paths = list(map(Path, names or ()))
        # The example's source would otherwise stand in for the visitor's own.
        if source == _EXAMPLE_SOURCE and written != _EXAMPLE_TEXT and (paths or has_documents):
            source = ""
        given = [source, *paths] if (source or "").strip() else paths
        sources = None if has_documents and not given else given
        try:
            own = demo_work.check(checker, written or "", asked or "", sources, lambda *at: progress(at, "Checking"))
            choices, sheet = own.choices(), sheet_of(own)
        except NktError as error:
            return {review: None, page: alert(error, paths), reviewing: gr.Column(visible=False)}
        shown = {review: own, page: own.page(model_name), reviewing: gr.Column(visible=bool(choices)), pasted: source}
        if choices:
            first = choices[0][1]
            shown |= dict(zip((correction, evidence), own.state_of(first), strict=True))
            shown |= {sentence: gr.Dropdown(choices, value=first), download: sheet, saved: ""}
        return shown

    def choose(own: Review | None, place: int) -> Any:
        return gr.skip() if own is None else own.state_of(place)

    def keep(own: Review | None, place: int, label: str, passage: str) -> tuple[Any, str]:
        if own is None:
            return gr.skip(), "This check has expired. Run it again."
        own.correct(place, label, passage or "")
        try:
            sheet = sheet_of(own)
        except NktError:
            del own.corrections[place]
            return gr.skip(), "That evidence is too long for a cell of the sheet. Keep the sentences that matter."
        return sheet, f"{len(own.corrections)} of {len(own.result.claims)} claims reviewed."

    outputs = [review, page, reviewing, pasted, sentence, correction, evidence, download, saved]
    text_file.upload(load_text, text_file, [text, page], **_PRIVATE)
    start.click(run_check, [text, question, pasted, files], outputs, show_progress_on=page, **_PRIVATE)
    sentence.input(choose, [review, sentence], [correction, evidence], **_PRIVATE)
    save.click(keep, [review, sentence, correction, evidence], [download, saved], **_PRIVATE)


def _audit_tab() -> None:
    gr.Markdown(
        "Can your labelled claims be passed without their evidence? The columns are `claim`, `evidence` and `label`."
    )
    table = gr.File(label="Spreadsheet", height=150)
    report = gr.HTML(elem_id="audit", min_height=80)

    def run_audit(path: str) -> str:
        try:
            return demo_work.audit_frame(Path(path))
        except NktError as error:
            return alert(error, [Path(path)])

    table.upload(run_audit, table, report, **_PRIVATE)
