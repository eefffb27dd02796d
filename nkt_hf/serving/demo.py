"""The demo's page, on Gradio."""

from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr
from starlette.middleware import Middleware

from nkt_hf.checking.texts import TextChecker
from nkt_hf.data.files.reviewed import CONFIRMED
from nkt_hf.documents.texts import read_text
from nkt_hf.errors import NktError
from nkt_hf.labels import LABELS
from nkt_hf.reports.texts import WORDS
from nkt_hf.serving import demo_work
from nkt_hf.serving.demo_work import Review, alert
from nkt_hf.serving.hosts import OwnHosts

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
# For an event that fires at each key press. The last one must not be dropped.
_AS_TYPED: dict[str, Any] = {"trigger_mode": "always_last", "show_progress": "hidden", **_PRIVATE}
_CORRECTIONS = [("The verdict is right", CONFIRMED), *((WORDS[label], label) for label in LABELS)]
# Model-written, about a firm that does not exist.
_EXAMPLE_SENTENCES = (
    "Norvik Marine builds electric ferries in Bergen.",
    "It employs 340 people.",
    "The board approved a merger with Haldor.",
    "The company was fined $4 billion in 2022.",
)
_EXAMPLE_TEXT = " ".join(_EXAMPLE_SENTENCES)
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


def launch(demo: gr.Blocks, host: str, port: int, names: Collection[str] | None, root_path: str = "") -> str:
    """Start the app in a thread, and return its address. `names` are those of `OwnHosts`."""
    _, url, _ = demo.launch(
        server_name=host,
        server_port=port,
        root_path=root_path or None,
        app_kwargs={"middleware": [Middleware(OwnHosts, names=names)]},
        prevent_thread_lock=True,
        quiet=True,
        **LAUNCH_OPTIONS,
    )
    return str(url)


def _is_left_over(source: str, text: str, has_other_sources: bool) -> bool:
    """Say whether the example's source would stand in for the visitor's own. A change to the example keeps it."""
    if source != _EXAMPLE_SOURCE or text == _EXAMPLE_TEXT:
        return False
    return has_other_sources or not any(sentence in text for sentence in _EXAMPLE_SENTENCES)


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
        gr.Markdown(
            "## Correct a verdict of your last check\n"
            "Each choice is saved at once, and kept until a new result replaces it. The sheet can train the next model."
        )
        sentence = gr.Dropdown(label="Sentence", info="The most doubtful come first.", filterable=False)
        correction = gr.Radio(_CORRECTIONS, label="Your verdict")
        evidence = gr.Textbox(label="Evidence", lines=3, info="What the model read. Replace it if it missed the point.")
        download = gr.DownloadButton("Download the sheet")
        saved = gr.Markdown()

    def sheet_of(own: Review) -> str:
        with TemporaryDirectory() as folder:
            own.write(path := Path(folder, "reviewed.xlsx"))
            return str(download.move_resource_to_block_cache(path))

    def clear_result(own: Review | None, written: str, source: str) -> dict[Any, Any]:
        """Take away what does not belong to a new input. Corrections stay, so that they can still be downloaded."""
        shown = {page: "", reviewing: gr.Column(visible=bool(own and own.corrections))}
        return shown | ({pasted: ""} if _is_left_over(source, written or "", has_documents) else {})

    def load_text(own: Review | None, path: str, source: str) -> dict[Any, Any]:
        try:
            written = read_text(Path(path))
        except NktError as error:
            return {page: alert(error, [Path(path)])}
        return clear_result(own, written, source) | {text: written}

    def run_check(
        own: Review | None,
        written: str,
        asked: str,
        source: str,
        names: list[str] | None,
        progress: gr.Progress = gr.Progress(),  # noqa: B008
    ) -> dict[Any, Any]:
        written, asked, paths = written or "", asked or "", list(map(Path, names or ()))
        shown = clear_result(own, written, source)
        if _is_left_over(source, written, has_documents or bool(paths)):
            source = shown[pasted] = ""
        try:
            own = demo_work.check(checker, written, asked, source or "", paths, lambda *at: progress(at, "Checking"))
            choices, sheet = own.choices(), sheet_of(own)
        except NktError as error:
            return shown | {page: alert(error)}
        shown |= {review: own, page: own.page(model_name), reviewing: gr.Column(visible=bool(choices))}
        if choices:
            first = choices[0][1]
            shown |= dict(zip((correction, evidence), own.state_of(first), strict=True))
            shown |= {sentence: gr.Dropdown(choices, value=first), download: sheet, saved: ""}
        return shown

    def choose(own: Review | None, place: int) -> Any:
        return gr.skip() if own is None else own.state_of(place)

    def keep(own: Review | None, place: int, label: str | None, passage: str) -> dict[Any, Any]:
        if own is None:
            return {saved: "This check has expired. Run it again."}
        corrected = own.corrected(place, label, passage or "")
        try:
            sheet = sheet_of(corrected)
        except NktError:
            return {saved: "Not saved: that evidence is too long for the sheet. Keep the sentences that matter."}
        own.corrections = corrected.corrections
        return {download: sheet, saved: own.tally()}

    cleared = [page, reviewing, pasted]
    edits = [text.input, question.input, pasted.input, files.change]
    gr.on(edits, clear_result, [review, text, pasted], cleared, **_AS_TYPED)
    text_file.upload(load_text, [review, text_file, pasted], [text, *cleared], **_PRIVATE)
    outputs = [review, *cleared, sentence, correction, evidence, download, saved]
    start.click(run_check, [review, text, question, pasted, files], outputs, show_progress_on=page, **_PRIVATE)
    # A dropdown also fires `input` when it loses the focus, which would undo what is typed next.
    sentence.change(choose, [review, sentence], [correction, evidence], **_PRIVATE)
    chosen = [review, sentence, correction, evidence]
    # A text box fires `input` only for a key press, and not when a text is pasted.
    gr.on([correction.input, evidence.change], keep, chosen, [download, saved], **_AS_TYPED)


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

    def clear_audit() -> str:
        return ""

    table.upload(run_audit, table, report, **_PRIVATE)
    table.clear(clear_audit, None, report, **_PRIVATE)
