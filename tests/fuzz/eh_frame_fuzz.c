#include "gensyms/read/frames.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (unsigned form = 0; form < 4; form++) {
        struct cursor in = cursor_over((struct bytes){data, size});
        in.big_endian = form & 1;
        AUTO_VECTOR range_vector ranges = {0};
        error_free(eh_frame_ranges(in, 0x2000, form & 2 ? 4 : 8, &ranges));
        vector_each (range, &ranges)
            if (range->end <= range->start)
                abort();
    }
    return 0;
}
