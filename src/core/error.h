/* The cause of a failure, in words for the user. Whoever prints it adds the file's name. */
#pragma once

#include <stdbool.h>

typedef struct Error {
    char text[512];
} Error;

void error_set(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sets "DOING: the system's words for NUMBER", or those words alone if `doing` is NULL. */
void error_set_errno(Error *error, const char *doing, int number);

/* For `return FAIL(...)`. Macros, so that compilers and analysers see the false. */
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)
#define FAIL_ERRNO(error, doing, number) (error_set_errno(error, doing, number), false)
#define FAIL_MEMORY(error) FAIL(error, "out of memory")
