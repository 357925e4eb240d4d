"""Traces as people send them: renamed, compressed, archived, joined, among other files, or through a pipe."""

import bz2
import gzip
import io
import lzma
import shutil
import subprocess
import tarfile
import zipfile

import pytest
from harness import REPORT, report, report_json, run, traced
from harness.journal import CALLER


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    return [traced([CALLER, "build=500", "calls=200", *ending], folder).trace for ending in ([], ["kill"])]


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return out.getvalue()


def tarred(members, mode="w:gz"):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode) as archive:
        for name, contents in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(contents)
            archive.addfile(entry, io.BytesIO(contents))
    return out.getvalue()


def through(*command):
    return lambda contents: subprocess.run(command, input=contents, capture_output=True, check=True).stdout


FORMS = {
    "renamed": bytes,
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": through("zstd"),
    "zstd -d": through("zstd", "-d"),
    "zstd -d, gzip": lambda contents: gzip.compress(through("zstd", "-d")(contents)),
    "zip": lambda contents: zipped({"notes.txt": "hello", "run/../../träce": contents, "__MACOSX/._a.cltrace": "x"}),
    "stored zip": lambda contents: zipped({"a": contents}, zipfile.ZIP_STORED),
    "zip from a pipe": through("zip", "-q"),
    "tar": lambda contents: tarred({"a.cltrace": contents}, "w"),
    "tgz": lambda contents: tarred({"notes.txt": b"hello", "a.cltrace": contents}),
    "nested": lambda contents: zipped({"inner.tgz": tarred({"a.gz": gzip.compress(contents)})}),
}


def written(folder, contents, name="sent.txt"):
    (folder / name).write_bytes(contents)
    return folder / name


def processes(path):
    return report_json(path)["counts"]["processes"]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_like_the_original(tmp_path, traces, form):
    for trace in traces:
        sent = written(tmp_path, FORMS[form](trace.read_bytes()))
        expected = report("log", trace)
        piped = run(["sh", "-c", 'cat "$1" | "$2" log -', "sh", sent, REPORT])
        for result in (report("log", sent), report("log", tmp_path), piped):
            assert (result.returncode, result.stdout, result.stderr) == (0, expected.stdout, expected.stderr)
    assert list(tmp_path.iterdir()) == [sent]


@pytest.mark.parametrize("command", [[], ["builds"], ["libs"], ["memory"]])
def test_each_command_reads_an_archive(tmp_path, traces, command):
    sent = written(tmp_path, FORMS["zip"](traces[0].read_bytes()))
    assert report(*command, sent).stdout == report(*command, traces[0]).stdout != ""


@pytest.mark.parametrize("form", ["renamed", "gzip", "zstd -d"])
def test_joined_with_cat(tmp_path, traces, form):
    assert processes(written(tmp_path, b"".join(FORMS[form](trace.read_bytes()) for trace in traces))) == 2


def test_folder_counts_each_process_once(tmp_path, traces):
    first, second = (trace.read_bytes() for trace in traces)
    shutil.copy(traces[0], tmp_path)
    written(tmp_path, zipped({"a": first, "b": second}), "cltrace-bundle.zip")
    written(tmp_path, gzip.compress(second), "b.cltrace.gz")
    written(tmp_path, b"\x1f\x8b damaged, and not ours", "dataset.tar.gz")
    written(tmp_path, b"Traceback", "stderr.txt")
    assert processes(tmp_path) == 2
    assert report(tmp_path).stderr == ""


def test_cut_archive_gives_what_precedes_the_cut(tmp_path, traces):
    whole = zipped({"a": traces[0].read_bytes(), "b": traces[1].read_bytes()}, zipfile.ZIP_STORED)
    result = report("--json", written(tmp_path, whole[: -traces[1].stat().st_size // 2]))
    assert '"processes": 2' in result.stdout
    assert "a part cannot be unpacked" in result.stderr


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (zipped({"notes.txt": "hello"}), "holds no cltrace trace"),
        (zipped({}), "holds no cltrace trace"),
        (zipped({"a.cltrace": "hello" * 99}), "a.cltrace: not a cltrace trace"),
        (gzip.compress(b"hello"), "holds no cltrace trace"),
        (b"\x1f\x8b\x08\x00" + b"\xff" * 99, "cannot be unpacked"),
    ],
    ids=["other files", "empty", "named like a trace", "other text", "damaged"],
)
def test_archive_without_a_trace_is_refused(tmp_path, contents, words):
    result = report(written(tmp_path, contents))
    assert (result.returncode, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    assert words in line


def test_unpacking_is_bounded(tmp_path, traces):
    zeros = through("zstd")(bytes(32 << 20))
    entry = tarfile.TarInfo("zeros")
    entry.size = 1 << 32
    result = report(written(tmp_path, through("zstd")(entry.tobuf()) + zeros * 128))
    assert result.returncode == 2
    assert "unpacked bytes" in result.stderr
