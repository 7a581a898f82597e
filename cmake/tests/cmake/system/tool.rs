//! `cmake -E`.

use std::path::Path;
use std::process::Command;

use crate::peers::REAL_CMAKE;

/// A shell script in which `E` is `cmake -E`, and prints its exit code.
const SESSION: &str = r#"
    E() { echo "> $*"; "$CMAKE" -E "$@"; echo "< $?"; }
    printf 'a\r\nb\n' > dos; printf 'a\nb\n' > unix; printf '\000\200\377' > bytes
    E make_directory d/s e; E make_directory dos
    E touch d/s/x; E touch no/x; E touch_nocreate y
    E copy dos unix d; E copy dos new/name; E copy dos unix bytes; E copy missing e
    E copy_if_different -t e dos; E copy_if_newer unix e/dos; E copy dos dos
    E copy_directory d e; E copy_directory_if_different -t f d; E copy_directory missing g
    E compare_files dos unix; E compare_files --ignore-eol dos unix; E compare_files dos d/dos
    E create_symlink d link; E create_symlink x d; E create_hardlink dos hard
    E create_hardlink no hard
    E cmake_symlink_library e/libq.so.1.2 e/libq.so.1 e/libq.so
    E cat dos missing unix; echo piped | E cat; E cat -x
    E echo a '' b; E echo_append a; E cmake_echo_color --red --no-newline a b
    E md5sum dos d missing; E sha256sum - < unix
    E bin2c bytes; E bin2c --signed --decimal --trailing-comma bytes
    echo '{@array@} @length@' > template; E bin2c --template-file template bytes
    E env A=1 --modify A=path_list_append:2 --unset=HOME sh -c 'echo $A $HOME; exit 3'
    E env -x; E env missing; E env sh -c 'kill $$'; E chdir d ls; E chdir missing ls
    E tar czf all.tgz --mtime=@86400 d/s unix; E tar tf all.tgz
    E chdir f "$CMAKE" -E tar xvf ../all.tgz d
    E tar cf bad.tar missing 2>/dev/null; E tar cf bad.tar --format=rar d
    E rename unix posix; E rename missing x; E rm d; E rm missing; E rm -rf missing link new
    E remove -f hard missing; E remove_directory e/s; E sleep 0 x; E true; E false
    find . -printf '%p %m %y %l\n' | sort"#;

fn session(cmake: &Path) -> String {
    let folder = tempfile::tempdir().unwrap();
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("exec 2>&1\n{SESSION}")).env("CMAKE", cmake).current_dir(&folder);
    let output = shell.env_remove("CLICOLOR_FORCE").output().unwrap().stdout;
    String::from_utf8(output).unwrap().replace(cmake.to_str().unwrap(), "cmake")
}

#[test]
fn commands_print_and_do_what_cmakes_do() {
    // `cargo test` builds the example, unless it is told to build only this test.
    let ours = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("examples/cmake");
    assert!(ours.exists(), "run `cargo build -p offconf-cmake --example cmake` first");
    let (real, ours) = (session(&REAL_CMAKE), session(&ours));
    assert!(real == ours, "CMake:\n{real}\noffconf:\n{ours}");
}
