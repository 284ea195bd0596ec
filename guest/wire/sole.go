package wire

// SoleVar is 1 in a guest's environment where the limits of the
// cgroup that it is in are meant for its one sandbox.
const SoleVar = "DRAFTBOX_SOLE_SANDBOX"

// SoleOverhead is the memory that such a cgroup has for the guest, beyond the sandbox's limit.
const SoleOverhead = 128 << 20
