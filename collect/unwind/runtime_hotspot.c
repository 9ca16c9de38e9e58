/* Java's HotSpot, whose compilers keep a frame pointer only when they are told to. */
#include "collect/unwind/runtime.h"
#include "common/base/input_file.h"
#include "common/base/text.h"

#define ARGUMENTS_MAX (1u << 20)

/* The last mention decides, as it does for the virtual machine. */
static void read_flag(uint32_t pid, const char *entry, bool *preserved)
{
    static const char flag[] = "PreserveFramePointer";
    AUTO_FREE char *path = must_format("/proc/%u/%s", pid, entry);
    AUTO_BUFFER struct buffer text = {0};
    if (error_discard(input_read_file(path, ARGUMENTS_MAX, &text)))
        return;
    for (size_t at = 1; at < text.size; at++) {
        const uint8_t *found = memmem(text.data + at, text.size - at, flag, sizeof flag - 1);
        if (!found)
            break;
        *preserved = found[-1] == '+';
        at = (size_t)(found - text.data);
    }
}

static bool omits_frame_pointers(const char *path, uint32_t pid)
{
    bool preserved = false;
    if (!text_equal(text_base_name(path), "libjvm.so"))
        return false;
    if (pid) {
        read_flag(pid, "environ", &preserved);
        read_flag(pid, "cmdline", &preserved);
    }
    return !preserved;
}

const struct runtime runtime_hotspot = {.omits_frame_pointers = omits_frame_pointers};
