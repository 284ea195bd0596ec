description: No network, a read-only draft, the fewest syscalls and only commands that read.
net: none
seccomp: minimal
security:
  filesystem: read-only
commands:
  default: deny
  allow: [
    sh, bash, dash, zsh, "true", "false", echo, printf, test, "[", expr, seq, "yes", sleep, env, printenv, xargs,
    ls, find, fd, tree, stat, file, du, df, pwd, realpath, readlink, basename, dirname, which, whereis,
    cat, tac, head, tail, less, more, nl, od, xxd, hexdump, strings, base64, zcat, wc,
    grep, egrep, fgrep, zgrep, rg, sed, awk, gawk, mawk, jq, yq,
    sort, uniq, cut, tr, paste, join, comm, column, fold, fmt, rev, expand, diff, cmp,
    cksum, md5sum, sha1sum, sha256sum, sha512sum, b2sum,
    date, id, whoami, groups, hostname, uname, arch, nproc, uptime, free, ps, pgrep, locale, getconf, getent, tty, stty, tput, clear, dircolors,
    git status, git diff, git log, git show, git blame, git grep, git shortlog, git describe, git version, git --version,
    git ls-files, git ls-tree, git cat-file, git rev-parse, git rev-list, git merge-base, git show-ref, git for-each-ref, git check-ignore,
    git branch --list, git branch --show-current, git tag --list, git stash list, git remote -v, git config --get, git config --list
  ]
