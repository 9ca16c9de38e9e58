#include "common/jumps/patterns.h"
#include "common/machine/riscv.h"

#define IS_PLAIN(word) (((word)&0xfe007000) == 0)

static struct riscv_instruction read_at(const struct scan *scan, size_t at)
{
    return riscv_read((uint32_t)(scan_uint(scan, at, 2) | scan_uint(scan, at + 2, 2) << 16));
}

/* A table's address is made by auipc or lui and then addi, and is added to the index or the entry.
 */
static void scan_riscv(const struct scan *scan, struct patterns *found)
{
    uint64_t uppers[32] = {0};
    uint32_t addends[32] = {0}; /* of the sum that a register holds, or was loaded from */
    struct riscv_instruction it;
    for (size_t at = 0; at < scan->code.size; at += it.size) {
        it = read_at(scan, at);
        if (it.opcode == RISCV_AUIPC || it.opcode == RISCV_LUI) {
            uppers[it.rd] =
                (uint64_t)it.immediate + (it.opcode == RISCV_AUIPC ? scan->address + at : 0);
        } else if (it.opcode == RISCV_IMMEDIATE && !bits(it.word, 12, 3) && uppers[it.rs1]) {
            patterns_add_address(found, scan, at, it.rd, uppers[it.rs1] + (uint64_t)it.immediate);
            uppers[it.rd] = 0;
        } else if (it.opcode == RISCV_REGISTERS && it.rs1 &&
                   (IS_PLAIN(it.word) || bits(it.word, 25, 7) == 0x10)) {
            addends[it.rd] = 1u << it.rs1 | 1u << it.rs2;
        } else if (it.opcode == RISCV_LOAD) {
            addends[it.rd] = it.immediate ? 0 : addends[it.rs1];
        } else if (it.opcode == RISCV_JALR && !it.rd && it.rs1 != RISCV_RA && addends[it.rs1]) {
            vector_push(
                &found->jumps,
                (struct table_jump){
                    .at = scan->address + at,
                    .registers = addends[it.rs1],
                    .formats = {format_relative(4), {.width = 4}, format_absolute(scan->image)}});
        }
    }
}

static enum branch_kind branch_at(const struct scan *scan, size_t at, uint64_t *distance)
{
    struct riscv_instruction it = read_at(scan, at);
    *distance = (uint64_t)it.immediate;
    return it.size != 4 || it.opcode != RISCV_JAL || it.rd > RISCV_RA ? BRANCH_NONE
           : it.rd                                                    ? BRANCH_CALL
                                                                      : BRANCH_JUMP;
}

const struct jump_arch jumps_riscv = {EM_RISCV, scan_riscv, branch_at, 4};
