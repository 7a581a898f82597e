"""Builds tests on one node and runs them on another.

A split test is recorded and replayed. `--build-only` runs its compilers and stores what they
made. `--run-only` runs the same script, and puts those results in place of each compile.

| Modules | Job |
|---|---|
| files, tools | digests; which programs are build tools |
| inputs, outputs, store | what one command read and wrote, and where that is kept |
| session, shim, shell, split | recording and replaying inside lit |
| pack, unpacked | the two ends of a bundle |
"""
