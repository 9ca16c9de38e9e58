#include "postproc/remarks/remarks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(remarks_free) struct remarks remarks = {0};
    AUTO_BUFFER struct buffer text = {0};
    AUTO_VECTOR string_vector found = {0};
    buffer_append(&text, data, size);
    error_free(remarks_read_text(&remarks, &text));
    for (size_t i = 0; i < MIN_OF(remarks.all.count, 16); i++)
        remarks_find(&remarks, remarks.all.items[i].path, remarks.all.items[i].line, i % 2, &found);
    return 0;
}
