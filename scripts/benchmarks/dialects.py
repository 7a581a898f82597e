"""The build files of a project, in the language of each tool."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Iterator

from project import Project

GPU_LIBRARIES = {"cuda": "cuda", "amdgpu": "hsa-runtime64"}


def offconf(project: Project) -> Iterator[str]:
    yield '[project]\nname = "generated"\n[templates]\n"config.h" = "config.h.in"'
    for name, check in project.checks.items():
        yield f'[checks.{name}]\n{check.kind} = "{check.subject}"'
        if check.header:
            yield f'headers = ["{check.header}"]'
    for library in project.libraries:
        yield f"[libraries.{library.name}]\nsources = {json.dumps(library.sources)}"
        yield f'public-includes = ["{library.name}"]\nlinks = {json.dumps(library.uses)}'
    yield f'[executables.main]\nsources = ["main.c"]\nlinks = ["{project.libraries[-1].name}"]'
    for backend in GPU_LIBRARIES if project.checks else ():
        yield f'[plugins.{backend}]\nbackend = "{backend}"'
        yield 'sources = ["plugin.c"]\ndlopen-sources = []'


def cmake(project: Project) -> Iterator[str]:
    yield "cmake_minimum_required(VERSION 3.25)\nproject(generated LANGUAGES C)"
    yield "set(CMAKE_EXPORT_COMPILE_COMMANDS ON)\nset(CMAKE_BUILD_TYPE Release)"
    modules = {
        "header": ("CheckIncludeFile", "check_include_file"),
        "symbol": ("CheckSymbolExists", "check_symbol_exists"),
        "flag": ("CheckCCompilerFlag", "check_c_compiler_flag"),
        "sizeof": ("CheckTypeSize", "check_type_size"),
    }
    for name, check in project.checks.items():
        module, command = modules[check.kind]
        yield f'include({module})\n{command}("{check.subject}" {check.header} {name})'
    yield "configure_file(config.h.in config.h)"
    for library in project.libraries:
        yield f"add_library({library.name} {' '.join(library.sources)})"
        yield f"target_include_directories({library.name} PUBLIC {library.name})"
        yield f"target_link_libraries({library.name} PUBLIC {' '.join(library.uses)})"
    yield f"add_executable(main main.c)\ntarget_link_libraries(main {project.libraries[-1].name})"
    if project.checks:
        yield "find_package(CUDAToolkit QUIET)\nfind_package(hsa-runtime64 QUIET)"
        yield from (f"add_library({backend} MODULE plugin.c)" for backend in GPU_LIBRARIES)


def meson(project: Project) -> Iterator[str]:
    yield "project('generated', 'c')\nc = meson.get_compiler('c')\nanswers = configuration_data()"
    questions = {
        "header": "set10('{0}', c.check_header('{1}'))",
        "symbol": "set10('{0}', c.has_header_symbol('{2}', '{1}'))",
        "flag": "set10('{0}', c.has_argument('{1}'))",
        "sizeof": "set('{0}', c.sizeof('{1}', prefix: '#include <stddef.h>'))",
    }
    for name, check in project.checks.items():
        yield "answers." + questions[check.kind].format(name, check.subject, check.header)
    yield "configure_file(configuration: answers, output: 'config.h')"
    for library in project.libraries:
        name = library.name
        usage = f"include_directories: '{name}', dependencies: [{', '.join(library.uses)}]"
        yield f"built = static_library('{name}', {library.sources!r}, {usage})"
        yield f"{name} = declare_dependency(link_with: built, {usage})"
    yield f"executable('main', 'main.c', dependencies: {project.libraries[-1].name})"
    for backend, vendor in GPU_LIBRARIES.items() if project.checks else ():
        yield f"vendor = c.find_library('{vendor}', required: false)"
        yield f"shared_module('{backend}', 'plugin.c', dependencies: vendor)"


def gn(project: Project) -> Iterator[str]:
    tools = {
        "cc": ("cc {{include_dirs}} -c {{source}}", "{{source_out_dir}}/{{source_name_part}}.o"),
        "alink": ("ar qcs {{output}} {{inputs}} #", "{{target_out_dir}}/{{target_output_name}}.a"),
        "link": ("cc {{inputs}}", "{{root_out_dir}}/{{target_output_name}}"),
    }
    yield 'toolchain("host") {\ntool("stamp") { command = "touch {{output}}" }'
    for tool, (command, output) in tools.items():
        yield f'tool("{tool}") {{\ncommand = "{command} -o {{{{output}}}}"'
        yield f'outputs = ["{output}"]\n}}'
    yield "}"
    for library in project.libraries:
        name, uses = library.name, json.dumps([f":{used}" for used in library.uses])
        yield f'config("{name}_usage") {{ include_dirs = ["{name}"] }}'
        yield f'static_library("{name}") {{\nsources = {json.dumps(library.sources)}'
        yield f'public_configs = [":{name}_usage"]\npublic_deps = {uses}\n}}'
    yield 'executable("main") {\nsources = ["main.c"]'
    yield f'deps = [":{project.libraries[-1].name}"]\n}}'


def write(project: Project, root: Path) -> None:
    project.write_sources(root)
    files = {"offload.toml": offconf, "CMakeLists.txt": cmake, "meson.build": meson, "BUILD.gn": gn}
    for name, dialect in files.items():
        (root / name).write_text("\n".join(dialect(project)) + "\n")
    (root / ".gn").write_text('buildconfig = "//default.gn"\n')
    (root / "default.gn").write_text('set_default_toolchain("//:host")\n')
