/* The completion marks that CLTRACE_BLAME=1 puts behind launches. */
#include "tools/model/flight.h"

void marks_note_launch(struct process *process, struct queue *queue, struct flight *flight, const struct call *call)
{
    struct process_state *state = process->state;
    flight->mark = record_number(call->inputs, FIELD_MARK);
    if (!flight->mark)
        return;
    /* OpenCL reports each completion as it happens, possibly before the launch's own exit. */
    if (map_remove(&state->early_marks, flight->mark))
        queue_complete_call(queue, call->ended);
}

/* The newest launches are the likeliest, and those before a completed one need no look. */
static bool complete_marked(struct queue *queue, uint64_t mark)
{
    for (size_t index = queue->flights.count; index-- > 0;) {
        const struct flight *flight = queue_flight(queue, index);
        if (flight->mark == mark)
            queue_complete_call(queue, flight->call.ended);
        if (flight->mark == mark || queue_has_completed(queue, flight->call.ended))
            return flight->mark == mark;
    }
    return false;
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
