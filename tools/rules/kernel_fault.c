/* kernel-fault: a fault surfaces at a later call, so the launches that were not known to have completed are ranked. */
#include <cuda.h>
#include <inttypes.h>
#include <signal.h>

#include "tools/rules/capture_advice.h"
#include "tools/rules/evidence.h"
#include "tools/rules/linker.h"
#include "tools/rules/pointer_words.h"
#include "tools/rules/ranking.h"
#include "tools/rules/recovery.h"
#include "tools/rules/suspects.h"

enum {
    SHOWN_SUSPECTS = 3,
    SHOWN_STREAMS = 4,
};

static bool is_exact(const struct in_flight *in_flight)
{
    array_each (stream, &in_flight->streams) {
        if (!stream->is_exact)
            return false;
    }
    return true;
}

static void describe_stream(struct finding *finding, const struct in_flight *in_flight, unsigned index)
{
    const struct busy_stream *stream = &in_flight->streams.items[index];
    uint64_t count = 0, first = 0, last = 0;
    array_each (candidate, &in_flight->candidates) {
        if (candidate->stream != index)
            continue;
        last = candidate->launch->number;
        first = count++ ? first : last;
    }
    finding_evidence(
        finding, "%s: %s %s (%s)%s", stream->handle ? phrase("stream %#" PRIx64, stream->handle) : "the default stream",
        phrase_count(count, "launch"),
        stream->is_exact ? "running or next, by the completion marks" : "not known to have completed",
        count > 1 ? phrase("from launch %" PRIu64 " to %" PRIu64, first, last) : phrase("launch %" PRIu64, first),
        stream->forgotten ? phrase(", and %" PRIu64 " before those", stream->forgotten) : "");
}

static bool is_undecided(const struct ranking *ranking)
{
    const struct suspect *top = ranking->suspects.items;
    return ranking->suspects.count > 1 && (top->score < TELLING_SCORE || top->score <= top[1].score);
}

static void describe(struct finding *finding, const struct in_flight *in_flight, const struct ranking *ranking)
{
    finding->is_undecided = is_undecided(ranking);
    for (unsigned index = 0; index < in_flight->streams.count && index < SHOWN_STREAMS; index++)
        describe_stream(finding, in_flight, index);
    if (in_flight->streams.count > SHOWN_STREAMS)
        finding_evidence(finding, "and %s", phrase_count(in_flight->streams.count - SHOWN_STREAMS, "more stream"));
    array_each (suspect, &ranking->suspects) {
        const struct launch *launch = *array_push(&finding->candidates) = suspect->candidate->launch;
        if (finding->candidates.count > SHOWN_SUSPECTS)
            continue;
        finding_evidence(finding, "%zu. %s%s%s", finding->candidates.count, phrase_launch(launch),
                         *suspect->reasons ? ": " : "", suspect->reasons);
        if (finding->candidates.count == 1)
            finding_evidence(finding, "   %s", phrase_launch_inputs(launch));
    }
}

static const char *subject_of(const struct ranking *ranking)
{
    const struct suspect *top = ranking->suspects.items;
    const struct launch *launch = top->candidate->launch;
    const char *name = phrase("%.200s (launch %" PRIu64 ")", phrase_symbol(launch->kernel->name), launch->number);
    if (ranking->suspects.count == 1)
        return name;
    const char *all = phrase("one of %zu launches", ranking->suspects.count);
    return is_undecided(ranking) ? all : phrase("%s, most likely %s,", all, name);
}

static const char *what_happened(const struct call *call)
{
    if (call->api == API_OPENCL)
        return "faulted";
    return STATUS_IS(call, CUDA_ERROR_ASSERT)               ? "failed an assertion"
           : STATUS_IS(call, CUDA_ERROR_ILLEGAL_ADDRESS)    ? "accessed an illegal address"
           : STATUS_IS(call, CUDA_ERROR_MISALIGNED_ADDRESS) ? "accessed a misaligned address"
           : STATUS_IS(call, CUDA_ERROR_LAUNCH_TIMEOUT)     ? "ran past the display's time limit"
                                                            : "faulted";
}

static void suggest(struct finding *finding, const struct in_flight *in_flight, const struct call *call)
{
    if (!is_exact(in_flight) && finding->candidates.count > 1)
        finding_fix(finding, "run again with CLTRACE_BLAME=1 to get the exact launch");
    if (call && call->api != API_OPENCL && STATUS_IS(call, CUDA_ERROR_ASSERT))
        finding_fix(finding, "the assertion's own message is on the program's standard error: check the kernel's "
                             "inputs, such as its indices");
    else
        finding_fix(finding, "check the kernel's indices against the sizes of its buffers");
    if (!finding->is_undecided || is_exact(in_flight))
        suggest_capture(finding, finding->process, finding->candidates.items[0]);
}

/* Without a signal, a fault cannot be told from a kill, so it is only claimed when something points at a launch. */
static bool death_looks_like_fault(const struct process *process, const struct in_flight *in_flight,
                                   const struct ranking *ranking)
{
    if (!process_died(process) || !fault_kills_process(process, in_flight) || died_preparing_kernel(process))
        return false;
    int signal = process->end_value;
    if (process->end == END_SIGNALLED)
        return signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGILL || signal == SIGFPE ||
               signal == SIGTRAP;
    return is_exact(in_flight) || ranking->suspects.items[0].score >= TELLING_SCORE;
}

static void describe_death(struct finding *finding, const struct process *process, const struct in_flight *in_flight,
                           const struct ranking *ranking)
{
    finding_title(finding, "%s was unfinished when the process %s", subject_of(ranking), phrase_ending(process));
    finding_evidence(finding, "on this device, a fault in a kernel ends the whole process%s",
                     process->end == END_UNKNOWN ? "; a kill from outside would look the same" : "");
    describe(finding, in_flight, ranking);
    suggest(finding, in_flight, NULL);
}

struct finding *explain_kernel_fault(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct process *process = inquiry->process;
    const struct call *call = incident->call;
    const struct in_flight *in_flight = in_flight_at(process, call);
    if (!in_flight || (!call->returned && (incident->fails_build || inquiry_found(inquiry, CAUSE_KERNEL_FAULT))))
        return NULL;

    struct ranking ranking = ranking_of(process, in_flight);
    struct finding *finding = NULL;
    if (call->returned || death_looks_like_fault(process, in_flight, &ranking)) {
        finding = inquiry_finding(inquiry, incident, CAUSE_KERNEL_FAULT);
        finding->repeats = 0;
        evidence_reporter(finding, inquiry, incident);
    }
    if (finding && call->returned) {
        finding_title(finding, "%s %s", subject_of(&ranking), what_happened(call));
        describe(finding, in_flight, &ranking);
        suggest(finding, in_flight, call);
    } else if (finding) {
        describe_death(finding, process, in_flight, &ranking);
    }
    ranking_free(&ranking);
    return finding;
}

void note_in_flight(const struct inquiry *inquiry)
{
    const struct process *process = inquiry->process;
    const struct in_flight *in_flight = in_flight_at(process, NULL);
    bool only_crashed = inquiry_errors(inquiry) == inquiry_found(inquiry, CAUSE_CRASH_IN_CALL);
    if (!in_flight || !(process_failed(process) || process_died(process)) || !only_crashed)
        return;

    struct ranking ranking = ranking_of(process, in_flight);
    bool is_fault = !inquiry_errors(inquiry) && death_looks_like_fault(process, in_flight, &ranking);
    struct finding *finding =
        finding_add(inquiry->findings, CAUSE_KERNEL_FAULT, is_fault ? SEVERITY_ERROR : SEVERITY_NOTE, process,
                    &ranking.suspects.items[0].candidate->launch->call);
    if (is_fault) {
        describe_death(finding, process, in_flight, &ranking);
    } else {
        finding_title(finding, "no fault was reported, but %s still in flight when the process %s",
                      ranking.suspects.count == 1 ? "1 launch was"
                                                  : phrase("%zu launches were", ranking.suspects.count),
                      phrase_ending(process));
        describe(finding, in_flight, &ranking);
        finding_fix(finding, "if the program blames a kernel, or hung, start with these%s",
                    is_exact(in_flight) ? "" : "; CLTRACE_BLAME=1 narrows them down");
    }
    ranking_free(&ranking);
}
