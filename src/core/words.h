/* Lists in messages. */
#pragma once

#include <stdio.h>
#include <string.h>

/* As "a, b or c", if `last_joint` is " or ". What does not fit is cut off. */
static inline void words_join(char *text, size_t size, const char *const *words, size_t count,
                              const char *last_joint)
{
    text[0] = '\0';
    for (size_t i = 0, used = 0; i < count; i++, used = strlen(text))
        snprintf(text + used, size - used, "%s%s",
                 i == 0          ? ""
                 : i + 1 < count ? ", "
                                 : last_joint,
                 words[i]);
}
