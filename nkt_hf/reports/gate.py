"""The limits of `nkt check`, which stop a build or a reply."""

from collections.abc import Sequence

from nkt_hf.checking.results import NO_CLAIM, TextVerdict


def failed_limits(results: Sequence[TextVerdict], min_supported: float | None, fail_on: Sequence[str]) -> list[str]:
    """Return a message for each limit that some text fails. A text with no claim fails any `min_supported` above 0."""
    without_claims = sum(not result.claims for result in results)
    failed = {}
    if min_supported:
        limit = f"--min-supported {min_supported:g}"
        failed[f"are below {limit}"] = sum(result.supported_share < min_supported for result in results)
        failed[f"make no claim, which does not satisfy {limit}"] = without_claims
    for label in fail_on:
        with_label = sum(any(sentence.label == label for sentence in result.claims) for result in results)
        failed[f"fail --fail-on {label}"] = without_claims if label == NO_CLAIM else with_label
    return [f"{count:,} of {len(results):,} texts {problem}." for problem, count in failed.items() if count]
