"""Reading cltrace-report's Markdown, HTML and timelines as their consumers do."""

import json
import re
import shutil
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from html.parser import HTMLParser

from harness import report, require, run

EMPTY_TAGS = {"meta", "br", "hr", "img"}
# A start tag closes the open elements of these kinds.
IMPLIED_ENDS = {"tr": {"td", "th", "tr"}, "td": {"td", "th"}, "th": {"td", "th"}}


@dataclass
class Element:
    tag: str
    attributes: dict = field(default_factory=dict)
    children: list = field(default_factory=list)

    @property
    def text(self):
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def walk(self):
        for child in self.children:
            if isinstance(child, Element):
                yield child
                yield from child.walk()

    def find(self, tag=None, of_class=None):
        return [
            element
            for element in self.walk()
            if tag in (None, element.tag) and of_class in (None, *element.attributes.get("class", "").split())
        ]


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("document")]

    def handle_starttag(self, tag, attrs):
        while self.open[-1].tag in IMPLIED_ENDS.get(tag, ()):
            self.open.pop()
        element = Element(tag, dict(attrs))
        self.open[-1].children.append(element)
        if tag not in EMPTY_TAGS:
            self.open.append(element)

    def handle_endtag(self, tag):
        while tag == "table" and self.open[-1].tag in IMPLIED_ENDS["tr"]:
            self.open.pop()
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parse_html(text):
    """Checks too that every element is closed, in order."""
    parser = _Parser()
    parser.feed(text)
    [document] = parser.open
    return document


def output(*words, **options):
    result = report(*words, **options)
    assert result.returncode in (0, 1), result.stderr
    return result.stdout


def commands():
    """Those that --help lists."""
    return re.findall(r"^  (\S+)", output("--help").split("Commands:\n")[1].split("\n\n")[0], re.MULTILINE)


def render_markdown(text):
    """As GitHub would, but with raw HTML let through, so that any that escaped shows."""
    require(shutil.which("cmark-gfm"), "cmark-gfm")
    extensions = [word for name in ("table", "strikethrough", "autolink", "tasklist") for word in ("-e", name)]
    rendered = run(["cmark-gfm", "--unsafe", *extensions], input=text)
    assert rendered.returncode == 0, rendered.stderr
    return parse_html(rendered.stdout)


def page_of(*traces):
    return parse_html(output("--html", *traces))


def history_of(page):
    """What the first process's charts draw, with each bar as a dictionary."""
    history = json.loads(page.find("div", "history")[0].text)
    keys, flat = ("began", "length", "lane", "kind", "name", "number", "count"), history["spans"]
    history["spans"] = [
        dict(zip(keys, flat[at : at + len(keys)], strict=True)) for at in range(0, len(flat), len(keys))
    ]
    for span in history["spans"]:
        span.update(lane=history["lanes"][span["lane"]], name=history["names"][span["name"]])
    return history


class Timeline:
    """A timeline that has been checked against the rules of the Trace Event Format."""

    def __init__(self, *traces):
        text = output("timeline", *traces)
        assert text.startswith('{"traceEvents": [')
        self.events = json.loads(text, parse_float=Decimal)["traceEvents"]
        self.names = {(e["name"], e["pid"], e["tid"]): e["args"]["name"] for e in self.events if e["ph"] == "M"}
        self.tracks = defaultdict(list)
        for event in self.events:
            assert event["ph"] in "MXCi" and isinstance(event["name"], str) and event["ts"] >= 0, event
            assert 0 < event["pid"] < 2**31 and 0 < event["tid"] < 2**31, event
            assert ("process_name", event["pid"], event["pid"]) in self.names
            if event["ph"] == "X":
                self.tracks[event["pid"], event["tid"]].append(event)
            if event["ph"] == "C":
                assert all(isinstance(value, int) for value in event["args"].values()), event
        for slices in self.tracks.values():
            self._check_nesting(slices)

    @staticmethod
    def _check_nesting(slices):
        ends = []
        for event in sorted(slices, key=lambda event: (event["ts"], -event["dur"])):
            while ends and ends[-1] <= event["ts"]:
                ends.pop()
            end = event["ts"] + event["dur"]
            assert event["dur"] >= 0 and (not ends or end <= ends[-1]), f"partly overlaps another: {event}"
            ends.append(end)

    def named(self, prefix):
        """The slices of each track whose name starts so."""
        return [slices for key, slices in self.tracks.items() if self.names[("thread_name", *key)].startswith(prefix)]

    def of_phase(self, phase):
        return [event for event in self.events if event["ph"] == phase]
