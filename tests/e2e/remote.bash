# A target to reach with --via, directly or through a real sshd on loopback.

SYSTEM_PATH=/usr/sbin:/usr/bin:/sbin:/bin

# The target is a home directory, with a temporary directory and a PATH of its own. ./direct enters it.
make_target() {
    TARGET=$PWD/target
    mkdir -p "$TARGET"/{bin,tmp}
    ln -s "$BUILD_DIR"/bin/{tcollect,gensyms} "$TARGET/bin"
    script direct "cd '$TARGET' && HOME='$TARGET' TMPDIR='$TARGET/tmp' PATH='$TARGET/bin:$SYSTEM_PATH' exec \"\$@\""
}

# script FILE BODY
script() {
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

sshd_has_settled() {
    grep -q 'Server listening' sshd.log || ! kill -0 "$1" 2>/dev/null
}

# Starts a server that admits only this test's key, and sets SSH to the prefix that reaches it.
start_sshd() {
    local sshd port
    need ssh ssh-keygen
    sshd=$(PATH=$PATH:/usr/sbin command -v sshd) || skip "sshd is not installed"
    [ "$(id -u)" != 0 ] || mkdir -p /run/sshd
    ssh-keygen -q -t ed25519 -N '' -f host_key
    ssh-keygen -q -t ed25519 -N '' -f user_key
    printf '%s\n' "HostKey $PWD/host_key" "AuthorizedKeysFile $PWD/user_key.pub" "PidFile none" \
        "AuthenticationMethods publickey" "StrictModes no" "PermitUserRC no" "DisableForwarding yes" \
        "SetEnv HOME=$TARGET ASAN_OPTIONS=${ASAN_OPTIONS:-} UBSAN_OPTIONS=${UBSAN_OPTIONS:-}" \
        "ForceCommand echo Welcome; printf 'no newline'; exec $PWD/direct sh -c \"\$SSH_ORIGINAL_COMMAND\"" >sshd_config
    for _ in 1 2 3 4 5; do
        port=$((20000 + RANDOM % 10000))
        : >sshd.log
        "$sshd" -D -f sshd_config -E "$PWD/sshd.log" -o "ListenAddress=127.0.0.1:$port" </dev/null 3>&- &
        started $!
        wait_for sshd_has_settled $!
        grep -q 'Server listening' sshd.log && break
    done
    grep 'Server listening' sshd.log
    echo "card0 $(cat host_key.pub)" >known_hosts
    printf '%s\n' "Hostname 127.0.0.1" "Port $port" "HostKeyAlias card0" "IdentityFile $PWD/user_key" \
        "IdentitiesOnly yes" "IdentityAgent none" "UserKnownHostsFile $PWD/known_hosts" "BatchMode yes" \
        "KexAlgorithms curve25519-sha256" >ssh_config
    # shellcheck disable=SC2034
    SSH="ssh -F $PWD/ssh_config card0"
}
