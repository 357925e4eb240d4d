/* A build's options, word by word. */
#pragma once

#include "tools/model/build.h"

typedef ARRAY(char *) word_list;

/* Adds the words of OpenCL's one string: it is split at white space outside quotes, and the quotes stay in the words.
 */
void options_split(const char *text, word_list *words);

/* For any API, and without a child's own name. Release with word_list_free(). */
word_list options_of(const struct build *build);
void word_list_free(word_list *words);
