"""The part of a split run that must live inside lit, and the start of a bundle.

`--build-only` hands each build tool to `offconf record-tool`, which watches what it reads and
stores what it makes. `--run-only` runs the same script, and puts that record in the tool's place.

| Modules | Job |
|---|---|
| files, tools, nodes | digests; which programs are build tools; which files two nodes share |
| store, inputs, outputs | the records; whether one still holds; putting its files back |
| session, lacks | one test's calls; what a run node lacks |
| shim, shell, split | catching those calls inside lit |
| listing, unpacked | the two ends of a bundle |
"""
