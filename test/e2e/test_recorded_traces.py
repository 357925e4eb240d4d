"""Traces of each format version, recorded on a real GPU, open whole and give here the verdict that they gave there."""

import json

import pytest
from harness import ROOT, report, report_json

TRACES = sorted((ROOT / "test/traces").glob("v*/*.cltrace"))
each_trace = pytest.mark.parametrize("trace", TRACES, ids=lambda path: f"{path.parent.name}-{path.stem}")


def gist(verdict):
    """A finding's wording may improve, but not its id or severity."""
    return [(finding["id"], finding["severity"]) for finding in verdict["findings"]]


def test_there_are_traces():
    assert len(TRACES) >= 10


@each_trace
def test_verdict_is_the_recorded_one(trace):
    recorded, verdict = json.loads(trace.with_suffix(".json").read_text()), report_json(trace)
    assert gist(verdict) == gist(recorded)
    assert verdict["complete"] == recorded["complete"]
    assert recorded["counts"].items() <= verdict["counts"].items()
    assert [process["losses"] for process in verdict["processes"]] == [[]] * verdict["counts"]["processes"]


@each_trace
def test_every_listing_opens_it(trace, tmp_path):
    verdict = report_json(trace)
    assert len(report_json("builds", trace)["builds"]) == verdict["counts"]["builds"]
    assert report_json("libs", trace)["libraries"]
    assert "(unknown call)" not in {call["name"] for call in report_json("log", trace)["calls"]}
    assert report("memory", trace).returncode == 0
    assert report("extract", "-o", tmp_path, trace).returncode == 0
