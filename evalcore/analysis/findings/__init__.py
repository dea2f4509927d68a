"""The checks for what a reader should know. A finding is clear, and large enough to act on.

Each task's presenter lists the checks that suit it, most important first. docs/methods.md gives their limits.
"""
