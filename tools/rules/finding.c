#include "tools/rules/finding.h"

#include "base/map.h"
#include "tools/support/text.h"

/* Generated sources and template names run to megabytes on one line. */
#define LONGEST_LINE 400

const char *cause_id(enum cause cause)
{
    static const char *const ids[] = {
#define X(symbol, id) id,
        CAUSES(X)
#undef X
    };
    return ids[cause];
}

const char *severity_name(enum severity severity)
{
    static const char *const names[] = {"error", "warning", "note"};
    return names[severity];
}

struct finding *finding_add(struct findings *findings, enum cause cause, enum severity severity,
                            const struct process *process, const struct call *call)
{
    struct finding *finding = allocate_zeroed(sizeof *finding);
    *finding = (struct finding){.cause = cause, .severity = severity, .process = process};
    finding->title = string_copy(bytes_of(""));
    finding->position = call ? call->began : 0;
    finding->time_ns = !call ? UINT64_MAX : call->returned ? call->ended_ns : call->began_ns;
    *array_push(&findings->list) = finding;
    return finding;
}

static char *format_line(const char *format, va_list arguments)
{
    struct text text = {0};
    text_add_list(&text, format, arguments);
    char *line = text_take(&text);
    if (strlen(line) > LONGEST_LINE) {
        size_t end = LONGEST_LINE - strlen("...");
        for (int step = 0; step < 3 && (line[end] & 0xc0) == 0x80; step++)
            end--;
        strcpy(line + end, "...");
    }
    return line;
}

void finding_title(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *title = format_line(format, arguments);
    va_end(arguments);
    free(finding->title);
    finding->title = title;
}

void finding_evidence(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *array_push(&finding->evidence) = format_line(format, arguments);
    va_end(arguments);
}

void finding_fix(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *added = format_line(format, arguments);
    va_end(arguments);
    char *fix = string_format("%s%s%s", finding->fix ? finding->fix : "", finding->fix ? "; " : "", added);
    free(added);
    free(finding->fix);
    finding->fix = fix;
}

static void finding_free(struct finding *finding)
{
    array_each (line, &finding->evidence)
        free(*line);
    array_free(&finding->evidence);
    array_free(&finding->candidates);
    free(finding->title);
    free(finding->fix);
    free(finding);
}

void findings_drop_last(struct findings *findings)
{
    finding_free(findings->list.items[--findings->list.count]);
}

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* A finding about no process, such as one of replay's, comes after the others. */
static int compare_findings(const void *left_pointer, const void *right_pointer)
{
    const struct finding *left = *(struct finding *const *)left_pointer;
    const struct finding *right = *(struct finding *const *)right_pointer;
    int order = COMPARE(left->severity, right->severity);
    if (!order)
        order = COMPARE(!left->process, !right->process);
    if (!order && left->process)
        order = COMPARE(left->process->wall_time_ns, right->process->wall_time_ns);
    if (!order && left->process)
        order = COMPARE(left->process->pid, right->process->pid);
    if (!order)
        order = COMPARE(left->position, right->position);
    if (!order)
        order = COMPARE(left->cause, right->cause);
    return order ? order : strcmp(left->title, right->title);
}

void findings_settle(struct findings *findings)
{
    if (findings->list.count == 0)
        return;
    qsort(findings->list.items, findings->list.count, sizeof *findings->list.items, compare_findings);

    struct map firsts = {0}, seen_in = {0};
    size_t kept = 0;
    array_each (item, &findings->list) {
        struct finding *finding = *item;
        uint64_t key = hash_pair(finding->cause, hash_bytes(finding->title, strlen(finding->title)));
        uint64_t key_in_process = hash_pair(key, (uintptr_t)finding->process);
        struct finding *first = map_get(&firsts, key);
        if (first && first->cause == finding->cause && strcmp(first->title, finding->title) == 0) {
            first->repeats += 1 + finding->repeats;
            first->other_processes += finding->other_processes + !map_get(&seen_in, key_in_process);
            finding_free(finding);
        } else {
            first = findings->list.items[kept++] = finding;
            map_put(&firsts, key, first);
        }
        map_put(&seen_in, key_in_process, first);
    }
    findings->list.count = kept;
    map_free(&firsts);
    map_free(&seen_in);
}

size_t findings_count(const struct findings *findings, enum severity severity)
{
    size_t count = 0;
    array_each (finding, &findings->list)
        count += (*finding)->severity == severity;
    return count;
}

void findings_free(struct findings *findings)
{
    array_each (finding, &findings->list)
        finding_free(*finding);
    array_free(&findings->list);
}
