/*
 * The machine code of a detour, which detour.h describes. Each listing does this, and leaves every
 * register that a system call preserves as it found it, flags included:
 *
 *     do {
 *         step = frame.step++;
 *         result = syscall(step->number, step->arguments...);
 *         if (result >= 0 || frame.total == 0)
 *             frame.total += result;
 *     } while (result == step->expected);
 *     restore the registers from the frame, and return frame.total to frame.pc;
 *
 * arm64, s390x and RISC-V have no register to spare for that return, and end in a direct branch.
 */
#include "collect/ptrace/detour_code.h"

#include "common/machine/machine.h"

// clang-format off
static const char code_x86_64[] =
    "\x9c"                     /*  0  pushf */
    "\x8f\x44\x24\x20"         /*  1  pop 0x20(%rsp) */
    "\x48\x8b\x04\x24"         /*  5  mov (%rsp),%rax */
    "\x48\x8b\x78\x08"         /*  9  mov 0x8(%rax),%rdi */
    "\x48\x8b\x70\x10"         /*  d  mov 0x10(%rax),%rsi */
    "\x48\x8b\x50\x18"         /* 11  mov 0x18(%rax),%rdx */
    "\x4c\x8b\x50\x20"         /* 15  mov 0x20(%rax),%r10 */
    "\x4c\x8b\x40\x28"         /* 19  mov 0x28(%rax),%r8 */
    "\x4c\x8b\x48\x30"         /* 1d  mov 0x30(%rax),%r9 */
    "\x48\x8b\x00"             /* 21  mov (%rax),%rax */
    "\x0f\x05"                 /* 24  syscall */
    "\x48\x8b\x0c\x24"         /* 26  mov (%rsp),%rcx */
    "\x48\x83\x04\x24\x40"     /* 2a  addq $0x40,(%rsp) */
    "\x48\x85\xc0"             /* 2f  test %rax,%rax */
    "\x79\x08"                 /* 32  jns 0x3c */
    "\x48\x83\x7c\x24\x08\x00" /* 34  cmpq $0x0,0x8(%rsp) */
    "\x75\x0b"                 /* 3a  jne 0x47 */
    "\x48\x01\x44\x24\x08"     /* 3c  add %rax,0x8(%rsp) */
    "\x48\x3b\x41\x38"         /* 41  cmp 0x38(%rcx),%rax */
    "\x74\xbe"                 /* 45  je 0x5 */
    "\x48\x89\xe0"             /* 47  mov %rsp,%rax */
    "\x48\x8b\x78\x30"         /* 4a  mov 0x30(%rax),%rdi */
    "\x48\x8b\x70\x38"         /* 4e  mov 0x38(%rax),%rsi */
    "\x48\x8b\x50\x40"         /* 52  mov 0x40(%rax),%rdx */
    "\x4c\x8b\x50\x48"         /* 56  mov 0x48(%rax),%r10 */
    "\x4c\x8b\x40\x50"         /* 5a  mov 0x50(%rax),%r8 */
    "\x4c\x8b\x48\x58"         /* 5e  mov 0x58(%rax),%r9 */
    "\x48\x8b\x48\x18"         /* 62  mov 0x18(%rax),%rcx */
    "\xff\x70\x20"             /* 66  push 0x20(%rax) */
    "\x9d"                     /* 69  popf */
    "\x48\x8b\x40\x08"         /* 6a  mov 0x8(%rax),%rax */
    "\x48\x8b\x64\x24\x10"     /* 6e  mov 0x10(%rsp),%rsp */
    "\x3e\xff\xe1";            /* 73  notrack jmp *%rcx */

static const char code_i386[] =
    "\x9c"                     /*  0  pushf */
    "\x8f\x44\x24\x10"         /*  1  pop 0x10(%esp) */
    "\x8b\x04\x24"             /*  5  mov (%esp),%eax */
    "\x8b\x58\x04"             /*  8  mov 0x4(%eax),%ebx */
    "\x8b\x48\x08"             /*  b  mov 0x8(%eax),%ecx */
    "\x8b\x50\x0c"             /*  e  mov 0xc(%eax),%edx */
    "\x8b\x70\x10"             /* 11  mov 0x10(%eax),%esi */
    "\x8b\x78\x14"             /* 14  mov 0x14(%eax),%edi */
    "\x8b\x68\x18"             /* 17  mov 0x18(%eax),%ebp */
    "\x8b\x00"                 /* 1a  mov (%eax),%eax */
    "\xcd\x80"                 /* 1c  int $0x80 */
    "\x8b\x0c\x24"             /* 1e  mov (%esp),%ecx */
    "\x83\x04\x24\x20"         /* 21  addl $0x20,(%esp) */
    "\x85\xc0"                 /* 25  test %eax,%eax */
    "\x79\x07"                 /* 27  jns 0x30 */
    "\x83\x7c\x24\x04\x00"     /* 29  cmpl $0x0,0x4(%esp) */
    "\x75\x09"                 /* 2e  jne 0x39 */
    "\x01\x44\x24\x04"         /* 30  add %eax,0x4(%esp) */
    "\x3b\x41\x1c"             /* 34  cmp 0x1c(%ecx),%eax */
    "\x74\xcc"                 /* 37  je 0x5 */
    "\x89\xe0"                 /* 39  mov %esp,%eax */
    "\x8b\x58\x18"             /* 3b  mov 0x18(%eax),%ebx */
    "\x8b\x48\x1c"             /* 3e  mov 0x1c(%eax),%ecx */
    "\x8b\x50\x20"             /* 41  mov 0x20(%eax),%edx */
    "\x8b\x70\x24"             /* 44  mov 0x24(%eax),%esi */
    "\x8b\x78\x28"             /* 47  mov 0x28(%eax),%edi */
    "\x8b\x68\x2c"             /* 4a  mov 0x2c(%eax),%ebp */
    "\xff\x70\x10"             /* 4d  push 0x10(%eax) */
    "\x9d"                     /* 50  popf */
    "\x8b\x40\x04"             /* 51  mov 0x4(%eax),%eax */
    "\x8b\x64\x24\x08"         /* 54  mov 0x8(%esp),%esp */
    "\xc3";                    /* 58  ret */

static const uint32_t code_arm[] = {
    0xe10f0000, /*  0  mrs r0, CPSR */
    0xe58d0010, /*  4  str r0, [sp, #16] */
    0xe59d0000, /*  8  ldr r0, [sp] */
    0xe4907004, /*  c  ldr r7, [r0], #4 */
    0xe890003f, /* 10  ldm r0, {r0, r1, r2, r3, r4, r5} */
    0xef000000, /* 14  svc 0x00000000 */
    0xe89d0006, /* 18  ldm sp, {r1, r2} */
    0xe2811020, /* 1c  add r1, r1, #32 */
    0xe3520000, /* 20  cmp r2, #0 */
    0x11c00fc0, /* 24  bicne r0, r0, r0, asr #31 */
    0xe0822000, /* 28  add r2, r2, r0 */
    0xe88d0006, /* 2c  stm sp, {r1, r2} */
    0xe5111004, /* 30  ldr r1, [r1, #-4] */
    0xe1500001, /* 34  cmp r0, r1 */
    0x0afffff2, /* 38  beq 8 */
    0xe59d0010, /* 3c  ldr r0, [sp, #16] */
    0xe128f000, /* 40  msr CPSR_f, r0 */
    0xe59d7014, /* 44  ldr r7, [sp, #20] */
    0xe28d001c, /* 48  add r0, sp, #28 */
    0xe890003e, /* 4c  ldm r0, {r1, r2, r3, r4, r5} */
    0xe59d0004, /* 50  ldr r0, [sp, #4] */
    0xe59dd008, /* 54  ldr sp, [sp, #8] */
    0xe49df004, /* 58  pop {pc} */
};

static const uint32_t code_arm64[] = {
    0xf94003e5, /*  0  ldr x5, [sp] */
    0xa94000a8, /*  4  ldp x8, x0, [x5] */
    0xa94108a1, /*  8  ldp x1, x2, [x5, #16] */
    0xa94210a3, /*  c  ldp x3, x4, [x5, #32] */
    0xf94018a5, /* 10  ldr x5, [x5, #48] */
    0xd4000001, /* 14  svc #0x0 */
    0xa9400be1, /* 18  ldp x1, x2, [sp] */
    0xb4000042, /* 1c  cbz x2, 24 */
    0x8aa0fc00, /* 20  bic x0, x0, x0, asr #63 */
    0x8b000042, /* 24  add x2, x2, x0 */
    0xf9401c23, /* 28  ldr x3, [x1, #56] */
    0x91010021, /* 2c  add x1, x1, #0x40 */
    0xa9000be1, /* 30  stp x1, x2, [sp] */
    0xca000063, /* 34  eor x3, x3, x0 */
    0xb4fffe43, /* 38  cbz x3, 0 */
    0xa9438be1, /* 3c  ldp x1, x2, [sp, #56] */
    0xa94493e3, /* 40  ldp x3, x4, [sp, #72] */
    0xf9402fe5, /* 44  ldr x5, [sp, #88] */
    0xf94017e8, /* 48  ldr x8, [sp, #40] */
    0xf94007e0, /* 4c  ldr x0, [sp, #8] */
    0x910583ff, /* 50  add sp, sp, #0x160 */
    0x14000000, /* 54  b 54 */
};

static const uint32_t code_ppc64[] = {
    0xe9210000, /*  0  ld r9,0(r1) */
    0xe8090000, /*  4  ld r0,0(r9) */
    0xe8690008, /*  8  ld r3,8(r9) */
    0xe8890010, /*  c  ld r4,16(r9) */
    0xe8a90018, /* 10  ld r5,24(r9) */
    0xe8c90020, /* 14  ld r6,32(r9) */
    0xe8e90028, /* 18  ld r7,40(r9) */
    0xe9090030, /* 1c  ld r8,48(r9) */
    0x44000002, /* 20  sc */
    0xe9210000, /* 24  ld r9,0(r1) */
    0xe9410008, /* 28  ld r10,8(r1) */
    0x40830010, /* 2c  bns 0x3c */
    0x2c2a0000, /* 30  cmpdi r10,0 */
    0x40820024, /* 34  bne 0x58 */
    0x7c6300d0, /* 38  neg r3,r3 */
    0x7d4a1a14, /* 3c  add r10,r10,r3 */
    0xe9690038, /* 40  ld r11,56(r9) */
    0x39290040, /* 44  addi r9,r9,64 */
    0xf9210000, /* 48  std r9,0(r1) */
    0xf9410008, /* 4c  std r10,8(r1) */
    0x7c235800, /* 50  cmpd r3,r11 */
    0x4182ffac, /* 54  beq 0x0 */
    0x7d435378, /* 58  mr r3,r10 */
    0xe9210018, /* 5c  ld r9,24(r1) */
    0x7d2903a6, /* 60  mtctr r9 */
    0xe9210020, /* 64  ld r9,32(r1) */
    0xe8210010, /* 68  ld r1,16(r1) */
    0x7d291839, /* 6c  and. r9,r9,r3 */
    0x4c600382, /* 70  crmove so,lt */
    0x40800008, /* 74  bge 0x7c */
    0x7c6300d0, /* 78  neg r3,r3 */
    0x4e800420, /* 7c  bctr */
};

static const char code_s390x[] =
    "\xe3\x10\xf0\x00\x00\x04" /*  0  lg %r1,0(%r15) */
    "\xeb\x17\x10\x00\x00\x04" /*  6  lmg %r1,%r7,0(%r1) */
    "\x0a\x00"                 /*  c  svc 0 */
    "\xeb\x34\xf0\x00\x00\x04" /*  e  lmg %r3,%r4,0(%r15) */
    "\xec\x48\x00\x06\x00\x7c" /* 14  cgije %r4,0,0x20 */
    "\xec\x24\x00\x10\x00\x7c" /* 1a  cgijl %r2,0,0x3a */
    "\x41\x42\x40\x00"         /* 20  la %r4,0(%r2,%r4) */
    "\xe3\x50\x30\x38\x00\x04" /* 24  lg %r5,56(%r3) */
    "\x41\x30\x30\x40"         /* 2a  la %r3,64(%r3) */
    "\xeb\x34\xf0\x00\x00\x24" /* 2e  stmg %r3,%r4,0(%r15) */
    "\xec\x25\xff\xe6\x80\x64" /* 34  cgrje %r2,%r5,0x0 */
    "\xeb\x17\xf0\x28\x00\x04" /* 3a  lmg %r1,%r7,40(%r15) */
    "\xe3\x20\xf0\x08\x00\x04" /* 40  lg %r2,8(%r15) */
    "\xe3\xf0\xf0\x10\x00\x04" /* 46  lg %r15,16(%r15) */
    "\xc0\xf4\x00\x00\x00\x00";/* 4c  jg 0x4c */

#define TEXT(code) {(const uint8_t *)(code), sizeof(code) - 1}
#define WORDS(code) {(const uint8_t *)(code), sizeof(code)}
// clang-format on

static bool aim_arm64(uint8_t *end, int64_t distance)
{
    distance += 4;
    store_le(end - 4, 0x14000000 | ((uint64_t)distance >> 2 & 0x3ffffff), 4);
    return distance >= -(1 << 27) && distance < 1 << 27;
}

static bool aim_s390x(uint8_t *end, int64_t distance)
{
    int64_t halves = (distance + 6) / 2;
    store_le(end - 4, __builtin_bswap32((uint32_t)halves), 4);
    return halves == (int32_t)halves;
}

static const uint32_t code_riscv[] = {
    0x00013783, /*  0  ld a5,0(sp) */
    0x0007b883, /*  4  ld a7,0(a5) */
    0x0087b503, /*  8  ld a0,8(a5) */
    0x0107b583, /*  c  ld a1,16(a5) */
    0x0187b603, /* 10  ld a2,24(a5) */
    0x0207b683, /* 14  ld a3,32(a5) */
    0x0287b703, /* 18  ld a4,40(a5) */
    0x0307b783, /* 1c  ld a5,48(a5) */
    0x00000073, /* 20  ecall */
    0x00013583, /* 24  ld a1,0(sp) */
    0x00813603, /* 28  ld a2,8(sp) */
    0x00060663, /* 2c  beqz a2,38 */
    0x00055463, /* 30  bgez a0,38 */
    0x00000513, /* 34  li a0,0 */
    0x00a60633, /* 38  add a2,a2,a0 */
    0x0385b683, /* 3c  ld a3,56(a1) */
    0x04058593, /* 40  add a1,a1,64 */
    0x00b13023, /* 44  sd a1,0(sp) */
    0x00c13423, /* 48  sd a2,8(sp) */
    0xfaa68ae3, /* 4c  beq a3,a0,0 */
    0x03813583, /* 50  ld a1,56(sp) */
    0x04013603, /* 54  ld a2,64(sp) */
    0x04813683, /* 58  ld a3,72(sp) */
    0x05013703, /* 5c  ld a4,80(sp) */
    0x05813783, /* 60  ld a5,88(sp) */
    0x02813883, /* 64  ld a7,40(sp) */
    0x00813503, /* 68  ld a0,8(sp) */
    0x01013103, /* 6c  ld sp,16(sp) */
    0x0000006f, /* 70  j 70 */
};

static bool aim_riscv(uint8_t *end, int64_t distance)
{
    uint32_t to = (uint32_t)(distance + 4);
    uint32_t jump =
        0x6f | (to & 0xff000) | (to & 0x800) << 9 | (to & 0x7fe) << 20 | (to & 0x100000) << 11;
    memcpy(end - sizeof jump, &jump, sizeof jump);
    return distance + 4 >= -0x100000 && distance + 4 < 0x100000;
}

const struct detour_code *detour_code_of(uint16_t machine)
{
    static const struct detour_code codes[] = {
        {EM_X86_64, TEXT(code_x86_64), .red_zone = 128},
        {EM_386, TEXT(code_i386), .pops_return = true},
        {EM_ARM, WORDS(code_arm), .pops_return = true},
        {EM_AARCH64, WORDS(code_arm64), .frame_size = 352, .aim = aim_arm64},
        {EM_PPC64, WORDS(code_ppc64), .red_zone = 512},
        {EM_S390, TEXT(code_s390x), .aim = aim_s390x},
        {EM_RISCV, WORDS(code_riscv), .aim = aim_riscv},
    };
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (codes[i].machine == machine)
            return &codes[i];
    return NULL;
}
