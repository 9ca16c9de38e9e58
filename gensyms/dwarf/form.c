#include "gensyms/dwarf/form.h"

int debug_form_size(uint64_t form, struct debug_encoding encoding)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sig8:
    case DW_FORM_ref_sup8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_addr:
        return encoding.address_size;
    case DW_FORM_ref_addr:
        return encoding.version == 2 ? encoding.address_size : encoding.offset_size;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return encoding.offset_size;
    default:
        return DEBUG_SIZE_VARIES;
    }
}

static void read_varying(struct cursor *in, struct debug_value *value)
{
    switch (value->form) {
    case DW_FORM_string:
        value->data = (const uint8_t *)cursor_string(in);
        break;
    case DW_FORM_sdata:
        value->number = cursor_sleb(in);
        break;
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        value->number = cursor_uvar(in);
        break;
    case FORM_LLVM_ADDRX_OFFSET:
        value->number = cursor_uvar_max(in, UINT32_MAX) << 32;
        value->number |= cursor_u32(in);
        break;
    case DW_FORM_exprloc: {
        struct bytes expression = cursor_bytes(in, cursor_uvar(in));
        value->data = expression.data;
        value->number = expression.size;
        break;
    }
    case DW_FORM_block:
        cursor_skip(in, cursor_uvar(in));
        break;
    case DW_FORM_block1:
        cursor_skip(in, cursor_u8(in));
        break;
    case DW_FORM_block2:
        cursor_skip(in, cursor_u16(in));
        break;
    case DW_FORM_block4:
        cursor_skip(in, cursor_u32(in));
        break;
    default:
        cursor_fail(in, "an attribute has an unknown form");
    }
}

struct debug_value debug_value_read(struct cursor *in, uint32_t form,
                                    struct debug_encoding encoding)
{
    struct debug_value value = {form == DW_FORM_indirect ? cursor_uvar_max(in, UINT16_MAX) : form};
    int size = debug_form_size(value.form, encoding);
    if (size == DEBUG_SIZE_VARIES)
        read_varying(in, &value);
    else if (value.form == DW_FORM_data16)
        value.data = cursor_bytes(in, size).data;
    else
        value.number = size ? cursor_uint(in, size) : value.form == DW_FORM_flag_present;
    return value;
}

struct cursor debug_take_table(struct cursor *in, uint8_t *offset_size)
{
    uint64_t length = cursor_u32(in);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    if (length == UINT32_MAX)
        length = cursor_u64(in);
    if (length > cursor_left(in))
        cursor_fail(in, "a length runs past the end of the section");
    struct cursor table = *in;
    if (!in->failure) {
        cursor_skip(in, length);
        table.size = in->at;
    }
    return table;
}
