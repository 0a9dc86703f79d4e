/* What the host sides of the JPEG encoders share. */
#pragma once

#include "cuda/encode.h"
#include "cuda/jpeg/kernels.h"
#include "cuda/jpeg/mcus.h"

Mcus target_mcus(const Target *target);
/* Scans get a byte for each sample. Only noise at a high quality needs more; it goes as rows. */
size_t scan_room(const Target *target);
/* The device memory and the tables that stage_encode_jobs() takes. */
size_t encode_job_bytes(const Target *target);
size_t encode_job_table_bytes(size_t count);
/* A table of jobs, on the host, each with its planes and tables. */
EncodeJob *stage_encode_jobs(GpuWorkspace *workspace, Chain *const *chains, size_t count);
