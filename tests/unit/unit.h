/* A unit test is a program that prints TAP: main() calls RUN() for each case, then unit_end(). */
#pragma once

#include <stdbool.h>
#include <stdio.h>

static int unit_cases, unit_failed_cases;
static bool unit_case_failed;
static const char *unit_skip_reason;

static inline bool unit_expect(bool holds, const char *text, const char *file, int line)
{
    if (!holds) {
        printf("# %s:%d: expected %s\n", file, line, text);
        unit_case_failed = true;
    }
    return holds;
}

static inline void unit_run(void (*test)(void), const char *name)
{
    unit_case_failed = false;
    unit_skip_reason = NULL;
    test();
    unit_failed_cases += unit_case_failed;
    printf("%s %d - %s", unit_case_failed ? "not ok" : "ok", ++unit_cases, name);
    if (unit_skip_reason && !unit_case_failed)
        printf(" # SKIP %s", unit_skip_reason);
    printf("\n");
}

static inline int unit_end(void)
{
    printf("1..%d\n", unit_cases);
    return unit_failed_cases != 0;
}

#define RUN(test) unit_run(test, #test)
#define EXPECT(condition) unit_expect(condition, #condition, __FILE__, __LINE__)

/* These two leave the case. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            unit_expect(false, #condition, __FILE__, __LINE__);                                    \
            return;                                                                                \
        }                                                                                          \
    } while (0)

#define SKIP(reason)                                                                               \
    do {                                                                                           \
        unit_skip_reason = (reason);                                                               \
        return;                                                                                    \
    } while (0)
