"""Reading the results of exact replay."""

from harness import ROOT

KERNELS = ROOT / "test/programs/capture/kernels.cl"
SHAPES = ROOT / "test/programs/capture/shapes.cl"
CAPTURE_ALL = {"CLTRACE_CAPTURE": "all"}


def captured(replay):
    return [launch for launch in replay["launches"] if launch["inputs"] == "captured"]


def results_of(replay):
    """Of the captured launches, each with its kernel's bare name."""
    return [(launch["kernel"].split("(")[0], launch["result"]) for launch in captured(replay)]


def findings_of(replay):
    return [(finding["id"], finding["severity"]) for finding in replay["findings"]]
