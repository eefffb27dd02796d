"""Find the `evaluate` modules that come with the package."""

from importlib.resources import files

from nkt_hf.errors import OptionError


def metric_path(name: str) -> str:
    """Return the folder of one of this package's metrics, for `evaluate.load`.

    Example:
        >>> import evaluate
        >>> metric = evaluate.load(nkt_hf.metric_path("claim_verification"))
        >>> metric.compute(predictions=[0, 1, 1, 2], references=[0, 1, 2, 2])["accuracy"]
        0.75
    """
    folders = {f.name: str(f) for f in files("nkt_hf.metrics").iterdir() if f.joinpath(f"{f.name}.py").is_file()}
    if name not in folders:
        raise OptionError(f"There is no metric named {name!r}. There is {', '.join(sorted(folders))}.")
    return folders[name]
