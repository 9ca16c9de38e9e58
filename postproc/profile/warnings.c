#include "postproc/profile/warnings.h"

void warnings_free(struct warnings *warnings)
{
    string_pool_free(&warnings->texts);
}

void warnings_add(struct warnings *warnings, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    string_pool_add(&warnings->texts, text);
}

void warnings_add_all(struct warnings *warnings, const string_vector *texts)
{
    vector_each (text, texts)
        string_pool_add(&warnings->texts, *text);
}
