"""Follows the processes that cloud-init starts, with ptrace. No script, variable or open file is changed.

A line comes from the shell's own counter. Builtins start no process, so shells are also stopped at their system calls.
A program that traces is let go, and so is a daemon some seconds after its starter, and everything before the checks.
If the follower dies, the boot goes on. It runs as root, so setuid works, and only Yama's ptrace_scope=3 denies it.
"""
