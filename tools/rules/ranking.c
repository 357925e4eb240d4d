#include "tools/rules/ranking.h"

#include "base/map.h"
#include "tools/rules/phrase.h"
#include "tools/rules/suspects.h"
#include "tools/support/text.h"

enum {
    FEW = 3
};

/* The most bytes that any pointer argument has in front of it; 0 if there is none or a structure may hide more. */
static uint64_t largest_room(const struct launch *launch)
{
    uint64_t largest = 0;
    array_each (argument, &launch->arguments) {
        array_each (pointer, &argument->pointers) {
            const struct allocation *target = &pointer->target;
            uint64_t room = target->size - (is_object(target->kind) ? 0 : pointer->address - target->address);
            largest = target->kind != MEMORY_HOST && room > largest ? room : largest;
        }
    }
    return largest;
}

static void hold_against(struct suspect *suspect, struct text *reasons, unsigned weight, const char *reason)
{
    suspect->score += weight;
    text_separate(reasons, "; ");
    text_add(reasons, "%s", reason);
}

/* What holds for most candidates sets none apart: a counter is "too large" and "unlike the others" in every launch. */
struct commonplaces {
    size_t candidates, odd;
    struct map oversized; /* counts, by argument */
};

static bool is_common(const struct commonplaces *common, size_t count)
{
    return count > FEW && count * 2 > common->candidates;
}

static bool is_odd(const struct candidate *candidate)
{
    return candidate->twins == 1 && candidate->kin > FEW;
}

static bool is_oversized(const struct candidate *candidate, size_t index)
{
    const struct argument *argument = &candidate->launch->arguments.items[index];
    int64_t value = 0;
    if (candidate->twin_completed || !argument->value || argument->pointers.count ||
        (argument->size != 4 && argument->size != 8))
        return false;
    memcpy(&value, argument->value, argument->size);
    /* Floats read as integers are huge, so only values that no plausible float has count. */
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value, room = largest_room(candidate->launch);
    return room && size > room && size < (argument->size == 4 ? (uint64_t)0x30000000 : (uint64_t)1 << 60);
}

static struct commonplaces find_commonplaces(const struct in_flight *in_flight)
{
    struct commonplaces common = {.candidates = in_flight->candidates.count};
    array_each (candidate, &in_flight->candidates) {
        common.odd += is_odd(candidate);
        for (size_t index = 0; index < candidate->launch->arguments.count; index++) {
            if (is_oversized(candidate, index))
                map_put(&common.oversized, index, (void *)((uintptr_t)map_get(&common.oversized, index) + 1));
        }
    }
    return common;
}

static int oversized_argument(const struct candidate *candidate, const struct commonplaces *common)
{
    for (size_t index = 0; index < candidate->launch->arguments.count; index++) {
        if (is_oversized(candidate, index) && !is_common(common, (uintptr_t)map_get(&common->oversized, index)))
            return (int)index;
    }
    return -1;
}

static struct suspect weigh(const struct process *process, const struct candidate *candidate,
                            const struct commonplaces *common)
{
    struct suspect suspect = {candidate, 0, NULL};
    struct text reasons = {0};
    const struct bad_pointer *pointer = harmful_pointer(process, candidate);
    int oversized = oversized_argument(candidate, common);
    const struct capture *capture = capture_of(process, candidate->launch);
    if (capture && capture->ending == CAPTURE_FAULTED)
        hold_against(&suspect, &reasons, 32, "the fault came while its capture waited for it");
    if (candidate->wild_argument >= 0)
        hold_against(&suspect, &reasons, 8,
                     phrase("argument %d points to no memory, unlike in its other launches", candidate->wild_argument));
    if (pointer)
        hold_against(&suspect, &reasons, pointer->route == ROUTE_MEMBER && !pointer->is_unusual ? 1 : 3,
                     phrase("it can reach %s memory", pointer->target.kind == MEMORY_HOST ? "host" : "freed"));
    if (oversized >= 0)
        hold_against(&suspect, &reasons, 3, phrase("argument %d is larger than any of its buffers", oversized));
    if (is_odd(candidate) && !is_common(common, common->odd))
        hold_against(&suspect, &reasons, 2,
                     phrase("its geometry or scalars are unlike those of the kernel's %u other recent launches",
                            candidate->kin - 1));
    if (!candidate->kernel_completed_before)
        hold_against(&suspect, &reasons, 1, "no launch of this kernel is known to have completed");
    /* One that is just like a launch that completed is the least likely. */
    suspect.score += !candidate->twin_completed;
    suspect.reasons = text_take(&reasons);
    return suspect;
}

static int compare_suspects(const void *left_pointer, const void *right_pointer)
{
    const struct suspect *left = left_pointer, *right = right_pointer;
    if (left->score != right->score)
        return left->score > right->score ? -1 : 1;
    return left->candidate->launch->number < right->candidate->launch->number ? -1 : 1;
}

struct ranking ranking_of(const struct process *process, const struct in_flight *in_flight)
{
    struct ranking ranking = {0};
    struct commonplaces common = find_commonplaces(in_flight);
    array_each (candidate, &in_flight->candidates)
        *array_push(&ranking.suspects) = weigh(process, candidate, &common);
    map_free(&common.oversized);
    if (ranking.suspects.count)
        qsort(ranking.suspects.items, ranking.suspects.count, sizeof(struct suspect), compare_suspects);
    return ranking;
}

void ranking_free(struct ranking *ranking)
{
    array_each (suspect, &ranking->suspects)
        free(suspect->reasons);
    array_free(&ranking->suspects);
}
