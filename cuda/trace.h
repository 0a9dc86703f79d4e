/* Ranges for NVIDIA's profilers. They cost next to nothing unless one is attached. */
#pragma once

void trace_begin(const char *name);
void trace_end(void);
