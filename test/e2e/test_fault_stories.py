"""Faults that depend on a driver or on timing which no test can choose, told record by record."""

import signal

import pytest
from harness import problems, report_json, words_of
from harness.forge import SIGNALLED, call, define, forge, record

NAMES = [
    "clCreateCommandQueue",
    "clCreateProgramWithSource",
    "clBuildProgram",
    "clCreateKernel",
    "clEnqueueNDRangeKernel",
    "clFinish",
    "clFlush",
    "clEnqueueReadBuffer",
    "clWaitForEvents",
    "clGetEventInfo",
    "clSetUserEventStatus",
]
QUEUE, PROGRAM, BUILD, KERNEL, LAUNCH, FINISH, FLUSH, READ, WAIT, ASK, SET_USER_EVENT = range(1, len(NAMES) + 1)
OPENCL, CPU, GPU = 1, 2, 4
RESOURCES, WAIT_LIST, INVALID_QUEUE = (status % 2**32 for status in (-5, -14, -36))
STREAM, FIRST, SECOND = 0x1000, 0x2000, 0x3000


def beginning(device_type=GPU):
    """Up to one launch, which is unfinished."""
    return b"".join(
        [
            *(define(number, name) for number, name in enumerate(NAMES, 1)),
            record("DEVICE", api=OPENCL, device=7, name=b"Some device", type=device_type),
            call(QUEUE, {"stream": STREAM}, context=8, device=7),
            call(PROGRAM, {"program": 9}, context=8, source=b"kernel void first() {} kernel void second() {}"),
            call(BUILD, program=9, device=7),
            call(KERNEL, {"kernel": FIRST}, program=9, name=b"first"),
            call(KERNEL, {"kernel": SECOND}, program=9, name=b"second"),
            call(LAUNCH, stream=STREAM, kernel=FIRST, dimensions=1, global_size=1, mark=1),
        ]
    )


def found(folder, records, **ending):
    return problems(report_json(forge(folder, records, **{"value": 1, **ending})))


def ids(findings):
    return [finding["id"] for finding in findings]


def suspects(finding):
    return sorted(candidate["kernel"] for candidate in finding["candidates"])


def command_ended(status):
    return call(ASK, {"status": status, "error": b"the event's command ended with this status"}, event=5)


REPORTS = {
    "finish": call(FINISH, {"status": INVALID_QUEUE}, stream=STREAM),
    "read": call(READ, {"status": RESOURCES}, stream=STREAM, blocking=1),
    "wait": call(WAIT, {"status": WAIT_LIST}, event=5),
    "query": command_ended(RESOURCES),
}


@pytest.mark.parametrize("name", REPORTS)
def test_an_ordinary_status_is_a_fault_only_behind_an_unfinished_launch(tmp_path, name):
    [fault] = found(tmp_path, beginning() + REPORTS[name] + call(FLUSH, {"status": INVALID_QUEUE}, stream=STREAM))
    assert (fault["id"], suspects(fault)) == ("kernel-fault", ["first"])
    [other] = found(tmp_path, beginning() + call(FINISH, stream=STREAM) + REPORTS[name])
    assert other["id"] != "kernel-fault"


LOOK_ALIKES = {
    "another queue": call(FINISH, {"status": INVALID_QUEUE}, stream=STREAM + 8),
    "no wait": call(READ, {"status": RESOURCES}, stream=STREAM, blocking=0),
    "behind a user event": call(SET_USER_EVENT, event=5, value=RESOURCES) + REPORTS["wait"],
    "a user event's own status": call(SET_USER_EVENT, event=5, value=RESOURCES) + REPORTS["query"],
}


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_look_alikes_of_a_fault(tmp_path, name):
    [finding] = found(tmp_path, beginning() + LOOK_ALIKES[name])
    assert finding["id"] != "kernel-fault"


@pytest.mark.parametrize(("exiting_thread", "expected"), [(1, ["crash-in-call"]), (2, [])])
def test_a_call_cut_short_by_another_threads_exit_is_no_crash(tmp_path, exiting_thread, expected):
    records = beginning() + call(FINISH, stream=STREAM) + record("ENTER", call=FINISH, stream=STREAM)
    assert ids(found(tmp_path, records, thread=exiting_thread)) == expected


OPEN_LAUNCH = record("ENTER", call=LAUNCH, stream=STREAM, kernel=SECOND, dimensions=1, global_size=1, mark=2)
CRASHED = {"end": SIGNALLED, "value": signal.SIGSEGV}


@pytest.mark.parametrize(
    ("marks", "expected"),
    [(b"", ["first", "second"]), (record("PROGRESS", flags=1, mark=1), ["second"])],
    ids=["default", "marked"],
)
def test_a_cpu_device_may_fault_before_the_launch_returns(tmp_path, marks, expected):
    [fault] = found(tmp_path, beginning(CPU) + marks + OPEN_LAUNCH, **CRASHED)
    assert (fault["id"], suspects(fault)) == ("kernel-fault", expected)
    assert "innocent" not in words_of(fault)


def test_a_crash_inside_a_launch_on_a_gpu_is_no_fault(tmp_path):
    [crash] = found(tmp_path, beginning(GPU) + OPEN_LAUNCH, **CRASHED)
    assert crash["id"] == "crash-in-call"
    assert "for the kernel second" in words_of(crash)
    assert "first" not in words_of(crash)


def in_thread(number, *records):
    return record("THREAD", thread=number) + b"".join(records)


PLAIN_REPORT = call(WAIT, {"status": -9999 % 2**32}, event=5)
LATE_EXITS = {
    "returns": (record("LEAVE"), ["first", "second"]),
    "never returns": (b"", ["first", "second"]),
    "is refused": (record("LEAVE", status=INVALID_QUEUE), ["first"]),
}


@pytest.mark.parametrize("name", LATE_EXITS)
def test_a_fault_is_reported_while_another_thread_is_in_a_launch(tmp_path, name):
    leave, expected = LATE_EXITS[name]
    too_late = call(LAUNCH, stream=STREAM, kernel=FIRST, dimensions=1, global_size=2)
    records = beginning() + in_thread(2, OPEN_LAUNCH) + in_thread(1, REPORTS["finish"], too_late) + in_thread(2, leave)
    [fault] = found(tmp_path, records, thread=1)
    assert (fault["id"], suspects(fault)) == ("kernel-fault", expected)


@pytest.mark.parametrize("leave", [record("LEAVE"), b""], ids=["returns", "never returns"])
def test_marks_name_a_launch_that_was_still_under_way(tmp_path, leave):
    report = record("PROGRESS", flags=1, mark=1) + PLAIN_REPORT
    records = beginning() + in_thread(2, OPEN_LAUNCH) + in_thread(1, report) + in_thread(2, leave)
    [fault] = found(tmp_path, records, thread=1)
    assert (fault["id"], suspects(fault)) == ("kernel-fault", ["second"])


def test_a_wait_that_succeeds_after_the_fault_clears_nothing(tmp_path):
    reports = REPORTS["finish"] + call(FINISH, stream=STREAM)
    [fault] = found(tmp_path, beginning() + in_thread(2, OPEN_LAUNCH) + in_thread(1, reports), thread=1)
    assert (fault["id"], suspects(fault)) == ("kernel-fault", ["first"])


def test_a_read_that_does_not_wait_leaves_the_fault_open(tmp_path):
    reports = REPORTS["finish"] + call(READ, stream=STREAM, blocking=0)
    records = beginning() + in_thread(2, OPEN_LAUNCH) + in_thread(1, reports) + in_thread(2, record("LEAVE"))
    [fault] = found(tmp_path, records)
    assert suspects(fault) == ["first", "second"]


def test_a_shortage_during_another_threads_launch_is_no_fault(tmp_path):
    idle, refused = beginning() + call(FINISH, stream=STREAM), record("LEAVE", status=RESOURCES)
    findings = found(tmp_path, idle + in_thread(2, OPEN_LAUNCH) + in_thread(1, REPORTS["read"]) + in_thread(2, refused))
    assert findings
    assert "fault" not in " ".join(ids(findings))
    assert "an earlier fault" not in " ".join(map(words_of, findings))


@pytest.mark.parametrize(
    "order",
    ["bad mark report exit", "bad mark exit report", "bad exit mark report", "bad mark report"],
)
def test_a_slow_launchs_mark_does_not_clear_what_was_launched_meanwhile(tmp_path, order):
    """The default stream waits for a blocking one's earlier work, and what came during its launch is not earlier."""
    names = ["cuStreamCreate", "cuModuleGetFunction", "cuLaunchKernel", "cuStreamSynchronize"]
    create, look_up, launch, wait = range(len(names))
    records = b"".join(define(*numbered) for numbered in enumerate(names)) + call(create, {"stream": STREAM}, flags=0)
    for kernel, name in ((FIRST, b"first"), (SECOND, b"second")):
        records += call(look_up, {"kernel": kernel}, program=9, name=name)
    records += in_thread(2, record("ENTER", call=launch, kernel=FIRST, stream=0, mark=1))
    steps = {
        "bad": in_thread(1, call(launch, kernel=SECOND, stream=STREAM, mark=2)),
        "mark": record("PROGRESS", flags=1, mark=1),
        "report": in_thread(1, call(wait, {"status": 700}, stream=STREAM)),
        "exit": in_thread(2, record("LEAVE")),
    }
    [fault] = found(tmp_path, records + b"".join(steps[name] for name in order.split()), thread=1)
    assert (fault["id"], suspects(fault)) == ("kernel-fault", ["second"])
