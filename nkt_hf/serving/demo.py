"""The demo's page, on Gradio."""

from collections.abc import Collection, Iterator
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
from nkt_hf.serving.demo_work import Inputs, Review, Visit, alert
from nkt_hf.serving.hosts import OwnHosts

# What `launch` takes besides the address. No list of past runs is kept, since it would hold visitors' texts.
LAUNCH_OPTIONS: dict[str, Any] = {
    "share": False,
    "max_file_size": "20mb",
    "enable_monitoring": False,
    "run_history": False,
    "ssr_mode": False,
    "footer_links": [],
    "theme": gr.themes.Default().set(block_info_text_color="*neutral_500"),  # The default is too faint.
}
# How often uploads and downloads are deleted, and from what age.
_KEPT_SECONDS = 3600
_PRIVATE: dict[str, Any] = {"api_visibility": "private"}
# For an event that fires at each key press. The last one must not be dropped.
_AS_TYPED: dict[str, Any] = {
    "trigger_mode": "always_last",
    "show_progress": "hidden",
    "concurrency_limit": None,
    **_PRIVATE,
}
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
    visit, uploads = gr.State(Visit()), gr.State(None)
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
    word_file = gr.DownloadButton("Download your Word file with comments", visible=False)
    page = gr.HTML(elem_id="verdicts", min_height=80, apply_default_css=False)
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

    def entered(written: str, asked: str, source: str, names: list[str] | None) -> tuple[Inputs, dict[Any, Any]]:
        """Return the inputs, and the update that empties the box of sources if it holds a left-over example."""
        written, paths = written or "", list(map(Path, names or ()))
        if _is_left_over(source, written, has_documents or bool(paths)):
            return Inputs(written, asked or "", "", paths), {pasted: ""}
        return Inputs(written, asked or "", source or "", paths), {}

    def without_result(own: Visit, message: str = "") -> dict[Any, Any]:
        """Corrections stay on the page, so that they can still be downloaded."""
        has_corrections = bool(own.review and own.review.corrections)
        return {page: message, word_file: _offer(word_file, None), reviewing: gr.Column(visible=has_corrections)}

    def clear_stale(own: Visit, *values: Any) -> Any:
        inputs, emptied = entered(*values)
        if inputs == own.shown_for:
            return emptied or gr.skip()
        own.shown_for = None
        return emptied | without_result(own)

    def load_text(own: Visit, path: str) -> dict[Any, Any]:
        own.shown_for = None
        try:
            written = read_text(Path(path))
        except NktError as error:
            return without_result(own, alert(error, [Path(path)]))
        own.drafts = {written: Path(path)} if Path(path).suffix.lower() == ".docx" else {}
        return without_result(own) | {text: written}

    def run_check(own: Visit, *values: Any) -> Iterator[dict[Any, Any]]:
        inputs, emptied = entered(*values)
        own.shown_for = inputs
        yield emptied | without_result(own, "Reading the sources…")
        try:
            for review in demo_work.check(checker, inputs):
                if own.shown_for != inputs:  # The visitor has edited them since.
                    yield without_result(own)  # Gradio sends the last update again when a generator ends.
                    return
                yield {page: review.page(model_name)} if review.waiting else finished(own, review)
        except NktError as error:
            yield {page: alert(error)}

    def finished(own: Visit, review: Review) -> dict[Any, Any]:
        choices = review.choices()
        shown = {page: review.page(model_name), reviewing: gr.Column(visible=bool(choices))}
        if choices:
            first = choices[0][1]
            shown |= dict(zip((correction, evidence), review.state_of(first), strict=True))
            shown |= {sentence: gr.Dropdown(choices, value=first), download: sheet_of(review), saved: review.tally()}
            own.place = first
        if draft := own.drafts.get(review.result.text):  # An edited text no longer fits its file.
            try:
                with TemporaryDirectory() as folder:
                    shown[word_file] = _offer(word_file, demo_work.write_commented(draft, review.result, Path(folder)))
            except NktError as error:
                shown[page] = alert(error, [draft]) + shown[page]
        own.review = review
        return shown

    def choose(own: Visit, place: int | None) -> Any:
        if own.review is None or place is None:
            return gr.skip()
        own.place = place
        return own.review.state_of(place)

    def keep(own: Visit, place: int | None, label: str | None, passage: str) -> Any:
        if own.review is None:
            return {saved: "This check has expired. Run it again."}
        if place != own.place:  # The page is between two sentences, so the evidence may be the other's.
            return gr.skip()
        corrected = own.review.corrected(own.place, label, passage or "")
        try:
            sheet = sheet_of(corrected)
        except NktError:
            return {saved: "Not saved: that evidence is too long for the sheet. Keep the sentences that matter."}
        own.review = corrected
        return {download: sheet, saved: corrected.tally()}

    # Listen to `change`: a text box fires `input` only for a key press, and a dropdown also when it loses the focus.
    boxes, cleared = [text, question, pasted, files], [page, word_file, reviewing, pasted]
    # Gradio leaves an empty file behind whenever an upload is an input, so key presses get the paths from a state.
    files.change(lambda names: names, files, uploads, **_AS_TYPED)
    edited = [text, question, pasted, uploads]
    gr.on([one.change for one in edited], clear_stale, [visit, *edited], cleared, **_AS_TYPED)
    text_file.upload(load_text, [visit, text_file], [text, *cleared], **_PRIVATE)
    outputs = [*cleared, sentence, correction, evidence, download, saved]
    checking = start.click(
        run_check, [visit, *boxes], outputs, trigger_mode="always_last", show_progress_on=page, **_PRIVATE
    )
    # The inputs may have been edited while the check waited in the queue.
    checking.then(clear_stale, [visit, *boxes], cleared, **_AS_TYPED)
    sentence.change(choose, [visit, sentence], [correction, evidence], **_PRIVATE)
    chosen = [visit, sentence, correction, evidence]
    gr.on([correction.input, evidence.change], keep, chosen, [download, saved], **_AS_TYPED)


def _audit_tab() -> None:
    gr.Markdown(
        "Can your labelled claims be passed without their evidence? The columns are `claim`, `evidence` and `label`. "
        "With a column `split`, the training rows are audited and compared with the others."
    )
    table = gr.File(label="Spreadsheet", height=150)
    download = gr.DownloadButton("Download the weighted file", visible=False)
    report = gr.HTML(elem_id="audit", min_height=80, apply_default_css=False)

    def run_audit(path: str | None) -> tuple[str, gr.DownloadButton]:
        if path is None:
            return "", _offer(download, None)
        with TemporaryDirectory() as folder:
            try:
                page, weighted = demo_work.audit_table(Path(path), Path(folder))
            except NktError as error:
                page, weighted = alert(error, [Path(path), Path(folder, f"weighted-{Path(path).name}")]), None
            return page, _offer(download, weighted)

    table.change(run_audit, table, [report, download], trigger_mode="always_last", show_progress_on=report, **_PRIVATE)


def _offer(button: gr.DownloadButton, path: Path | None) -> gr.DownloadButton:
    """Return the update that offers a copy of a file, or that hides the button."""
    return gr.DownloadButton(value=path and button.move_resource_to_block_cache(path), visible=path is not None)
