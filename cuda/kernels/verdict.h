/* What a decoder's kernels make of a file. Any but the first leaves it to its library. */
#pragma once

typedef enum Verdict {
    VERDICT_SOUND,
    VERDICT_DAMAGED, /* or unusual, or it takes too long */
    VERDICT_EXTREME, /* values so large that decoders differ on them */
} Verdict;
