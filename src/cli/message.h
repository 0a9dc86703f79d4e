/* Lines on standard error. */
#pragma once

/* Prints "gpufilter: NAME: text", with control characters escaped. `name` may be NULL. */
void message(const char *name, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The name itself, or what "-" stands for. */
const char *input_name(const char *name);
const char *output_name(const char *name);
