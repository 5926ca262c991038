"""A seccomp filter for what resource limits miss: RLIMIT_NPROC exempts root, and RLIMIT_AS ignores kernel memory."""

import errno
import platform
import struct

# For each machine: its column in the table below, and its AUDIT_ARCH constant.
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_DENIED = {
    # New processes, threads and namespaces.
    "fork": (57, None),
    "vfork": (58, None),
    "clone": (56, 220),
    "clone3": (435, 435),
    "unshare": (272, 97),
    # Memory outside the address space.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    # Ways out that a network namespace leaves open.
    "socket": (41, 198),
    "io_uring_setup": (425, 425),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    # Reaching into bubblewrap's own process.
    "ptrace": (101, 117),
    "process_vm_writev": (311, 271),
    "pidfd_getfd": (438, 438),
}
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER_OFFSET, _ARCHITECTURE_OFFSET = 0, 4
_FIRST_X32_CALL = 0x40000000
_ALLOW, _DENY = 0x7FFF0000, 0x00050000 | errno.EPERM


def syscall_filter() -> bytes | None:
    """The compiled filter, or None on a machine whose system calls are not listed."""
    if platform.machine() not in _MACHINES:
        return None
    column, architecture = _MACHINES[platform.machine()]
    # An instruction is an operation, how many to skip if true, how many if false, and an operand.
    deny = (_RETURN, 0, 0, _DENY)
    program = [(_LOAD, 0, 0, _ARCHITECTURE_OFFSET), (_IF_EQUAL, 1, 0, architecture), deny]
    program += [(_LOAD, 0, 0, _NUMBER_OFFSET), (_IF_AT_LEAST, 0, 1, _FIRST_X32_CALL), deny]
    for numbers in _DENIED.values():
        if (number := numbers[column]) is not None:
            program += [(_IF_EQUAL, 0, 1, number), deny]
    return b"".join(struct.pack("=HBBI", *step) for step in [*program, (_RETURN, 0, 0, _ALLOW)])
