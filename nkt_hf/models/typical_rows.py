"""A few model-written rows to calibrate int8 quantization on."""

from contextlib import suppress

from nkt_hf.errors import RowError
from nkt_hf.models.backbone import Prompter

_ROWS = (
    ("The bridge opened in 1932.", "Work on the bridge began in 1923, and it was opened to traffic on 19 March 1932."),
    ("Aspirin raises the risk.", "In a trial of 4,200 adults, aspirin did not change the risk of stroke (p = 0.41)."),
    ("She never acted.", "Mara Ellis is a Canadian singer and actress, best known for the film Winter Road (2011)."),
    ("Sea levels are falling.", "Satellite data show that the sea has risen by about 3 mm a year; ice sheets shrink."),
    ("The tax was cut.", '"We will look at it," the minister said on Tuesday, but no bill has been put to a vote.'),
    ("Cats are reptiles.", "The council meets twice a month. Its minutes are published online, in English and Welsh."),
)


def typical_prompts(prompter: Prompter) -> list[list[int]]:
    """Return the tokenized rows, without any that do not fit `max_length`."""
    prompts = []
    for number, (claim, evidence) in enumerate(_ROWS):
        size = 2 if number % 2 else len(prompter.record.labels)
        with suppress(RowError):
            prompts += prompter.encode([claim], [evidence], [size]).input_ids
    return prompts
