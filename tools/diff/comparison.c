#include "tools/diff/comparison.h"

#include <ctype.h>

#include "tools/rules/recovery.h"
#include "tools/rules/rules.h"
#include "tools/support/text.h"

const char *difference_kind_name(enum difference_kind kind)
{
    static const char *const names[] = {
#define X(symbol, name) name,
        DIFFERENCE_KINDS(X)
#undef X
    };
    return names[kind];
}

bool texts_differ(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) != 0 : left != right;
}

static char *copy_of(const char *text)
{
    return text ? string_copy(bytes_of(text)) : NULL;
}

struct difference *difference_add(struct comparison *comparison, enum difference_kind kind, const char *subject,
                                  const char *title, const char *good, const char *bad)
{
    struct difference *difference = array_push(&comparison->differences);
    *difference = (struct difference){kind,
                                      RELEVANCE_USUAL,
                                      copy_of(subject),
                                      copy_of(title),
                                      copy_of(good),
                                      copy_of(bad),
                                      comparison->differences.count};
    return difference;
}

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '-';
}

bool error_mentions(const struct comparison *comparison, const char *subject)
{
    const char *text = comparison->error;
    for (const char *at = text; *subject && (at = strstr(at, subject)); at++)
        if ((at == text || !is_word_letter(at[-1])) && !is_word_letter(at[strlen(subject)]))
            return true;
    return false;
}

void difference_weigh(const struct comparison *comparison, struct difference *difference, const char *name,
                      bool matters)
{
    difference->relevance = error_mentions(comparison, name) ? RELEVANCE_NAMED
                            : matters                        ? RELEVANCE_USUAL
                                                             : RELEVANCE_MINOR;
}

/* The process of the first error or warning; else one that ended badly; else the busiest. */
static void choose_bad_process(struct comparison *comparison)
{
    struct side *bad = &comparison->bad;
    struct findings findings = {0};
    struct text error = {0};
    rules_run(&bad->model, &findings);
    const struct finding *first = findings.list.count ? findings.list.items[0] : NULL;
    if (first && first->severity != SEVERITY_NOTE) {
        bad->process = first->process;
        text_add(&error, "%s\n", first->title);
        array_each (line, &first->evidence)
            text_add(&error, "%s\n", *line);
    }
    comparison->error = text_take(&error);
    findings_free(&findings);
    if (bad->process)
        return;
    bool best_failed = false;
    array_each (process, &bad->model.processes) {
        bool has_failed = process_failed(*process) || process_died(*process);
        if (!bad->process || (has_failed == best_failed ? (*process)->calls > bad->process->calls : has_failed)) {
            bad->process = *process;
            best_failed = has_failed;
        }
    }
}

/* Each likeness outweighs all that follow it. Equal variables pick the same rank. */
static size_t likeness(const struct process *good, const struct process *bad)
{
    size_t score = strcmp(file_name_of(good->program), file_name_of(bad->program)) == 0;
    score = score * 2 + (good->calls > 0);
    score = score * 2 + (good->forked == bad->forked);
    bool has_same_command = good->command.count == bad->command.count;
    for (size_t index = 1; has_same_command && index < good->command.count; index++)
        has_same_command = strcmp(good->command.items[index], bad->command.items[index]) == 0;
    score = (score * 2 + has_same_command) << 16;
    array_each (variable, &good->variables)
        array_each (other, &bad->variables)
            score += strcmp(*variable, *other) == 0;
    return score;
}

static void choose_good_process(struct comparison *comparison)
{
    struct side *good = &comparison->good;
    size_t best = 0;
    array_each (process, &good->model.processes) {
        size_t score = likeness(*process, comparison->bad.process);
        if (!good->process || score > best) {
            good->process = *process;
            best = score;
        }
    }
}

static int compare_differences(const void *left_pointer, const void *right_pointer)
{
    const struct difference *left = left_pointer, *right = right_pointer;
    if (left->relevance != right->relevance)
        return left->relevance < right->relevance ? -1 : 1;
    if (left->kind != right->kind)
        return left->kind < right->kind ? -1 : 1;
    return left->order < right->order ? -1 : 1;
}

static void read_side(struct side *side, char *path)
{
    model_read(&side->model, &path, 1, &(struct model_observer){side, .call = side_note_call});
}

void comparison_make(struct comparison *comparison, char *good_path, char *bad_path)
{
    *comparison = (struct comparison){.parts_at = UINT64_MAX};
    read_side(&comparison->good, good_path);
    read_side(&comparison->bad, bad_path);
    choose_bad_process(comparison);
    choose_good_process(comparison);

    compare_calls(comparison);
    compare_libraries(comparison);
    compare_machines(comparison);
    compare_variables(comparison);
    compare_builds(comparison);
    if (comparison->differences.count)
        qsort(comparison->differences.items, comparison->differences.count, sizeof(struct difference),
              compare_differences);
}

void comparison_free(struct comparison *comparison)
{
    array_each (difference, &comparison->differences) {
        free(difference->subject);
        free(difference->title);
        free(difference->good);
        free(difference->bad);
    }
    array_free(&comparison->differences);
    map_free(&comparison->good.successes);
    map_free(&comparison->bad.successes);
    free(comparison->error);
}
