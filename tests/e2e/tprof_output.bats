#!/usr/bin/env bats
# tprof's command line, its formats, --lookup, and what it makes of bad input.
# shellcheck disable=SC2154 # run sets $stderr

load common
load sketches

setup() {
    cd "$BATS_TEST_TMPDIR" && sketch_app
}

sketch_hostile() {
    sketch hostile <<'END'
event|cpu-clock|1000
run|hostile|\x1b[2Jhost|||stacks
module|/bin/a\x1b]0;x\x07pp|user
function|=cmd()|0x100|0x10|@path
function|a\x09b\x0ac\x0dd;e,"f"|0x110|0x10
function|</script>\x1b[31m\xff\xc2\x9b\xe2\x80\xae|0x120|0x10
line|0x120|0x10|x|/a:b\x0a.c|3
thread|1|1|+cmd\x1b[1m|-name\x0a
samples|3|0|a:0x100
samples|2|0|a:0x110
samples|1|0|a:0x120|a:0x111
END
}

@test "a real program's two halves, from the two files alone" {
    compile ryes ryes.c
    record ryes -- ./ryes 0.4
    rm ryes
    between 40 "$(share first_half ryes.trc)" 60
    between 40 "$(share second_half ryes.trc)" 60
    rm ryes.syms
    run --separate-stderr -0 tprof ryes.trc --view addresses --top 1 --format json
    contains "$stderr" "gensyms -t ryes.trc"
    equal "$(jq -r '.rows[0] | "\(.module) \(.function) \(.address[:2])"' <<<"$output")" "ryes null 0x"
}

@test "-r ROOT writes ROOT.prof, -o chooses file and format, and no recording is overwritten" {
    run --separate-stderr -0 tprof -ukes -r app
    equal "$output" ""
    equal "$(cat app.prof)" "$(tprof app.trc)"
    tprof app --view functions -o report.json
    equal "$(jq -r .view report.json)" functions
    run -1 tprof app.trc -o app.syms
    contains "$output" "would be lost"
    equal "$(rows .function app.trc --view functions --top 1)" dot
}

@test "traces and snapshots come through pipes" {
    equal "$(rows .function - app.syms --view functions --top 1 < <(cat app.trc))" dot
    contains "$(tprof --dump app.trc)" card0
    contains "$(tprof --dump app.syms)" solve.cold
}

@test "tsv, csv and emacs" {
    equal "$(tprof app.trc --view functions --format tsv --top 1 | cut -f 1-6,19-22)" \
        "$(printf '%s\t' cpu-clock:{self_seconds,self_percent,self,total_seconds,total_percent,total} function module path)inlined
$(printf '%s\t' 0.300000 30.0000 30 0.400000 40.0000 40 dot app /src/dot.h)true"
    equal "$(tprof app.trc --view threads --format csv | tr , '\t')" "$(tprof app.trc --view threads --format tsv)"
    equal "$(tprof app.trc --view lines --format emacs 2>/dev/null)" "/src/dot.h:dot:5:30.00
/src/solve.c:solve:20:20.00
/src/walk.c:walk:30:18.00
/src/solve.c:solve:29:2.00"
}

@test "hostile names stay text in every view and format" {
    sketch_hostile
    for view in summary threads ranks modules functions lines addresses callers tree; do
        for format in text tsv csv json; do
            tprof hostile.trc --view $view --format $format -t >>all 2>&1
        done
    done
    {
        tprof hostile.trc --format emacs
        tprof hostile.trc --lookup 0x120
        tprof hostile.trc --function "$(printf 'x\033[2J')"
    } >>all 2>&1
    equal "$(LC_ALL=C tr -d ' -~\t\n' <all | wc -c)" 0
    lacks "$(tprof hostile.trc --view functions --format json)" "</script>"
    equal "$(query '.rows[1].function' hostile.trc --view functions)" "$(printf 'a\tb\nc\rd;e,"f"')"
    equal "$(tprof hostile.trc --view functions --format tsv | awk -F '\t' '{ print NF }' | uniq -c | squeeze)" "4 13"
    csv=$(tprof hostile.trc --view functions --format csv)
    contains "$csv" ",'=cmd(),"
    contains "$csv" ",'@path,"
    contains "$csv" ',"a\x09b\x0ac\x0dd;e,""f""",'
    equal "$(tprof hostile.trc --format emacs | cut -d : -f 1,3)" '/a\x3ab\x0a.c:3'
}

@test "a terminal gets colour and its width, unless NO_COLOR is set" {
    need script
    on_terminal() {
        TERM=xterm script -qec "stty cols 70; unset COLUMNS; $1" /dev/null </dev/null | tr -d '\r'
    }
    unset NO_COLOR
    contains "$(on_terminal 'tprof app.trc --view functions')" $'\e[1;31m30.00\e[0m'
    plain=$(on_terminal 'NO_COLOR=1 tprof app.trc --view unresolved; NO_COLOR=1 tprof app.trc')
    lacks "$plain" $'\e'
    between 50 "$(wc -L <<<"$plain")" 70
    lacks "$(tprof app.trc --view functions)" $'\e'
    contains "$(on_terminal 'tprof app.trc --format pprof || true')" "is binary"
}

@test "a narrow terminal still shows the names, however many events there are" {
    for width in 50 80; do
        report=$(tprof app.trc --view functions --width $width)
        between 30 "$(wc -L <<<"$report")" $width
        contains "$report" ext4_read
    done
}

@test "mistakes on the command line are usage errors that suggest the fix" {
    while IFS='|' read -r words message; do
        # shellcheck disable=SC2086 # several words
        run -2 tprof $words
        contains "$output" "$message"
    done <<'END'
|give a trace
app.trc --veiw lines|--view
app.trc --view fucntions|did you mean 'functions'
app.trc --format jsno|did you mean 'json'
app.trc --top 0|--top takes
app.trc -l many|-l takes
app.trc --time 3|FROM,TO
app.trc --time 3,1|does not end after
app.trc --rank 4-2|--rank takes
app.trc --source-map old|OLD=NEW
app.trc -g|is for recording
app.trc -- true|also something to record
-x|needs a command
app.trc --fail-above 2|needs a --base
app.trc --view tree --format emacs|is for the lines
app.trc --lookup 0xzz|is not an address
END
    contains "$(tprof --help)" "Examples:"
    [[ $(tprof --version) =~ ^tprof\ [0-9]+\.[0-9]+ ]]
}

@test "input that cannot be read is an error that names the cause" {
    : >empty.trc
    echo 'some text that is long enough for a header' >text.trc
    cp app.syms swapped.trc
    mkdir folder
    mkfifo fifo.trc
    while IFS='|' read -r input message; do
        run -1 tprof "$input"
        contains "$output" "$input"
        contains "$output" "$message"
    done <<'END'
missing.trc|No such file
empty.trc|empty
fifo.trc|empty
text.trc|not a trace
swapped.trc|snapshot
app.syms|no samples
folder|holds no .trc
END
    run -1 bash -c 'tprof app.trc >/dev/full'
    contains "$output" "No space left"
}

@test "a cut trace and a damaged snapshot give what is left, with a warning" {
    truncate -s -3 app.trc
    equal "$(query '.events[0].samples' app.trc)" 100
    contains "$(query '.warnings[]' app.trc)" app.trc
    : >app.syms
    contains "$(query '.warnings[]' app.trc)" app.syms
    equal "$(rows '.module, .self[0]' app.trc --view modules --top 1)" "app 70"
}

@test "a trace without samples says so in every view" {
    sketch idle <<<$'event|cpu-clock|1000\nrun|idle|host'
    for view in summary threads cpus ranks modules functions lines addresses unresolved callers tree; do
        contains "$(tprof idle.trc --view $view 2>&1)" "holds no samples"
        equal "$(query '.rows | length' idle.trc --view $view 2>/dev/null)" 0
    done
}

@test "--lookup gives function, offset and inline chain from a snapshot alone" {
    rm app.trc
    equal "$(query '.rows[] | "\(.address) \(.function) \(.offset) \(.frames | tostring)"' app.syms --lookup 0x214)" \
        '0x214 solve 20 [{"function":"dot","path":"/src/dot.h","line":5},{"function":"solve","path":"/src/solve.c","line":21}]'
    equal "$(tprof app.syms --lookup 0x214)" "app:0x214  solve+0x14
    dot at /src/dot.h:5
    inlined into solve at /src/solve.c:21"
    equal "$(rows '.module, .function' app.syms --lookup 104 libm:104 libm.so.6+0x204 0x1001 0x7777 0x504 2>/dev/null)" \
        "app main; libm.so.6 sqrt; libm.so.6 null; [kernel] schedule; null null; app solve.cold"
    run -1 tprof app.syms --lookup libn.so.6:0x10
    contains "$output" "did you mean 'libm.so.6'"
}

@test "--lookup reads addresses as people save them, and names the line that is none" {
    for list in '0x214\n0x30a\n' '\xef\xbb\xbf0X214\r\n\r\n  30A' '"0x214";"app:0x30a";\n' '# hot\n214 30a # two\n'; do
        equal "$(rows .function app.syms --lookup - < <(printf %b "$list"))" "solve; walk"
    done
    equal "$(rows .function app.syms --lookup - < <(printf '214\r30a' | iconv -t UTF-16))" "solve; walk"
    run --separate-stderr -1 tprof app.syms --lookup - <<<$'0x214\n\nsolve'
    equal "$output" ""
    contains "$stderr" "line 3: 'solve'"
    contains "$(tprof app.syms --lookup - </dev/null 2>&1)" "no address"
}

@test "--lookup answers a long list in the order given" {
    awk 'BEGIN { for (i = 0; i < 140000; i++) printf "0x%x\n", 256 + i * 7919 % 768 }' >list
    tprof app.syms --lookup - --format tsv <list | tail -n +2 >answers
    cut -f 1 answers | cmp - list
    equal "$(awk '{ print substr($1, 1, 3), $3 }' answers | sort -u | xargs)" "0x1 main 0x2 solve 0x3 walk"
}

@test "--format emacs gives the paths that --source-map finds" {
    mkdir here
    seq 10 >here/dot.h
    equal "$(tprof app.trc --format emacs --top 1 --source-map /src=here 2>/dev/null)" here/dot.h:dot:5:30.00
}
