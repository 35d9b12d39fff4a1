"""Keeps a program that runs mutated SQL inside one folder and off the network, with the kernel's Landlock."""

import ctypes
import os
import re
import struct
from pathlib import Path

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
NO_NEW_PRIVILEGES = 38
PATH_BENEATH = 1
EXECUTE, WRITE_FILE, READ_FILE, READ_FOLDER = 1, 2, 4, 8
CONNECT_TCP = 2
# The program, its libraries and time zones, and what the sanitizers read.
READABLE = ("/usr", "/lib", "/lib64", "/etc", "/proc", "/sys")
DEVICES = ("/dev/null", "/dev/urandom")
# Landlock does not cover Unix sockets, which these try by default. Only CREATE SERVER can name a wrapper.
# Nor does it cover the lookup of a URL's host.
NETWORK_WRAPPER = re.compile(
    r"wrapper.*(postgres|mysql|maria|odbc|trino|rest|iceberg|u&)|://", re.IGNORECASE | re.DOTALL
)

LIBC = ctypes.CDLL(None, use_errno=True)


def could_reach_a_server(statement):
    return NETWORK_WRAPPER.search(statement) is not None


def call(function, *arguments):
    result = function(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), "the mutation test needs Landlock, of Linux 5.13 or later")
    return result


def confine(folder, build):
    """For the calling process and its children."""
    version = call(LIBC.syscall, CREATE_RULESET, None, 0, 1)
    every_right = (1 << {1: 13, 2: 14}.get(version, 15)) - 1
    handled = struct.pack("QQ", every_right, CONNECT_TCP) if version >= 4 else struct.pack("Q", every_right)
    rules = call(LIBC.syscall, CREATE_RULESET, handled, len(handled), 0)
    allowed = {
        **dict.fromkeys((*READABLE, build), EXECUTE | READ_FILE | READ_FOLDER),
        **dict.fromkeys(DEVICES, READ_FILE | WRITE_FILE),
        folder: every_right,
    }
    for path, rights in allowed.items():
        if Path(path).exists():
            descriptor = os.open(path, os.O_PATH)
            call(LIBC.syscall, ADD_RULE, rules, PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
            os.close(descriptor)
    call(LIBC.prctl, NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    call(LIBC.syscall, RESTRICT_SELF, rules, 0)
    os.close(rules)
