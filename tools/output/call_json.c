#include "tools/output/call_json.h"

#include "tools/rules/phrase.h"

/* A field that a call repeats, such as each piece of a source, keeps every value. */
static void put_value(json_t *object, const struct call_value *value)
{
    json_t *earlier = json_object_get(object, value->name);
    if (earlier)
        json_object_set_new(object, value->name,
                            json_of_text(phrase("%s, %s", json_string_value(earlier), value->text)));
    else
        json_object_set_new(object, value->name, json_of_text(value->text));
}

void call_values_json(const struct process *process, const struct call *call, json_t *arguments, json_t *results)
{
    struct call_values values = {0};
    call_values_read(process, call, &values);
    array_each (value, &values.values)
        put_value(value->is_output ? results : arguments, value);
    call_values_free(&values);
}
