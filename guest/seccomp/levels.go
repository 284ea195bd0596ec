//go:build linux

package seccomp

import (
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

// The base table: what a shell, coreutils, git and scripts need. A name that an architecture lacks
// is skipped there, and the walls still apply to those listed.
const (
	fileCalls = `
		open openat creat close close_range dup dup2 dup3 fcntl flock ioctl lseek pipe pipe2
		read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2
		sendfile splice tee copy_file_range readahead fadvise64 fallocate truncate ftruncate
		sync syncfs fsync fdatasync sync_file_range
		stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2
		getcwd chdir fchdir getdents getdents64 mkdir mkdirat rmdir mknod mknodat
		link linkat symlink symlinkat readlink readlinkat unlink unlinkat rename renameat renameat2
		umask chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes futimesat utimensat
		getxattr lgetxattr fgetxattr getxattrat listxattr llistxattr flistxattr listxattrat
		setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr removexattrat`
	memoryCalls = `
		brk mmap munmap mremap mprotect madvise msync mincore membarrier memfd_create mseal map_shadow_stack`
	processCalls = `
		clone fork vfork execve execveat exit exit_group wait4 waitid pidfd_open
		getpid getppid gettid getpgid getpgrp setpgid getsid setsid
		arch_prctl prctl set_tid_address set_robust_list rseq rseq_slice_yield restart_syscall
		futex futex_wait futex_waitv futex_wake futex_requeue
		getrlimit setrlimit prlimit64 getrusage times uname sysinfo getrandom getcpu getpriority ioprio_get
		sched_yield sched_getaffinity sched_getattr sched_getparam sched_getscheduler
		sched_get_priority_max sched_get_priority_min sched_rr_get_interval`
	identityCalls = `
		getuid geteuid getresuid getgid getegid getresgid getgroups capget
		setuid setreuid setresuid setfsuid setgid setregid setresgid setfsgid setgroups capset`
	signalCalls = `
		kill tkill tgkill pidfd_send_signal pause sigaltstack signalfd signalfd4
		rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait
		rt_sigqueueinfo rt_tgsigqueueinfo`
	timeCalls = `
		time gettimeofday clock_gettime clock_getres nanosleep clock_nanosleep alarm getitimer setitimer
		timer_create timer_delete timer_gettime timer_settime timer_getoverrun
		timerfd_create timerfd_gettime timerfd_settime`
	eventCalls = `
		poll ppoll select pselect6 eventfd eventfd2
		epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
		inotify_init inotify_init1 inotify_add_watch inotify_rm_watch`
	socketCalls = `
		socket socketpair bind listen accept accept4 connect shutdown getsockname getpeername
		getsockopt setsockopt sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg`

	minimalCalls = fileCalls + memoryCalls + processCalls + identityCalls + signalCalls + timeCalls +
		eventCalls + socketCalls
)

// What toolchains, runtimes and databases add.
const (
	ipcCalls = `
		shmget shmat shmdt shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl
		mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr`
	schedulingCalls = `
		setpriority ioprio_set sched_setaffinity sched_setattr sched_setparam sched_setscheduler`
	placementCalls = `
		mlock mlock2 munlock mlockall munlockall pkey_alloc pkey_free pkey_mprotect
		mbind get_mempolicy set_mempolicy set_mempolicy_home_node remap_file_pages`
	storageCalls = `
		io_setup io_destroy io_submit io_cancel io_getevents io_pgetevents
		vmsplice name_to_handle_at cachestat file_getattr file_setattr`
	confinementCalls = `
		seccomp unshare landlock_create_ruleset landlock_add_rule landlock_restrict_self`
	// These only read without CAP_SYS_TIME.
	clockCalls = `
		adjtimex clock_adjtime`

	defaultCalls = minimalCalls + ipcCalls + schedulingCalls + placementCalls + storageCalls +
		confinementCalls + clockCalls
)

// What debuggers, profilers and sanitizers add.
const (
	debugCalls = `
		ptrace process_vm_readv process_vm_writev process_madvise process_mrelease pidfd_getfd kcmp
		perf_event_open personality get_robust_list modify_ldt get_thread_area set_thread_area
		move_pages migrate_pages uprobe uretprobe`

	developmentCalls = defaultCalls + debugCalls
)

func compileLevel(a arch, level string, gated bool) ([]byte, error) {
	var allowed map[string]bool
	switch level {
	case "minimal":
		allowed = nameSet(minimalCalls)
	case "default":
		allowed = nameSet(defaultCalls)
	case "development":
		allowed = nameSet(developmentCalls)
	default:
		return nil, fmt.Errorf("unknown seccomp level %q; use minimal, default, development or custom", level)
	}
	g := graph{}
	return g.compile(a, func(name string, allow, deny *node) *node {
		switch {
		case !allowed[name]:
			return deny
		case level == "minimal" && (name == "socket" || name == "socketpair"):
			return g.equal(low(0), unix.AF_UNIX, allow, deny)
		}
		return allow
	}, gated)
}

func nameSet(table string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(table) {
		set[name] = true
	}
	return set
}
