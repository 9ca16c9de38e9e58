# Turns pages of docs/ into one manual page. Variables: name, section, version, and see_also.
# The first file's first paragraph is the summary; each further file becomes a section.

function replace(text, old, new,    at, done) {
    done = ""
    while ((at = index(text, old)) > 0) {
        done = done substr(text, 1, at - 1) new
        text = substr(text, at + length(old))
    }
    return done text
}

function literal(text) {
    text = replace(text, "\\", "\\e")
    text = replace(text, "-", "\\-")
    text = replace(text, "'", "\\(aq")
    text = replace(text, "`", "\\(ga")
    text = replace(text, "^", "\\(ha")
    text = replace(text, "~", "\\(ti")
    return replace(text, "\"", "\\(dq")
}

function emphasis(text, pattern, width, font) {
    while (match(text, pattern))
        text = substr(text, 1, RSTART - 1) font substr(text, RSTART + width, RLENGTH - 2 * width) \
            "\\fR" substr(text, RSTART + RLENGTH)
    return text
}

function unlink(text,    link, label, target) {
    while (match(text, /\[[^][]*\]\([^() ]*\)/)) {
        link = substr(text, RSTART + 1, RLENGTH - 2)
        label = substr(link, 1, index(link, "](") - 1)
        target = substr(link, index(link, "](") + 2)
        sub(/#.*/, "", target)
        if (target != "" && index(label, target) == 0)
            label = label " (" target ")"
        text = substr(text, 1, RSTART - 1) label substr(text, RSTART + RLENGTH)
    }
    return text
}

# Odd pieces between backquotes are prose, even ones code, whose asterisks are not emphasis.
function inline(text,    pieces, count, i, done) {
    count = split(unlink(text), pieces, "`")
    done = ""
    for (i = 1; i <= count; i++) {
        if (i % 2)
            done = done replace(pieces[i], "\\", "\\e")
        else
            done = done "\\fB" replace(literal(pieces[i]), "*", "\001") "\\fR"
    }
    done = emphasis(done, "\\*\\*[^*]+\\*\\*", 2, "\\fB")
    done = emphasis(done, "\\*[^* ]([^*]*[^* ])?\\*", 1, "\\fI")
    return replace(done, "\001", "*")
}

function put(line) {
    print (line ~ /^[.']/ ? "\\&" : "") line
}

function flush() {
    if (paragraph == "")
        return
    if (!summarised) {
        sub(/\.$/, "", paragraph)
        print literal(name) " \\- " replace(unlink(paragraph), "`", "")
        summarised = 1
    } else {
        open_block(opener)
        put(inline(paragraph))
    }
    paragraph = ""
}

function open_block(request) {
    if (!in_section)
        heading(".SH", "Description")
    if (request != ".PP" || !after_heading)
        print request
    after_heading = 0
}

function heading(request, text) {
    text = replace(replace(text, "`", ""), "\"", "")
    print request " \"" (request == ".SH" ? toupper(text) : text) "\""
    in_section = after_heading = 1
    if (toupper(text) == "SEE ALSO")
        see_also = ""
}

function split_row(line, cells,    count, i) {
    line = replace(line, "\\|", "\002")
    sub(/^\| */, "", line)
    sub(/ *\| *$/, "", line)
    count = split(line, cells, / *\| */)
    for (i = 1; i <= count; i++)
        cells[i] = replace(cells[i], "\002", "|")
    return count
}

# A table becomes a tagged list, which fits any width.
function table_row(line,    cells, count, i, written) {
    count = split_row(line, cells)
    open_block(".TP")
    put(cells[1] == "" ? "\\&" : inline(cells[1]))
    for (i = 2; i <= count; i++) {
        if (cells[i] == "")
            continue
        if (written++)
            print ".br"
        put((count > 2 && columns[i] != "" ? "\\fI" inline(columns[i]) ":\\fR " : "") inline(cells[i]))
    }
    if (!written)
        print "\\&"
}

BEGIN {
    print ".\\\" -*- coding: utf-8 -*-"
    print ".TH " toupper(name) " " section " \"\" \"tprof " version "\" \"tprof manual\""
    print ".nh\n.ad l\n.SH NAME"
}

{ sub(/\r$/, "") }
FNR == 1 { flush(); files++ }

/^ *```/ {
    flush()
    if (!in_code)
        open_block(".PP")
    print (in_code ? ".EE\n.RE" : ".RS 4\n.EX")
    in_code = !in_code
    next
}
in_code { put(literal($0)); next }

/^\|/ {
    flush()
    if (++table_line == 1)
        split_row($0, columns)
    else if (table_line > 2)
        table_row($0)
    next
}
{ table_line = 0 }

/^#+ / {
    flush()
    level = index($0, " ") - 1
    if (level > 1 || files > 1)
        heading(level + (files > 1) > 2 ? ".SS" : ".SH", substr($0, level + 2))
    next
}
/^ *$/ || /^!\[/ { flush(); next }

match($0, /^ *([-*]|[0-9]+\.) +/) {
    marker = $1
    item = substr($0, RLENGTH + 1)
    flush()
    opener = ".IP " (marker ~ /^[0-9]/ ? marker : "\\(bu") " 4"
    paragraph = item
    next
}

{
    if (paragraph == "")
        opener = /^  / ? ".IP \"\" 4" : ".PP"
    sub(/^ +/, "")
    paragraph = paragraph (paragraph == "" ? "" : " ") $0
}

END {
    flush()
    if (see_also != "")
        print ".SH \"SEE ALSO\"\n" see_also
}
