#include "gensyms/dwarf/md5.h"

#include <math.h>

#define BLOCK_SIZE 64
#define STEPS 64

struct md5 {
    uint32_t state[4];
    uint32_t sines[STEPS];
};

static void add_block(struct md5 *md5, struct cursor *in)
{
    static const uint8_t shifts[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    uint32_t words[16];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = cursor_u32(in);
    uint32_t a = md5->state[0], b = md5->state[1], c = md5->state[2], d = md5->state[3];
    for (unsigned step = 0; step < STEPS; step++) {
        const uint32_t mixes[] = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
        const unsigned picks[] = {step, 5 * step + 1, 3 * step + 5, 7 * step};
        unsigned round = step / 16, shift = shifts[round][step % 4];
        uint32_t sum = a + mixes[round] + words[picks[round] % 16] + md5->sines[step];
        a = d;
        d = c;
        c = b;
        b += sum << shift | sum >> (32 - shift);
    }
    md5->state[0] += a;
    md5->state[1] += b;
    md5->state[2] += c;
    md5->state[3] += d;
}

void debug_md5(struct bytes data, uint8_t digest[SYMS_MD5_SIZE])
{
    struct md5 md5 = {.state = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476}};
    for (unsigned step = 0; step < STEPS; step++)
        md5.sines[step] = (uint32_t)ldexp(fabs(sin(step + 1)), 32);
    struct cursor in = cursor_over(data);
    while (cursor_left(&in) >= BLOCK_SIZE)
        add_block(&md5, &in);

    uint8_t tail[2 * BLOCK_SIZE] = {0};
    size_t left = cursor_left(&in), size = left + 9 > BLOCK_SIZE ? 2 * BLOCK_SIZE : BLOCK_SIZE;
    if (left)
        cursor_copy(&in, tail, left);
    tail[left] = 0x80;
    for (unsigned i = 0; i < 8; i++)
        tail[size - 8 + i] = (uint64_t)data.size * 8 >> 8 * i;
    for (in = cursor_over((struct bytes){tail, size}); cursor_left(&in);)
        add_block(&md5, &in);
    for (unsigned i = 0; i < SYMS_MD5_SIZE; i++)
        digest[i] = md5.state[i / 4] >> 8 * (i % 4);
}
