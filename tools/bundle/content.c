#include "tools/bundle/content.h"

#include "format/trace/capture.h"

static enum content content_of_data(enum record_type type, struct bytes fields, enum field field)
{
    if (type == RECORD_HELD)
        return CONTENT_RECORD;
    if (type == RECORD_CAPTURE) {
        bool is_call = field == FIELD_DESCRIPTION || record_number(fields, FIELD_KIND) == CAPTURE_LAUNCH;
        return is_call ? CONTENT_RECORD : CONTENT_MEMORY;
    }
    switch (field) {
    case FIELD_BUILD_ID:
    case FIELD_FRAMES:
    case FIELD_POINTERS:
    case FIELD_FORMAT:
    case FIELD_DESCRIPTION:
        return CONTENT_PLAIN;
    case FIELD_ARGUMENTS:
        return type == RECORD_KERNEL ? CONTENT_PLAIN : CONTENT_ARGUMENTS;
    case FIELD_DATA:
        return type == RECORD_ENTER ? CONTENT_ARGUMENTS : CONTENT_CODE;
    default:
        return CONTENT_CODE;
    }
}

enum content content_of(enum record_type type, struct bytes fields, enum field field)
{
    if (!field_name(field))
        return CONTENT_UNKNOWN;
    switch (field) {
    case FIELD_SOURCE:
    case FIELD_HEADER:
        return CONTENT_CODE;
    case FIELD_COMMAND:
        return CONTENT_COMMAND;
    case FIELD_NAME:
        if (type == RECORD_DEFINITION || type == RECORD_BUNDLED)
            return CONTENT_PLAIN;
        return type == RECORD_ENTER || type == RECORD_KERNEL || type == RECORD_CAPTURE ? CONTENT_SYMBOL : CONTENT_NAME;
    case FIELD_TEXT:
        return type == RECORD_ENTER ? CONTENT_SYMBOL : type == RECORD_ADDRESS_MAP ? CONTENT_NAME : CONTENT_MESSAGE;
    case FIELD_PATH:
    case FIELD_FOLDER:
    case FIELD_HOST:
    case FIELD_VARIABLE:
    case FIELD_SONAME:
    case FIELD_HEADER_NAME:
    case FIELD_SCRIPT_FILE:
    case FIELD_SCRIPT_FUNCTION:
        return CONTENT_NAME;
    default:
        return field_style(field) == STYLE_TEXT ? CONTENT_MESSAGE : content_of_data(type, fields, field);
    }
}
