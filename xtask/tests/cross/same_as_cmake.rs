//! The same checks, put to offconf and to real CMake.

use std::collections::BTreeMap;

use crate::assert_that::assert_that;
use crate::project;
use crate::support::{Sandbox, tool};

const HEADERS: &str = "dlfcn.h elf.h link.h pthread.h stdatomic.h sys/epoll.h sys/mman.h unistd.h \
    windows.h sys/event.h cpuid.h arm_neon.h linux/if.h sys/io.h varargs.h bits/mman.h \
    gives.h leans.h broken.h warns.h defines.h uses.h twice.h nested.h";
const SYMBOLS: &str = "getenv:stdlib.h posix_memalign:stdlib.h getprogname:stdlib.h mmap:stdlib.h \
    mmap:sys/mman.h MAP_ANONYMOUS:sys/mman.h memfd_create:sys/mman.h kqueue:unistd.h \
    environ:unistd.h optarg:unistd.h errno:errno.h cos:math.h isnan:math.h M_PI:math.h \
    size_t:stddef.h FE_ALL_EXCEPT:fenv.h fegetround:fenv.h stdin:stdio.h gets:stdio.h \
    Sleep:windows.h only_declared:gives.h inlined:gives.h ENUMERATOR:gives.h defined_here:uses.h \
    defined_here:defines.h leaning:leans.h leaning:gives.h,leans.h dlopen:dlfcn.h";
const FUNCTIONS: &str = "mmap strlen cos kqueue memfd_create getprogname isnan pthread_create exit";
const TYPES: &str = "long,void*,size_t,long double,__int128,off_t,struct stat,no_such_t,char[70],\
    unsigned nothing,void (*)(int),wchar_t,struct {";
const FLAGS: &str = "-Wall -Wformat=2 -Wformat=9 -Wformat-security -Werror=format-security -Wshadow \
    -Wthread-safety -Wlogical-op -Wno-such-thing -Wno-unused -Wno-unknown-warning-option -Wreorder \
    -Werror=vla -Werror=bogus -Werror=reorder -fno-common -fno-rtti -fvisibility=hidden \
    -fvisibility=bogus -fcolor-diagnostics -fPIC -fsanitize=address -fprofile-arcs -fopenmp -flto \
    -fbogus -mavx2 -march=armv8-a -std=c11 -std=c++17 -m32 -Wl,--bogus -Wa,--bogus -fsyntax-only";
const LINK_FLAGS: &str = "-Wl,-z,defs -Wl,--bogus -Wl,-z,bogus -lnothing -static -Wl,--gc-sections";

/// A check with settings, as the manifest and as CMake put it. `@` is the check's name.
const OTHERS: &[(&str, &str)] = &[
    (
        r#"symbol = "memfd_create", headers = ["sys/mman.h"], defines = ["_GNU_SOURCE"]"#,
        "set(CMAKE_REQUIRED_DEFINITIONS -D_GNU_SOURCE)\ncheck_symbol_exists(memfd_create sys/mman.h @)",
    ),
    (
        r#"symbol = "cos", headers = ["math.h"], libraries = ["m"]"#,
        "set(CMAKE_REQUIRED_LIBRARIES m)\ncheck_symbol_exists(cos math.h @)",
    ),
    (
        r#"function = "sin", libraries = ["m"]"#,
        "set(CMAKE_REQUIRED_LIBRARIES m)\ncheck_function_exists(sin @)",
    ),
    (
        r#"function = "puts", libraries = ["nothing"]"#,
        "set(CMAKE_REQUIRED_LIBRARIES nothing)\ncheck_function_exists(puts @)",
    ),
    (r#"header = "leans.h", headers = ["gives.h"]"#, "check_include_files(\"gives.h;leans.h\" @)"),
    (
        r#"header = "warns.h", flags = ["-Werror"]"#,
        "set(CMAKE_REQUIRED_FLAGS -Werror)\ncheck_include_file(warns.h @)",
    ),
    (
        r#"header = "inner.h", includes = ["include/more"]"#,
        "set(CMAKE_REQUIRED_INCLUDES ${CMAKE_SOURCE_DIR}/include/more)\ncheck_include_file(inner.h @)",
    ),
    (
        r#"sizeof = "struct stat", headers = ["sys/stat.h"]"#,
        "set(CMAKE_EXTRA_INCLUDE_FILES sys/stat.h)\ncheck_type_size(\"struct stat\" @)",
    ),
    (
        r#"flag = "-Werror=format-security", flags = ["-Wformat"]"#,
        "set(CMAKE_REQUIRED_FLAGS -Wformat)\ncheck_c_compiler_flag(-Werror=format-security @)",
    ),
    (
        r#"links = "int main(void) { return __builtin_popcount(1); }""#,
        "check_c_source_compiles(\"int main(void) { return __builtin_popcount(1); }\" @)",
    ),
    (
        r#"links = "int f(void); int main(void) { return f(); }""#,
        "check_c_source_compiles(\"int f(void); int main(void) { return f(); }\" @)",
    ),
    (r#"links = "int x;""#, "check_c_source_compiles(\"int x;\" @)"),
    (
        r#"compiles = "int f(void); int g(void) { return f(); }""#,
        "set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)\ncheck_c_source_compiles(\"int f(void); int g(void) { return f(); }\" @)",
    ),
    (r#"header = "cstdint", language = "c++""#, "check_include_file_cxx(cstdint @)"),
    (r#"header = "cstdint""#, "check_include_file(cstdint @)"),
    (
        r#"symbol = "std::fopen", headers = ["cstdio"], language = "c++""#,
        "check_cxx_symbol_exists(std::fopen cstdio @)",
    ),
    (
        r#"symbol = "std::abs", headers = ["cstdlib"], language = "c++""#,
        "check_cxx_symbol_exists(std::abs cstdlib @)",
    ),
    (
        r#"symbol = "memfd_create", headers = ["sys/mman.h"], language = "c++""#,
        "check_cxx_symbol_exists(memfd_create sys/mman.h @)",
    ),
    (r#"sizeof = "std::size_t", language = "c++""#, "check_type_size(std::size_t @ LANGUAGE CXX)"),
    (r#"flag = "-fno-rtti", language = "c++""#, "check_cxx_compiler_flag(-fno-rtti @)"),
    (
        r#"flag = "-Wstrict-prototypes", language = "c++""#,
        "check_cxx_compiler_flag(-Wstrict-prototypes @)",
    ),
    (r#"flag = "-std=c11", language = "c++""#, "check_cxx_compiler_flag(-std=c11 @)"),
];

const FILES: &[(&str, &str)] = &[
    (
        "gives.h",
        "typedef int given; enum { ENUMERATOR };\nint only_declared(void);\nstatic inline int inlined(void) { return 0; }\n",
    ),
    ("leans.h", "static inline given leaning(void) { return 0; }\n"),
    ("broken.h", "int broken(\n"),
    ("warns.h", "#warning old\n"),
    ("defines.h", "int defined_here(void);\nint defined_here(void) { return 0; }\n"),
    ("twice.h", "#include <defines.h>\n"),
    (
        "uses.h",
        "int defined_here(void);\n__attribute__((weak)) int user(void);\nint user(void) { return defined_here(); }\n",
    ),
    ("nested.h", "#include <not/there.h>\n"),
    ("more/inner.h", "typedef int inner;\n"),
];

const AARCH64: &str = "set(CMAKE_SYSTEM_NAME Linux)\nset(CMAKE_SYSTEM_PROCESSOR aarch64)\n\
    set(triple aarch64-linux-gnu)\nset(CMAKE_C_COMPILER ${triple}-gcc)\nset(CMAKE_CXX_COMPILER ${triple}-g++)\n\
    set(CMAKE_C_FLAGS_INIT -mcpu=neoverse-n1)\nset(CMAKE_FIND_ROOT_PATH /usr/${triple})\n\
    set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)\nset(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)\n";

fn cases() -> Vec<(String, String)> {
    let mut cases = Vec::new();
    let mut simple = |key: &str, call: &str, subjects: Vec<&str>| {
        cases.extend(
            subjects.iter().map(|it| (format!("{key} = {it:?}"), format!("{call}{it:?} @)"))),
        );
    };
    simple("header", "check_include_file(", HEADERS.split(' ').collect());
    simple("function", "check_function_exists(", FUNCTIONS.split(' ').collect());
    simple("sizeof", "check_type_size(", TYPES.split(',').collect());
    simple("flag", "check_c_compiler_flag(", FLAGS.split(' ').collect());
    simple("link-flag", "check_linker_flag(C ", LINK_FLAGS.split(' ').collect());
    for (name, headers) in SYMBOLS.split(' ').filter_map(|symbol| symbol.split_once(':')) {
        let headers: Vec<_> = headers.split(',').collect();
        let call = format!("check_symbol_exists({name} {:?} @)", headers.join(";"));
        cases.push((format!("symbol = {name:?}, headers = {headers:?}"), call));
    }
    cases.extend(OTHERS.iter().map(|(ours, theirs)| (ours.to_string(), theirs.to_string())));
    cases
}

fn compare(flags: &str, prepare: impl Fn(&mut Sandbox) -> Vec<String>) {
    let cases = cases();
    assert_that(&cases, |it| it.len() > 130);
    let modules = "IncludeFile IncludeFiles IncludeFileCXX SymbolExists CXXSymbolExists FunctionExists \
        TypeSize CCompilerFlag CXXCompilerFlag LinkerFlag CSourceCompiles";
    let mut manifest = "[checks]\n".to_owned();
    let mut script =
        "cmake_minimum_required(VERSION 3.25)\nproject(p C CXX)\nset(CMAKE_REQUIRED_QUIET ON)\n"
            .to_owned();
    script.extend(modules.split(' ').map(|module| format!("include(Check{module})\n")));
    for (index, (ours, theirs)) in cases.iter().enumerate() {
        manifest += &format!("C{index} = {{ {ours} }}\n");
        script += &format!("block()\n{}\nendblock()\n", theirs.replace('@', &format!("C{index}")));
    }
    let mut sandbox = project(&manifest);
    sandbox.write("CMakeLists.txt", script);
    FILES.iter().for_each(|(name, text)| drop(sandbox.write(&format!("include/{name}"), text)));
    sandbox.set("CFLAGS", format!("-I{} {flags}", sandbox.path("include")));
    let args = prepare(&mut sandbox);
    let args: Vec<&str> = args.iter().map(String::as_str).collect();

    let ours = sandbox.configure(&args)["checks"].clone();
    sandbox.run(tool("cmake/bin/cmake"), &[&["-GNinja", "-Btheirs"], &args[..]].concat()).ok();
    let cache = sandbox.read("theirs/CMakeCache.txt");
    let theirs: BTreeMap<_, _> =
        cache.lines().filter_map(|line| line.split_once(":INTERNAL=")).collect();
    let differ = |(index, (check, _)): (usize, &(String, String))| {
        let name = format!("C{index}");
        let (ours, theirs) = (ours[&name].as_str().unwrap(), theirs[name.as_str()]);
        (ours != theirs).then(|| format!("{check}: ours {ours:?}, CMake's {theirs:?}"))
    };
    assert_eq!(cases.iter().enumerate().filter_map(differ).collect::<Vec<_>>(), [""; 0]);
}

fn compilers(c: &str, cxx: &str) -> Vec<String> {
    vec![format!("-DCMAKE_C_COMPILER={c}"), format!("-DCMAKE_CXX_COMPILER={cxx}")]
}

#[test]
fn under_clang() {
    compare("", |_| compilers("clang-19", "clang++-19"));
}

#[test]
fn under_a_toolchain_file() {
    compare("-O2", |sandbox| {
        vec![format!("-DCMAKE_TOOLCHAIN_FILE={}", sandbox.write("arm.cmake", AARCH64))]
    });
}

/// `scripts/compare-checks` also asks for the flags that packagers pass, which takes longer.
#[test]
fn under_gcc_and_further_flags() {
    let cases = [
        ("", "gcc", "g++"),
        ("-O2 -Wall -Wextra -Werror", "gcc", "g++"),
        ("-O2 -Wall -Wextra -Werror", "clang-19", "clang++-19"),
        ("-O2 -flto -ffunction-sections -Wl,--gc-sections", "gcc", "g++"),
        ("-std=c89 -pedantic-errors", "gcc", "g++"),
    ];
    let count = if std::env::var_os("OFFCONF_ALL_FLAGS").is_some() { cases.len() } else { 1 };
    for (flags, cc, cxx) in &cases[..count] {
        compare(flags, |_| compilers(cc, cxx));
    }
}
