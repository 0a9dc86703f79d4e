/* The cause of a failure, in words for the user. Whoever prints it adds the file's name. */
#pragma once

#include <stdbool.h>

typedef struct Error {
    char text[512];
    bool is_unsupported; /* the file is sound, but a library or the output's format falls short */
} Error;

void error_set(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sets "DOING: the system's words for NUMBER", or those words alone if `doing` is NULL. */
void error_set_errno(Error *error, const char *doing, int number);

/* For `return FAIL(...)`. Macros, so that compilers and analysers see the false. */
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)
#define FAIL_ERRNO(error, doing, number) (error_set_errno(error, doing, number), false)
#define FAIL_MEMORY(error) FAIL(error, "out of memory")
#define FAIL_UNSUPPORTED(error, ...)                                                               \
    (error_set(error, __VA_ARGS__), (error)->is_unsupported = true, false)

/* For invariants that guard memory. Unlike assert(), it stays on in every build. */
#define ASSERT(condition) ((condition) ? (void)0 : assertion_failed(#condition, __FILE__, __LINE__))
void assertion_failed(const char *condition, const char *file, int line) __attribute__((noreturn));
