#pragma once

#define GPU_BUILD "an emulation of CUDA"
