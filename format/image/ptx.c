#include "format/image/ptx.h"

#include "format/image/ptx_tokens.h"
#include "format/image/readers.h"

enum {
    HANDLE_SIZE = 8, /* of a texture, sampler or surface */
    HEADER_TOKEN_LIMIT = 16,
};

struct element {
    uint64_t size, alignment;
};

bool ptx_is_recognized(struct bytes image)
{
    return ptx_take_if(&image, ".version") || ptx_take_if(&image, ".target");
}

/* "8.4" as 8 * major_scale + 4 * minor_scale. */
static unsigned dotted_version(struct bytes text, unsigned major_scale, unsigned minor_scale)
{
    unsigned major = ptx_take_number(&text);
    text = part_starts_with(text, ".") ? part_from(text, 1) : (struct bytes){0};
    return major * major_scale + ptx_take_number(&text) * minor_scale;
}

unsigned toolkit_in_banner(struct bytes text)
{
    return dotted_version(part_after(text, "Cuda compilation tools, release "), 1000, 10);
}

void ptx_describe(struct image_member *member)
{
    struct bytes rest = member->payload;
    for (int taken = 0; taken < HEADER_TOKEN_LIMIT && !member->architecture; taken++) {
        struct bytes token = ptx_take_token(&rest);
        if (part_is(token, ".version")) {
            member->ptx_version = dotted_version(ptx_take_token(&rest), 10, 1);
        } else if (part_starts_with(token, "sm_") || part_starts_with(token, "compute_")) {
            token = part_after(token, "_");
            member->architecture = ptx_take_number(&token);
            if (part_is(token, "a") || part_is(token, "f"))
                member->variant = (char)token.data[0];
        }
    }
    member->toolkit = toolkit_in_banner(part_up_to(member->payload, member->payload.size - rest.size));
    member_name_nvidia_target(member);
}

/* The size of a type such as .u32, .bf16 or .f16x2, or 0 for any other directive. */
static uint64_t type_size(struct bytes directive)
{
    if (part_is(directive, ".texref") || part_is(directive, ".samplerref") || part_is(directive, ".surfref"))
        return HANDLE_SIZE;
    struct bytes rest = part_from(directive, part_starts_with(directive, ".bf") ? 3 : 2);
    uint64_t size = ptx_take_number(&rest) / 8;
    return part_is(rest, "x2") ? 2 * size : size;
}

/* Reads the directives between a state space and a variable's name. */
static struct element take_element(struct bytes *rest)
{
    uint64_t size = 0, lanes = 1, alignment = 0;
    bool describes_pointee = false;
    for (;;) {
        struct bytes after = *rest;
        struct bytes token = ptx_take_token(&after);
        if (!part_starts_with(token, "."))
            return (struct element){size * lanes, alignment ? alignment : size * lanes};
        *rest = after;

        if (part_is(token, ".align")) {
            uint64_t value = ptx_take_number(rest);
            alignment = describes_pointee ? alignment : value;
        } else if (part_is(token, ".ptr")) {
            describes_pointee = true;
        } else if (part_is(token, ".v2") || part_is(token, ".v4") || part_is(token, ".v8")) {
            lanes = number_at(token, 2, 1) - '0';
        } else if (ptx_take_if(rest, "(")) {
            ptx_skip_group(rest, '(', ')');
        } else if (!size) {
            size = type_size(token);
        }
    }
}

/* Reads a variable's name and its dimensions. */
static struct ptx_definition take_variable(struct bytes *rest, uint64_t element_size)
{
    struct ptx_definition variable = {.name = ptx_take_token(rest), .size = element_size};
    while (ptx_take_if(rest, "[")) {
        if (__builtin_mul_overflow(variable.size, ptx_take_number(rest), &variable.size))
            variable.size = 0;
        ptx_skip_group(rest, '[', ']');
    }
    return variable;
}

bool ptx_next_definition(struct ptx_cursor *cursor, struct ptx_definition *definition)
{
    struct bytes *rest = &cursor->rest;
    for (struct bytes token; (token = ptx_take_token(rest)).size;) {
        if (part_is(token, "{")) {
            ptx_skip_group(rest, '{', '}');
        } else if (part_is(token, "(")) {
            ptx_skip_group(rest, '(', ')');
        } else if (part_is(token, ";")) {
            cursor->element_size = 0;
        } else if (part_is(token, ".extern")) {
            ptx_take_token(rest); /* a declaration: dropping its state space hides it */
        } else if (part_is(token, ".entry")) {
            *definition = (struct ptx_definition){.name = ptx_take_token(rest), .is_kernel = true};
            return definition->name.size > 0;
        } else if (part_is(token, ".global") || part_is(token, ".const") ||
                   (cursor->element_size && part_is(token, ","))) {
            if (!part_is(token, ","))
                cursor->element_size = take_element(rest).size;
            *definition = take_variable(rest, cursor->element_size);
            return definition->name.size > 0;
        }
    }
    return false;
}

/* False if the list is damaged or cut off, since part of a layout would mislead. */
static bool take_parameters(struct bytes rest, struct parameter_list *list)
{
    if (!ptx_take_if(&rest, "("))
        return ptx_take_token(&rest).size > 0;
    for (uint64_t offset = 0; ptx_take_if(&rest, ".param"); ptx_take_if(&rest, ",")) {
        struct element element = take_element(&rest);
        uint64_t size = take_variable(&rest, element.size).size;
        offset = aligned_up(offset, element.alignment);
        parameter_list_set(list, (uint64_t)list->count, offset, size);
        offset = range_end(offset, size);
    }
    return ptx_take_if(&rest, ")");
}

bool ptx_parameters(struct bytes image, const char *kernel, struct parameter_list *list)
{
    struct ptx_cursor cursor = {.rest = image};
    for (struct ptx_definition definition; ptx_next_definition(&cursor, &definition);)
        if (definition.is_kernel && part_is(definition.name, kernel))
            return take_parameters(cursor.rest, list);
    return false;
}
