/* Writes text that may hold any bytes, such as a file's name. Errors show in ferror(). */
#pragma once

#include <stdio.h>

/* Backslashes, control characters and bytes that are not UTF-8 become \\, \n, \t, \r or \xNN. */
void put_escaped(const char *text, FILE *file);

/* In quotes, or null. A byte that is not UTF-8 becomes \udcNN, as Python's os.fsdecode() has it. */
void put_json_string(const char *text, FILE *file);
