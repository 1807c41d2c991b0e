"""Takes root's privileges from a thread and what it starts. Import it only on Linux."""

import ctypes
import os
import struct

MOUNTING = 1 << 21 | 1 << 18
"""CAP_SYS_ADMIN and CAP_SYS_CHROOT, which it takes to make a mount namespace and to enter one."""

_CAPABILITY_VERSION_3 = 0x20080522
_PR_SET_SECCOMP, _FILTER_MODE = 22, 2
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _SKIP_AND_SUCCEED = 0x7FFF0000, 0x00050000
_CHOWN_CALLS = {"x86_64": (0xC000003E, (92, 93, 94, 260)), "aarch64": (0xC00000B7, (54, 55))}
"""By machine: the kernel's code for it, and the numbers of the calls that change a file's owner."""

_libc = ctypes.CDLL(None, use_errno=True)


def drop_capabilities(but: int = 0) -> None:
    """Drop the thread's capabilities, which would open other processes' environments, and other users' files."""
    effective_and_permitted = (ctypes.c_uint32 * 6)(but, but)
    if _libc.capset((ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), effective_and_permitted):
        raise OSError(ctypes.get_errno(), "cannot drop capabilities")


def stub_out_chown() -> None:
    """Make `chown` succeed without effect for root, so the files stay root's.

    As root, `tar` and `cp -a` restore each file's owner, and fail if they may not.
    """
    if os.geteuid() or os.uname().machine not in _CHOWN_CALLS:
        return
    machine, calls = _CHOWN_CALLS[os.uname().machine]
    steps = [(_LOAD, 0, 0, 4), (_JUMP_IF_EQUAL, 0, len(calls) + 1, machine), (_LOAD, 0, 0, 0)]
    steps += [(_JUMP_IF_EQUAL, len(calls) - index, 0, call) for index, call in enumerate(calls)]
    steps += [(_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _SKIP_AND_SUCCEED)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    _libc.prctl(_PR_SET_SECCOMP, _FILTER_MODE, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0)
