/* Prints each row of the call tables: its name, API, action, policy and traits, then each parameter's passing:extent.
 */
#include <stdio.h>

#include "format/api/calls.h"

int main(void)
{
    for (const struct call_table *const *table = call_tables; *table; table++) {
        for (size_t i = 0; i < (*table)->count; i++) {
            const struct call_info *row = &(*table)->rows[i];
            printf("%s %s %d %d %d", row->name, api_name(row->api), row->action, row->policy, row->traits);
            for (const struct parameter *parameter = row->parameters; parameter->passing != PASS_END; parameter++)
                printf(" %d:%d", parameter->passing, parameter->extent);
            putchar('\n');
        }
    }
    return 0;
}
