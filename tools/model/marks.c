/* The completion marks that CLTRACE_BLAME=1 puts behind launches. */
#include "tools/model/flight.h"

/* What other threads launched while its call was under way may have come after it. */
static void complete_flight(struct queue *queue, struct flight *flight)
{
    flight->is_done = true;
    queue_complete_call(queue, flight->call.began);
}

void marks_note_launch(struct process *process, struct queue *queue, struct flight *flight, const struct call *call)
{
    flight->mark = record_number(call->inputs, FIELD_MARK);
    if (!flight->mark)
        return;
    /* A completion can be recorded before the launch's own exit. The kernels of a graph share one mark. */
    const struct flight *previous = queue->flights.count > 1 ? queue_flight(queue, queue->flights.count - 2) : NULL;
    if (map_remove(&process->state->early_marks, flight->mark) ||
        (previous && previous->mark == flight->mark && previous->is_done))
        complete_flight(queue, flight);
}

/* The newest launches are the likeliest, and those before a completed one need no look. */
static bool complete_marked(struct queue *queue, uint64_t mark)
{
    bool is_found = false;
    for (size_t index = queue->flights.count; index-- > 0;) {
        struct flight *flight = queue_flight(queue, index);
        if (flight->mark == mark) {
            complete_flight(queue, flight);
            is_found = true;
        } else if (is_found || queue_has_completed(queue, flight->call.ended)) {
            break;
        }
    }
    return is_found;
}

void marks_read_progress(struct process *process, struct bytes fields)
{
    enum {
        MOST_EARLY_MARKS = 4096
    };
    struct process_state *state = process->state;
    state->marks_are_current |= record_number(fields, FIELD_FLAGS) & 1;
    record_each (value, fields) {
        bool is_placed = value.field != FIELD_MARK;
        for (size_t i = 0; !is_placed && i < state->queue_list.count; i++)
            is_placed = complete_marked(state->queue_list.items[i], value.number);
        if (!is_placed && state->early_marks.count == MOST_EARLY_MARKS)
            map_free(&state->early_marks);
        if (!is_placed)
            map_put(&state->early_marks, value.number, process);
    }
}
