/* Shorthand for writing the tables of calls and constants. A table's file defines TABLE_API first. */
#pragma once

#include "base/array.h"
#include "format/api/calls.h"

// clang-format off
#define CALL(name, action, policy, ...) {#name, TABLE_API, ACTION_##action, POLICY_##policy, 0, {__VA_ARGS__}}
#define CALL_WITH(traits, name, action, policy, ...) \
    {#name, TABLE_API, ACTION_##action, POLICY_##policy, traits, {__VA_ARGS__}}

#define NONE {PASS_END, FIELD_NONE, 0, NULL}
#define SKIP {PASS_IGNORED, FIELD_NONE, 0, NULL}
#define HELD(field) {PASS_HELD, FIELD_##field, 0, NULL}
#define WORD(field) {PASS_WORD, FIELD_##field, 0, NULL}
#define INT(field) {PASS_INT, FIELD_##field, 0, NULL}
#define ELEMENTS(size) {PASS_ELEMENTS, FIELD_SIZE, size, NULL}
#define WORD_OF(field, group) {PASS_WORD, FIELD_##field, 0, &(group)}
#define INT_OF(field, group) {PASS_INT, FIELD_##field, 0, &(group)}
#define STRING(field) {PASS_STRING, FIELD_##field, 0, NULL}
#define STRINGS(field, counted_by) {PASS_STRINGS, FIELD_##field, counted_by, NULL}
#define WORDS(field, counted_by) {PASS_WORDS, FIELD_##field, counted_by, NULL}
#define TRIPLE(field) {PASS_TRIPLE, FIELD_##field, 0, NULL}
#define BYTES(field, sized_by) {PASS_BYTES, FIELD_##field, sized_by, NULL}
#define STRUCT(field, size) {PASS_STRUCT, FIELD_##field, size, NULL}
#define OUT(field) {PASS_OUT_WORD, FIELD_##field, 0, NULL}
#define OUT_INT(field) {PASS_OUT_INT, FIELD_##field, 0, NULL}
#define RETURNS(field) {PASS_STATUS, FIELD_##field, 0, NULL}

#define NAMED(constant) {(constant), #constant}
#define CONSTANTS(group, are_bits, ...) \
    static const struct constant group##_list[] = {__VA_ARGS__}; \
    const struct constant_group group = {group##_list, COUNT_OF(group##_list), are_bits}
// clang-format on
