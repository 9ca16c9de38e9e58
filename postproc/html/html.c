#include "postproc/html/html.h"

#include "postproc/export/deflate.h"
#include "postproc/html/columns.h"
#include "postproc/html/header.h"
#include "postproc/html/page_code.h"

#define COMPRESSION_LEVEL 6
#define BASE64_LINE_BYTES 3072

/* All of the document but its data and its closing tags. */
static const unsigned char page[] = {
#include "report_page.inc"
};

static void print_base64(struct bytes bytes, FILE *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    AUTO_BUFFER struct buffer text = {0};
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t count = MIN_OF(bytes.size - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < count ? bytes.data[at + i] : 0);
        if (at % BASE64_LINE_BYTES == 0)
            buffer_put_u8(&text, '\n');
        for (size_t i = 0; i < 4; i++)
            buffer_put_u8(&text, i <= count ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
    fputs(buffer_text(&text), out);
}

/*
 * A block is the JSON's length, the JSON and the columns, compressed. As base64, no name in it can
 * be taken for markup.
 */
static void print_block(const char *id, struct bytes json, struct bytes columns, FILE *out)
{
    AUTO_BUFFER struct buffer length = {0}, packed = {0};
    buffer_put_uvar(&length, json.size);
    struct deflater *deflater = deflater_new(DEFLATE_ZLIB, COMPRESSION_LEVEL, &packed);
    deflater_add(deflater, buffer_bytes(&length));
    deflater_add(deflater, json);
    deflater_add(deflater, columns);
    deflater_finish(deflater);
    fprintf(out, "<script id=\"%s\" type=\"application/octet-stream\">", id);
    print_base64(buffer_bytes(&packed), out);
    fputs("\n</script>\n", out);
}

struct error *html_write(const struct selection *selection, const struct view_settings *settings,
                         FILE *out)
{
    return html_write_comparison(selection, NULL, settings, out);
}

struct error *html_write_comparison(const struct selection *selection,
                                    const struct comparison *comparison,
                                    const struct view_settings *settings, FILE *out)
{
    AUTO_CATALOG struct catalog catalog;
    catalog_init(&catalog, selection, comparison);

    AUTO_BUFFER struct buffer header = {0}, columns = {0}, code = {0};
    AUTO_ROWS struct rows rows = {0};
    unsigned style = JSON_NO_NULL_TEXT | JSON_PRINTABLE;
    struct json header_json = {&header, style}, code_json = {&code, style};
    json_object(&header_json, NULL);
    columns_put_stacks(&catalog, &columns);
    AUTO_FREE uint32_t *loop_at = page_code_append(&catalog, settings, &header_json, &code_json);
    columns_put_locations(&catalog, loop_at, &columns);
    rows_collect(&catalog, &rows);
    columns_put_rows(&rows, &columns);
    selection_collect_warnings(selection);
    header_append(&catalog, &rows, settings, &header_json);
    json_end(&header_json);

    fwrite(page, 1, sizeof page, out);
    print_block("profile-data", buffer_bytes(&header), buffer_bytes(&columns), out);
    print_block("code-data", buffer_bytes(&code), (struct bytes){0}, out);
    fputs("</body>\n</html>\n", out);
    return NULL;
}
